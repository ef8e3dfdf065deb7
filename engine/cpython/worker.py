"""Runs programs for mujoco-mcp under the user's own Python, 3.10 or later with numpy.

The server does the physics and checks every argument. This file imports the program, and passes on what it asks of sim.
Descriptors 3 and 4 are pipes from and to the server. wire.go describes the frames.
"""

from __future__ import annotations

import array
import ast
import compileall
import faulthandler
import functools
import gc
import glob
import hashlib
import importlib.machinery
import importlib.util
import io
import itertools
import json
import operator
import os
import random
import select
import signal
import struct
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Numbers = NDArray[np.float64]

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(f"this is Python {sys.version.split()[0]}")

# The kinds of frame, as in wire.go.
SURVEY, LOAD, RUN, ANSWER, VALUE_ERROR, RUNTIME_ERROR, STOP = range(1, 8)
DONE, STEP, READ, ACKNOWLEDGE, SET_STATE, IK, MARK, METRIC, RECORD = range(8, 17)
NEEDS_NO_ANSWER = 0x100

HEADER = struct.Struct("=IIII")
STEP_HEADER = struct.Struct(HEADER.format + "dd")
STEP_RESULT = struct.Struct(HEADER.format + "dddd")
MOST_NUMBERS = 1 << 18
MOST_HELD_BYTES = 1 << 16
# About as long as longestPoll in polling.go, which gives the reason.
POLLS = range(100)
# A signal is no longer sent with each step once it has gone unread for this many.
STEPS_BETWEEN_REVIEWS = 16
# As in code.go.
IMPORTS_FILE = ".mujoco-mcp.pth"


class Stopped(BaseException):
    """The server has ended the program, for a limit or a failure of the physics."""


ERRORS = {VALUE_ERROR: ValueError, RUNTIME_ERROR: RuntimeError, STOP: Stopped}


def to_json(value: object) -> bytes:
    def to_plain(item: Any) -> object:
        if not hasattr(item, "tolist"):
            raise TypeError(f"the value must be a number, a str, a list or a dict, not {type(item).__name__}")
        return item.tolist()

    return json.dumps(value, default=to_plain, allow_nan=False, ensure_ascii=False).encode(errors="replace")


