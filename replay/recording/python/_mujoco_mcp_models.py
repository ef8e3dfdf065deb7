"""Where each MjModel came from, and how it differs from what its sources compile to."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import struct
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import _mujoco_mcp_fields as fields
import _mujoco_mcp_wire as wire
import mujoco
import numpy as np

# A height field up to this size is compared at each step, like the small arrays.
SMALL_HFIELD_BYTES = 64 << 10
# MuJoCo aligns its arrays to this.
PADDING_BYTES = 64
# MjSpec came with MuJoCo 3.2.
compile_spec: Any = mujoco.MjSpec.compile if hasattr(mujoco, "MjSpec") else None


class Origin(NamedTuple):
    """The recorder's number for a model's sources, or 0 if it cannot use them, and the fields that they compile to."""

    number: int
    compiled: dict[str, fields.Array]
    path: str


class Watch:
    """Notices edits of one model. It holds no reference to the model, so that the model can be freed."""

    def __init__(self, model: mujoco.MjModel, origin: Origin) -> None:
        self.origin = origin
        self.components = json.dumps(describe_state(model)).encode()
        self.lock = threading.Lock()
        # For each field that has ever been edited: its size, then the index and value of each element that differs now.
        # A change makes a new dict.
        self.edits: dict[str, bytes] = {}
        arrays = fields.arrays(model)
        self.large = [name for name in fields.LARGE if name in arrays]
        if "hfield_data" in arrays and arrays["hfield_data"].nbytes <= SMALL_HFIELD_BYTES:
            self.large.remove("hfield_data")
        small = {name: array for name, array in arrays.items() if name not in self.large}
        self.seen = {name: array.tobytes() for name, array in origin.compiled.items() if name not in self.large}
        self.small = list(small)
        # A few calls of memcmp tell whether anything changed. Only then are the fields looked at one by one.
        self.regions = [memory(start, end) for start, end in spans(model, list(small.values()))]
        self.copies: list[object] = [bytearray() for _ in self.regions]

    def refresh(self, model: mujoco.MjModel) -> dict[str, bytes]:
        if self.copies != self.regions:
            self.compare_small(model)
        return self.edits

    def compare_small(self, model: mujoco.MjModel) -> None:
        with self.lock:
            copies: list[object] = [bytearray(region) for region in self.regions]
            present: dict[str, fields.Array] = {}
            if copies[0] != self.copies[0]:
                present |= fields.settings(model)
            if copies[1:] != self.copies[1:]:
                present |= {name: getattr(model, name) for name in self.small}
            for name, values in present.items():
                if (data := values.tobytes()) != self.seen.get(name):
                    self.seen[name] = data
                    self.note(name, values.reshape(-1))
            self.copies = copies

    def compare_large(self, model: mujoco.MjModel) -> None:
        with self.lock:
            for name in self.large:
                self.note(name, getattr(model, name).reshape(-1))

    def note(self, name: str, values: fields.Array) -> None:
        compiled = self.origin.compiled.get(name)
        if compiled is None or len(compiled) != len(values):
            return
        bits = f"u{values.itemsize}"
        (changed,) = (values.view(bits) != compiled.view(bits)).nonzero()
        if not len(changed) and name not in self.edits:
            return
        edit = struct.pack("<d", len(values)) + np.column_stack((changed, values[changed])).astype("<f8").tobytes()
        if edit != self.edits.get(name):
            self.edits = {**self.edits, name: edit}


def memory(start: int, end: int) -> memoryview:
    return memoryview((ctypes.c_char * (end - start)).from_address(start))


def spans(model: mujoco.MjModel, arrays: list[fields.Array]) -> list[tuple[int, int]]:
    """The addresses of the model's settings, which come before its first pointer, and then of each run of adjacent arrays."""
    first_array = model.qpos0.ctypes.data if model.nq else model.body_parentid.ctypes.data
    head = memory(model._address, model._address + 4096).tobytes().index(struct.pack("P", first_array))
    found: list[tuple[int, int]] = []
    for start, end in sorted((array.ctypes.data, array.ctypes.data + array.nbytes) for array in arrays):
        if 0 <= start - first_array < model.nbuffer:
            joins = found and start - found[-1][1] <= PADDING_BYTES
            found.append((found.pop()[0] if joins else start, end))
    return [(model._address, model._address + head), *found]


origins: weakref.WeakKeyDictionary[mujoco.MjModel, Origin] = weakref.WeakKeyDictionary()
watches: weakref.WeakKeyDictionary[mujoco.MjModel, Watch] = weakref.WeakKeyDictionary()


def watch(model: mujoco.MjModel) -> Watch:
    if model not in watches:
        origin = origins.get(model) or Origin(0, {}, "a model without sources")
        watches[model] = Watch(model, origin if origin.number else of_binary(model, origin.path))
    return watches[model]


