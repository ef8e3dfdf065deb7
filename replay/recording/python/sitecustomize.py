"""Python imports this at its start, since `mujoco-mcp record` puts this folder first on PYTHONPATH.

It arranges for mujoco and gymnasium to be patched if they are ever imported, and then makes way for the user's own sitecustomize.
It must not import mujoco itself: that imports glfw, which starts another Python, and so on without end.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # importing typing would slow down every Python process
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = os.path.dirname(__file__)
PATCHERS = {"mujoco": "_mujoco_mcp_hook", "gymnasium.core": "_mujoco_mcp_gymnasium"}


def patch(module: ModuleType) -> None:
    """If this fails, as on a MuJoCo that is too old, the script goes on unrecorded."""
    try:
        importlib.import_module(PATCHERS[module.__name__]).patch(module)
    except Exception as error:
        wire = importlib.import_module("_mujoco_mcp_wire")
        version = f"{module.__name__} {getattr(module, '__version__', '')} under Python {sys.version.split()[0]}"
        wire.connection().say(wire.FAILURE, 0, wire.text(f"{version}: {error!r}. It takes MuJoCo 3 and Python 3.9, or later"))


class Finder:
    """Has the usual finders find a module of PATCHERS, and runs its patcher right after the module."""

    def __init__(self) -> None:
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.startswith("_mujoco_mcp_"):  # whatever has become of sys.path
            return importlib.machinery.PathFinder.find_spec(name, [FOLDER])
        if name not in PATCHERS or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.discard(name)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name and os.path.isdir(FOLDER):  # a process may outlive the recorder
                patch(module)

        setattr(spec.loader, "exec_module", execute_and_patch)  # noqa: B010
        return spec


def import_the_users_own() -> None:
    place = sys.path.index(FOLDER)
    del sys.path[place]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)
        sys.path.insert(place, FOLDER)


sys.meta_path.insert(0, Finder())
import_the_users_own()