def frame(kind: int, text: bytes, numbers: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(numbers) // 8, len(text), 0) + numbers + text


class Inbox:
    """Holds one frame from the server. Its numbers stay in place until the next."""

    def __init__(self) -> None:
        self.memory = np.empty(HEADER.size + 8 * MOST_NUMBERS, np.uint8).data
        self.floats = self.memory[HEADER.size :].cast("d")
        self.array: Numbers = np.frombuffer(self.memory, offset=HEADER.size)

    def reader(self, first: int, shape: list[int]) -> Callable[[], Any]:
        """Returns a function that gives the value at a place among the numbers: a float, or a new array."""
        if not shape:
            return functools.partial(self.floats.__getitem__, first)
        return self.array[first : first + size_of(shape)].reshape(shape).copy


def size_of(shape: list[int]) -> int:
    return functools.reduce(operator.mul, shape, 1)


class Link:
    """The pipes to the server."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        for descriptor in (incoming, outgoing):
            os.set_inheritable(descriptor, False)
        self.read_into, self.write = io.FileIO(incoming, "r").readinto, io.FileIO(outgoing, "w").write
        self.held = b""  # frames that need no answer, and go with the next that does
        self.steps, self.others = Inbox(), Inbox()
        self.polls, self.has_data = 0, functools.partial(select.select, [incoming], [], [], 0)

    def exchange(self, request: bytes, inbox: Inbox) -> tuple[int, int, bytes]:
        """Sends a frame, and returns the kind, the count of numbers and the text of the server's next."""
        if self.held:
            request, self.held = self.held + request, b""
        while request:
            request = request[self.write(request) :]
        if self.polls:
            for _ in POLLS:
                if self.has_data()[0]:
                    break
        got = self.read_into(inbox.memory)
        while got < HEADER.size:
            got += self.read_more(inbox.memory[got:])
        kind, count, text_size, self.polls = HEADER.unpack_from(inbox.memory)
        end = HEADER.size + 8 * count
        if got == end and not text_size:
            return kind, count, b""
        while got < end:
            got += self.read_more(inbox.memory[got:])
        text = bytearray(text_size)
        got -= end
        text[:got] = inbox.memory[end : end + got]
        while got < text_size:
            got += self.read_more(memoryview(text)[got:])
        return kind, count, bytes(text)

    def read_more(self, into: memoryview) -> int:
        return self.read_into(into) or os._exit(0)  # the server has gone


class Sim:
    """The first argument of a program's run function. The manual's programs.md describes it."""

    def __init__(self, link: Link, time: float, dt: float) -> None:
        self.time, self.dt = time, dt
        self._link = link
        # The signals that were read lately come back with each step. _current has them while they are up to date.
        self._shapes: dict[str, list[int]] = {}
        self._read_lately: set[str] = set()
        self._expected: dict[str, Callable[[], Any]] = {}
        self._current: dict[str, Callable[[], Any]] = {}
        self._missed = False
        self._steps_to_review = STEPS_BETWEEN_REVIEWS
        # The server remembers the form of the last step, which is all but its numbers.
        self._form: object = None
        self._accepted_notes: dict[object, bytes] = {}

    def __repr__(self) -> str:
        return "<sim>"

    def read(self, signal: str) -> Any:
        self._read_lately.add(signal)
        reader = self._current.get(signal)
        if reader:
            return reader()
        answer = json.loads(self._ask(READ, to_json(signal)))
        if "value" in answer:
            return answer["value"]
        self._shapes[signal] = answer["shape"]
        self._missed = self._missed or signal not in self._expected
        return self._link.others.reader(1, answer["shape"])()

    def step(
        self, nsteps: int = 1, ctrl: Any = None, *, ramp: bool = False, until: Any = None, forces: Any = None, mocap: Any = None
    ) -> SimpleNamespace:
        return self._step(None, 0.0, nsteps, ctrl, ramp, until, forces, mocap)

    def step_guarded(
        self, body_name: str, force_limit: float, nsteps: int = 1, ctrl: Any = None,
        *, ramp: bool = False, until: Any = None, forces: Any = None, mocap: Any = None,
    ) -> SimpleNamespace:  # fmt: skip
        if body_name is None:
            raise TypeError("body_name must be a str, not None")
        return self._step(body_name, float(force_limit), nsteps, ctrl, ramp, until, forces, mocap)

    def acknowledge_stop(self, reason: str) -> None:
        self._current = {}
        self._ask(ACKNOWLEDGE, to_json(reason))

    def set_state(self, **arguments: Any) -> None:
        self._current = {}
        self._ask(SET_STATE, to_json(arguments))

    def ik(self, frame: str, pos: Any, quat: Any = None) -> SimpleNamespace:
        solution = SimpleNamespace(**json.loads(self._ask(IK, to_json({"frame": frame, "pos": pos, "quat": quat})), parse_int=float))
        solution.qpos = np.array(solution.qpos)
        solution.ctrl = {name: np.array(inputs) if isinstance(inputs, list) else inputs for name, inputs in solution.ctrl}
        return solution

    def mark(self, label: object) -> None:
        self._note(MARK, str(label), (), b"")

    def metric(self, name: str, value: float) -> None:
        self._note(METRIC, name, (), struct.pack("=d", float(value)))

    def record(self, name: str, value: Any) -> None:
        numbers = to_numbers(value)
        self._note(RECORD, name, numbers.shape, numbers.tobytes())

    def _note(self, kind: int, name: str, shape: tuple[int, ...], numbers: bytes) -> None:
        """Does not wait for an answer if the server has accepted the like before."""
        text = self._accepted_notes.get((kind, name, shape))
        if text and len(self._link.held) < MOST_HELD_BYTES:
            self._link.held += frame(kind | NEEDS_NO_ANSWER, text, numbers)
            return
        text = to_json({"name": name, "shape": shape})
        self._ask(kind, text, numbers)
        self._accepted_notes[kind, name, shape] = text

    def _ask(self, kind: int, text: bytes, numbers: bytes = b"") -> bytes:
        inbox = self._link.others
        kind, _, text = self._link.exchange(frame(kind, text, numbers), inbox)
        if kind != ANSWER:
            raise ERRORS[kind](text.decode())
        self.time = inbox.floats[0]
        return text

    def _step(
        self, body: str | None, limit: float, nsteps: int, ctrl: Any, ramp: bool, until: Any, forces: Any, mocap: Any
    ) -> SimpleNamespace:
        actuators, shapes, numbers = flatten(ctrl)
        self._steps_to_review -= 1
        if self._missed or not self._steps_to_review:
            self._review_signals()
        form, text = (body, ramp, actuators, shapes), b""
        is_plain = until is None and forces is None and mocap is None
        if form != self._form or not is_plain:
            text = to_json({
                "body_name": body, "actuators": actuators, "shapes": shapes, "signals": list(self._expected),
                "motion": {"ramp": bool(ramp), "until": until, "forces": forces, "mocap": mocap},
            })  # fmt: skip
        request = STEP_HEADER.pack(STEP, 2 + len(numbers) // 8, len(text), 0, operator.index(nsteps), limit) + numbers + text
        inbox = self._link.steps
        kind, count, text = self._link.exchange(request, inbox)
        if kind != ANSWER:
            self._form, self._current = None, {}
            raise ERRORS[kind](text.decode())
        _, _, _, _, self.time, taken, tripped, peak = STEP_RESULT.unpack_from(inbox.memory)
        self._form = form if is_plain else None
        self._current = self._expected if count > 4 else {}  # the server leaves them all out if one cannot be read
        return SimpleNamespace(steps_taken=int(taken), tripped=tripped > 0, peak_force_N=peak, stopped_by=text.decode() or None)

    def _review_signals(self) -> None:
        """Chooses the signals that the server sends with each step."""
        names = [name for name in self._shapes if name in self._read_lately]
        if names != list(self._expected):
            self._expected, self._form, first = {}, None, 4
            for name in names:
                shape = self._shapes[name]
                if first + size_of(shape) <= MOST_NUMBERS:
                    self._expected[name] = self._link.steps.reader(first, shape)
                    first += size_of(shape)
        if not self._steps_to_review:
            self._read_lately.clear()
            self._steps_to_review = STEPS_BETWEEN_REVIEWS
        self._missed = False


def to_numbers(value: Any) -> Numbers:
    if value is None or isinstance(value, (str, bytes)):  # numpy would make NaN of one, and parse the others
        raise TypeError(f"a number or a sequence of numbers is needed, not {type(value).__name__}")
    return np.asarray(value, np.float64)


def flatten(ctrl: Any) -> tuple[tuple[str, ...] | None, tuple[tuple[int, ...], ...] | None, bytes]:
    """Returns the actuators that ctrl names, the shape of each value, and all its numbers. No shapes means a number each."""
    if ctrl is None:
        return None, None, b""
    if not isinstance(ctrl, dict):
        vector = to_numbers(ctrl)
        return None, (vector.shape,), vector.tobytes()
    if all(isinstance(value, (float, int)) for value in ctrl.values()):
        return tuple(ctrl), None, array.array("d", ctrl.values()).tobytes()
    values = [to_numbers(value) for value in ctrl.values()]
    return tuple(ctrl), tuple(value.shape for value in values), b"".join(value.tobytes() for value in values)


def is_within(path: str, folder: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(folder, ""))


def members_of(module: object) -> Json:
    """Does not make a lazy module load itself, as getattr would."""
    members: Json = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return members


def places_of(module: object) -> list[str]:
    """Returns a module's file, or the folders of a package that has no __init__.py."""
    spec = members_of(module).get("__spec__")
    if not isinstance(spec, importlib.machinery.ModuleSpec):
        return []
    return [spec.origin] if spec.origin and spec.has_location else list(spec.submodule_search_locations or ())


def version_of(package: str) -> str:
    version = members_of(sys.modules[package]).get("__version__")
    if isinstance(version, str):
        return str(version)
    from importlib import metadata  # it is slow to import, and seldom needed

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def is_installation(folder: str) -> bool:
    """Tells where packages are installed from a folder of sources, which PYTHONPATH or an editable install may name."""
    return os.path.basename(folder) in ("site-packages", "dist-packages") or any(Path(folder).glob("*.dist-info"))


def kept_import_folders(root: str) -> list[str]:
    listing = Path(root, IMPORTS_FILE)
    lines = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return [os.path.abspath(os.path.join(root, line)) for line in lines if not line.startswith("#")]


class Modules:
    """Tells a program's own modules, which start fresh in each trial, from the libraries, which are imported once."""

    def __init__(self) -> None:
        del sys.path[0]  # this file's
        self.installations = [os.path.dirname(os.__file__), *filter(is_installation, map(os.path.abspath, sys.path))]
        self.libraries = set(sys.modules)
        self.versions = {"numpy": np.__version__}
        self.root = os.path.dirname(__file__)
        # A program's folder comes with its links resolved, and these are compared with it.
        sys.path = [os.path.realpath(entry) if os.path.isdir(entry) and not self.is_installed(entry) else entry for entry in sys.path]

    def is_installed(self, path: str) -> bool:
        return any(is_within(path, folder) and not is_within(self.root, folder) for folder in self.installations)

    def is_own(self, path: str) -> bool:
        """A library may lie below the root too, as in a .venv."""
        return is_within(path, self.root) and not self.is_installed(path)

    def sources(self) -> dict[str, str | None]:
        """Returns the file of each module that is not installed, and is imported or may yet be. With each goes its import folder."""
        found = {
            file: import_folder(file, name)
            for name, module in list(sys.modules.items())
            for file in map(os.path.abspath, places_of(module))
            if not self.is_installed(file) and os.path.isfile(file)
        }
        files, imported = list(found), set(found)
        for file in files:  # it grows
            for later, folder in later_imports(file, file in imported):
                if later not in found and not self.is_installed(later):
                    found[later] = folder
                    files.append(later)
        return found

    def import_program(self, path: str, root: str) -> Callable[[Sim, Json], object]:
        self.root, folder = root, os.path.dirname(path)
        os.chdir(folder)
        sys.path = [folder, *dict.fromkeys(kept_import_folders(root) + sys.path)]
        name = os.path.splitext(os.path.basename(path))[0]
        if name in sys.modules or not name.isidentifier():
            name = "__program__"
        loader = importlib.machinery.SourceFileLoader(name, path)
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec, "there is one whenever a loader is given"
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        run: Callable[[Sim, Json], object] | None = vars(module).get("run")
        if not callable(run):
            raise TypeError(f"{os.path.basename(path)} must define run(sim, params)")
        return run

    def forget_program(self) -> list[str]:
        """Undoes import_program and the program's own imports, notes the libraries' versions, and returns the own modules' files."""
        places = {name: places_of(sys.modules[name]) for name in sys.modules.keys() - self.libraries}
        files = []
        for name, found in places.items():
            own = [place for place in found if self.is_own(place)]
            files += [place for place in own if not os.path.isdir(place)]
            if own and not is_native(own[0]):
                del sys.modules[name]
            elif found and not own and name.isidentifier() and not name.startswith("_") and name not in sys.stdlib_module_names:
                self.versions[name] = version_of(name)
        self.libraries = set(sys.modules)
        sys.path = [entry for entry in sys.path if not (self.is_own(entry) and os.path.isdir(entry))]  # an import hook's is no folder
        gc.collect()  # a module's functions refer to its globals, so only this frees what it loaded
        return files


def is_native(path: str) -> bool:
    """Such a module cannot be imported twice."""
    return path.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES))


