"""Plays episodes on this interpreter's MuJoCo, and says where one first departs from its tape. player.go describes the input.

The recorder has checked which fields the edits name, and their values. Sizes are checked here, against this MuJoCo's model.
"""

from __future__ import annotations

import json
import os
import struct
import sys
import zlib
from typing import BinaryIO

import _mujoco_mcp_fields as fields
import mujoco
import numpy as np
from _mujoco_mcp_fields import STATE, Array

Part = tuple[str, str, Array]
COUNTS = struct.Struct("<3I")


class Departure(Exception):
    pass


class Model:
    def __init__(self, path: str) -> None:
        self.path = path
        self.model = mujoco.MjModel.from_binary_path(path) if path.endswith(".mjb") else mujoco.MjModel.from_xml_path(path)
        self.data = mujoco.MjData(self.model)
        self.arrays = fields.arrays(self.model)
        self.compiled = {name: array.copy() for name, array in self.arrays.items()} | fields.settings(self.model)
        self.components = {name: (bit, size) for name, bit, size in fields.components(self.model)}
        self.edited: set[str] = set()

    def edit(self, name: str, edit: Array, is_vetted: bool) -> None:
        compiled = self.compiled.get(name)
        if compiled is None or len(compiled) != edit[0] or not (is_vetted or name in fields.FLAGS or compiled.dtype.kind == "f"):
            raise Departure(f"it edits {name}, which cannot be written in this model")
        values = compiled.copy()
        values[edit[1::2].astype(int)] = edit[2::2]
        self.edited.add(name)
        self.assign(name, values)

    def assign(self, name: str, values: Array) -> None:
        if name in self.arrays:
            self.arrays[name][:] = values
        else:
            fields.change_setting(self.model, name, values)

    def reset(self) -> None:
        while self.edited:
            name = self.edited.pop()
            self.assign(name, self.compiled[name])
        mujoco.mj_resetData(self.model, self.data)

    def write(self, name: str, values: Array) -> None:
        bit, size = self.components.get(name, (0, -1))
        if len(values) != size:
            raise Departure(f"it writes {len(values)} numbers to {name}, which does not fit this model")
        mujoco.mj_setState(self.model, self.data, values, bit)

    def read(self, bits: int = STATE) -> Array:
        state = np.empty(mujoco.mj_stateSize(self.model, bits))
        mujoco.mj_getState(self.model, self.data, state, bits)
        return state

    def apply(self, parts: list[Part]) -> None:
        for name, of, values in parts:
            if name in ("model", "unknown_model"):
                self.edit(of, values, name == "model")
            elif name == "state":
                self.write(of, values)
            elif name == "ctrl":
                self.write("applied_ctrl", values)

    def compare(self, parts: list[Part]) -> None:
        if [(of, len(values)) for _, of, values in parts] != [(name, size) for name, (_, size) in self.components.items()]:
            raise Departure("its state has other components than this model's")
        for _, name, recorded in parts:
            replayed = self.read(self.components[name][0])
            for i in np.flatnonzero(replayed.view("u8") != recorded.view("u8")):
                raise Departure(f"{name}[{i}] is {replayed[i]} where the record has {recorded[i]}")

    def second_half(self, parts: list[Part]) -> None:
        present = self.read()
        for name, of, values in parts:
            if name == "first_half":
                self.write(of, values)
        mujoco.mj_step1(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, present, STATE)
        self.apply(parts)
        mujoco.mj_step2(self.model, self.data)

    def controlled(self, parts: list[Part]) -> None:
        calls = iter(range(1, sys.maxsize))

        def control(*_: object) -> None:
            own = f"control_{next(calls)}"
            for name, of, values in parts:
                if name == own:
                    self.write(of, values)

        self.apply(parts)
        mujoco.set_mjcb_control(control)
        try:
            mujoco.mj_step(self.model, self.data)
        finally:
            mujoco.set_mjcb_control(None)

    def play(self, kind: str, steps: int, parts: list[Part]) -> None:
        if kind == "checkpoint":
            self.compare(parts)
        elif kind == "second half":
            self.second_half(parts)
        elif kind == "controlled step":
            self.controlled(parts)
        else:
            self.apply(parts)
            mujoco.mj_step(self.model, self.data, steps)
        if steps and parts and parts[-1][0] == "crc" and [zlib.crc32(self.read().data) & 0xFFFF] != parts[-1][2].tolist():
            raise Departure("the state has other bits")


def read_operation(source: BinaryIO) -> tuple[str, int, list[Part]]:
    length, steps, count = COUNTS.unpack(source.read(COUNTS.size))
    kind, parts = source.read(length).decode(), []
    for _ in range(count):
        name, of, size = COUNTS.unpack(source.read(COUNTS.size))
        texts = source.read(name).decode(), source.read(of).decode(errors="replace")
        parts.append((*texts, np.frombuffer(bytearray(source.read(8 * size)))))  # MuJoCo 3.3 takes only arrays that can be written
    return kind, steps, parts


def main() -> None:
    source, answers = open(0, "rb"), open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(2, 1)  # MuJoCo may print
    mujoco.set_mju_user_warning(lambda _: None)
    model: Model | None = None
    problem, step = "", 0
    while source.peek(1):
        kind, steps, parts = read_operation(source)
        if kind == "end":
            print(json.dumps({"mujoco": mujoco.__version__, "step": step, "problem": problem}), file=answers, flush=True)
            problem, step = "", 0
        elif not problem:
            step += steps
            try:
                if kind == "start":
                    model = model if model and model.path == parts[0][1] else Model(parts[0][1])
                    model.reset()
                elif model:
                    model.play(kind, steps, parts)
            except (Departure, ValueError, AttributeError, mujoco.FatalError) as error:
                problem = str(error) or repr(error)


if __name__ == "__main__":
    main()