def describe_state(model: mujoco.MjModel) -> list[dict[str, object]]:
    return [{"name": name, "size": size} for name, _, size in fields.components(model)]


def announce(
    compiled: mujoco.MjModel, path: str, top: str | bytes = b"", assets: Mapping[str, str | bytes] | None = None, stands_for: str = ""
) -> Origin:
    """Waits until the recorder has read the model's files, since the script may go on to delete them."""
    contents = [data.encode() if isinstance(data, str) else bytes(data) for data in (top, *(assets or {}).values())]
    description: dict[str, object]
    description = {"folder": os.getcwd(), "path": path, "assets": list(assets or {}), "sizes": [len(data) for data in contents]}
    description |= {"components": describe_state(compiled), "stands_for": stands_for}
    number = wire.connection().ask(wire.MODEL, b"".join([json.dumps(description).encode(), b"\0", *contents]))
    return Origin(number, {name: array.copy() for name, array in fields.arrays(compiled).items()} | fields.settings(compiled), path)


def of_binary(model: mujoco.MjModel, path: str) -> Origin:
    """Is for a model whose sources are unknown, or of no use to the recorder. An MJB loads only in its own version of MuJoCo."""
    mjb = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, mjb)
    origin = announce(model, "model.mjb", mjb.tobytes())
    if origin.number:
        return origin
    import _mujoco_mcp_stand_in as stand_in

    return announce(model, "stand_in.xml", stand_in.describe(model), {"original.mjb": mjb.tobytes()}, path)


def of_path(model: mujoco.MjModel, filename: str, assets: Mapping[str, bytes] | None = None) -> Origin:
    return announce(model, os.fsdecode(filename), assets=assets)


def of_string(model: mujoco.MjModel, xml: str, assets: Mapping[str, bytes] | None = None) -> Origin:
    return announce(model, "xml_string", xml, assets)


def of_spec(model: mujoco.MjModel, spec: mujoco.MjSpec, *arguments: object) -> Origin:
    """MuJoCo rounds the numbers that it writes as XML. What the model loses by that is recorded as edits."""
    control = mujoco._callbacks.get_mjcb_control()  # the compiler takes a step, which the script's callback must not see
    mujoco._callbacks.set_mjcb_control(None)
    try:
        xml, assets = spec.to_xml(), dict(spec.assets)
        written = mujoco.MjSpec.from_string(xml)
        written.modelfiledir, written.assets = spec.modelfiledir, assets
        compiled, path = compile_spec(written), os.path.join(spec.modelfiledir, "MjSpec")
        return announce(compiled, path, xml, assets) if has_same_structure(model, compiled) else Origin(0, {}, path)
    finally:
        mujoco._callbacks.set_mjcb_control(control)


def has_same_structure(a: mujoco.MjModel, b: mujoco.MjModel) -> bool:
    """Compares the indexes and types, which no edit may change."""
    names = (name for name in dir(a) if not name.startswith(("_", "name")) and not name.endswith(("pathadr", "sameframe")))
    arrays = ((getattr(a, name), getattr(b, name)) for name in names)
    return all(np.array_equal(x, y) for x, y in arrays if isinstance(x, np.ndarray) and x.dtype.kind == "i")


def of_copy(_: mujoco.MjModel, original: mujoco.MjModel, *arguments: object) -> Origin:
    return origins[original]


def noting(make: Callable[..., Any], origin_of: Callable[..., Origin]) -> Callable[..., Any]:
    """Wraps a function that returns a new model, alone or as the first of a tuple."""

    @functools.wraps(make)
    def make_and_note(*arguments: Any, **keywords: Any) -> Any:
        made = make(*arguments, **keywords)
        model = made[0] if isinstance(made, tuple) else made
        try:
            origins[model] = origin_of(model, *arguments, **keywords)
        except Exception:
            origins.pop(model, None)  # if it is ever stepped, it is recorded as MJB
        return made

    return make_and_note


def renew_locks() -> None:
    for inherited in watches.values():
        inherited.lock = threading.Lock()


def patch() -> None:
    for name, origin_of in (("from_xml_path", of_path), ("from_xml_string", of_string)):
        setattr(mujoco.MjModel, name, staticmethod(noting(getattr(mujoco.MjModel, name), origin_of)))
    for name in ("__copy__", "__deepcopy__"):
        setattr(mujoco.MjModel, name, noting(getattr(mujoco.MjModel, name), of_copy))
    for name in ("compile", "recompile") if compile_spec else ():
        setattr(mujoco.MjSpec, name, noting(getattr(mujoco.MjSpec, name), of_spec))
    os.register_at_fork(after_in_child=renew_locks)