def import_folder(file: str, name: str) -> str | None:
    """Returns the folder from which a module's name leads to its file. There is none for an alias."""
    path = Path(file)
    module = str(path.parent if path.name == "__init__.py" else path.with_name(path.name.partition(".")[0]))
    ending = os.sep + name.replace(".", os.sep)
    return module.removesuffix(ending) or os.sep if module.endswith(ending) else None


def folders_with(package: str) -> list[str]:
    """Returns those in which an import would find a top-level name, without importing it."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [os.path.dirname(os.path.abspath(place)) for place in places if os.path.exists(place)]


def later_imports(path: str, was_imported: bool) -> Iterator[tuple[str, str | None]]:
    """Yields the files that a module may yet import: from its functions, or if it has not been imported, from anywhere.

    Each comes with its import folder, unless the import is relative.
    """
    try:
        tree = ast.parse(Path(path).read_bytes() if path.endswith(".py") else "")
    except (SyntaxError, ValueError):
        return  # importing it will say so
    scopes = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))] if was_imported else [tree]
    for node in (node for scope in scopes for node in ast.walk(scope)):
        if isinstance(node, ast.Import):
            names, level = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            names, level = [f"{node.module or ''}.{alias.name}" for alias in node.names], node.level
        else:
            continue
        for parts in (name.lstrip(".").split(".") for name in names):
            for start in [os.path.abspath(os.path.join(path, *[os.pardir] * level))] if level else folders_with(parts[0]):
                for place in itertools.accumulate([os.path.join(start, parts[0]), *parts[1:]], os.path.join):
                    for file in filter(os.path.isfile, (place + ".py", os.path.join(place, "__init__.py"))):
                        yield file, None if level else start


def files_matching(pattern: str, folder: str) -> list[str]:
    """A folder stands for the files in it. As in a shell, * passes over hidden names."""
    found = []
    for match in glob.glob(pattern, root_dir=folder, recursive=True):
        path = os.path.abspath(os.path.join(folder, match))
        found += glob.glob(os.path.join(glob.escape(path), "**"), recursive=True) if os.path.isdir(path) else [path]
    return [path for path in found if os.path.isfile(path) and os.path.basename(os.path.dirname(path)) != "__pycache__"]


class Seeder:
    """Seeds the usual generators. As an import finder, it also seeds a torch that is first imported during the trial."""

    seed = 0

    def start_trial(self, seed: int) -> None:
        self.seed = seed
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if "manual_seed" in members_of(sys.modules.get("torch")):
            sys.modules["torch"].manual_seed(seed)

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                if hasattr(module, "manual_seed"):  # else it is the user's own torch.py
                    module.manual_seed(self.seed)

            vars(spec.loader)["exec_module"] = execute_and_seed
        return spec


class Worker:
    """Serves the server's orders, one at a time."""

    def __init__(self, link: Link) -> None:
        self.link, self.modules, self.seeder = link, Modules(), Seeder()
        sys.meta_path.insert(0, self.seeder)

    def serve(self) -> None:
        orders: dict[int, Callable[..., Json]] = {SURVEY: self.survey, LOAD: self.load, RUN: self.run}
        result: Json = {}
        while True:
            result.update(python=sys.version.split()[0], packages=self.modules.versions)
            kind, _, text = self.link.exchange(frame(DONE, to_json(result)), self.link.others)
            try:
                result = orders[kind](**json.loads(text))
            except BaseException as error:  # sys.exit too only fails the trial
                result = {"error": describe(error), "lacks_file": isinstance(error, (ModuleNotFoundError, FileNotFoundError))}
            self.modules.forget_program()
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
            print(end="", flush=True)
            print(end="", flush=True, file=sys.stderr)

    def survey(self, path: str, patterns: list[str], patterns_folder: str) -> Json:
        """Imports a program where the user keeps it, to find its files."""
        folder, before = os.path.dirname(path), list(sys.path)
        caches_code, sys.dont_write_bytecode = not sys.dont_write_bytecode, True
        self.modules.import_program(path, folder)
        sys.dont_write_bytecode = not caches_code
        added_folders = {os.path.abspath(entry) for entry in sys.path if entry not in before + kept_import_folders(folder)}
        sources = self.modules.sources()
        self.modules.forget_program()
        modules = list(filter(self.modules.is_own, sources))
        matches = [files_matching(pattern, patterns_folder) for pattern in patterns]
        kept = set(modules).union(*matches)
        folders = {start for file, start in sources.items() if start and file in kept}
        folders -= {folder, *added_folders}  # the copy finds these by itself
        return {
            "modules": modules,
            "matches": matches,
            "import_folders": sorted(folders),
            "unkept_sources": sorted(hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in sources.keys() - kept),
            "is_spent": sys.path != before or bool(folders) or any(map(is_native, modules)),
        }

    def load(self, path: str, root: str) -> Json:
        """Imports a program's libraries, so that its first trial here starts as the later ones do."""
        self.modules.import_program(path, root)
        for file in self.modules.forget_program():
            compileall.compile_file(file, quiet=2)  # under PYTHONDONTWRITEBYTECODE each trial would compile it again
        gc.freeze()  # so that collecting after each trial passes over the libraries
        return {}

    def run(self, path: str, root: str, params: Json, seed: int) -> Json:
        sim = Sim(self.link, *self.link.others.floats[:2])
        self.seeder.start_trial(seed)
        try:
            with np.errstate(), warnings.catch_warnings():
                returned = self.modules.import_program(path, root)(sim, params)
        finally:
            vars(sim).clear()  # a thread that the program left running must not reach the next trial
        if returned is None or isinstance(returned, (str, bool, np.bool_)):
            return {"returned": returned}
        return {"returned_type": type(returned).__name__}


def describe(error: BaseException) -> str:
    """Returns the traceback, without the frames that are not the user's concern."""
    ours = (f'  File "{__file__}"', '  File "<frozen importlib')
    return "".join(part for part in traceback.format_exception(error) if not part.startswith(ours)).rstrip()


def main() -> None:
    link = Link(3, 4)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, encoding="utf-8", errors="replace")  # a crash loses no whole line
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1, all_threads=False, chain=True)  # says where a program hangs, and ends it
    Worker(link).serve()


if __name__ == "__main__":
    main()
