"""Wraps MuJoCo's stepping functions, and sends the state before and after each call. The recorder works out what changed."""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any, cast

import _mujoco_mcp_models as models
import _mujoco_mcp_wire as wire
import mujoco
import numpy as np
from _mujoco_mcp_fields import STATE
from mujoco import MjData, MjModel, mj_getState

Callback = Callable[[MjModel, MjData], None]

# An episode has a checkpoint every LEAST_SPACING steps for each SMALL_STATE_BYTES of its state, as any tape does.
LEAST_SPACING = 50
SMALL_STATE_BYTES = 64 << 10
# A simulation is being planned for, once others have started from its state at this many of its steps.
PLANNED_STEPS = 3
KEEPS_ROLLOUTS = os.path.exists(os.path.join(os.path.dirname(__file__), "keep-rollouts"))
# The getters of the callbacks whose effect no tape holds.
UNRECORDED_CALLBACKS = {
    name: getter
    for name in ("passive", "contactfilter", "act_dyn", "act_gain", "act_bias")
    if (getter := getattr(mujoco, f"get_mjcb_{name}", None))
}
BEGINNING = b'{"model":%d,"components":%b,"every":%d,"copied_from":%d}'
INTEGERS = (int, np.integer)

step, step1, step2, forward = mujoco.mj_step, mujoco.mj_step1, mujoco.mj_step2, mujoco.mj_forward
set_control = mujoco.set_mjcb_control
# Inside a callback, any function of the bindings would undo their trap for errors, and an exception would then crash the script.
c_get_state = ctypes.PyDLL(mujoco._functions.__file__).mj_getState
c_get_state.argtypes, c_get_state.restype = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int), None
simulations = cast("dict[int, Simulation]", wire.channels)
thread = wire.thread
control: Callback | None = None


class Simulation(wire.Channel):
    """One MjData, under one MjModel."""

    def __init__(self, model: MjModel) -> None:
        super().__init__()
        self.model = model
        size = mujoco.mj_stateSize(model, STATE)
        self.states = bytearray(16 * size)
        self.before, self.after = np.frombuffer(self.states).reshape(2, size)
        view = memoryview(self.states)
        self.numbers, self.size = view.cast("d"), size
        # A state starts with the time, qpos and qvel.
        self.left_pose = view[8 * size : 8 * (size + 1 + model.nq)]
        self.motion = slice(1, 1 + model.nq + model.nv)
        self.velocity = slice(1 + model.nq, self.motion.stop)
        self.watch: models.Watch | None = None
        # The edits of the model that the recorder has been sent.
        self.edits: dict[str, bytes] = {}
        self.spacing = self.until_checkpoint = LEAST_SPACING
        # The state from which mj_step1 or mj_forward last computed what mj_step2 goes on with.
        self.first_half = np.empty(size)
        self.has_first_half = self.takes_halves = False
        # While a step runs under a control callback: the states before and after each of its calls.
        self.controlled: list[bytes] | None = None
        # The times at which other simulations started from this one's state, in its present episode.
        self.copied_at: set[float] = set()
        self.is_ignored = self.has_failed = False
        # Once the recorder may leave rollouts out of the episode, only it knows where the checkpoints fall.
        self.steps_singly = False

    def prepare(self, data: MjData) -> bool:
        """Comes before each step, and says whether to record it."""
        mj_getState(self.model, data, self.before, STATE)
        if self.over or not self.states.startswith(self.left_pose):
            try:
                self.jump()
            except Exception as error:
                self.say(wire.FAILURE, wire.text(repr(error)))
                self.is_ignored = self.has_failed = True
        return not self.is_ignored

    def jump(self) -> None:
        """The simulation is new or was reset, or its time or qpos was written."""
        source = self.copied_from()
        if self.has_failed:
            return
        if self.over or source:
            self.steps_singly = False
        elif not self.is_ignored and not KEEPS_ROLLOUTS:
            self.note_return()
        if not (self.over or source or self.before[0] < self.after[0]):
            return
        if source and len(source.copied_at) < PLANNED_STEPS:
            source.copied_at.add(source.after[0])
        is_rewound = self.steps_singly and self.before[0] > 0
        self.is_ignored = self.over = False
        if source and len(source.copied_at) == PLANNED_STEPS and not KEEPS_ROLLOUTS:
            self.is_ignored = True
            self.say(wire.ROLLOUT, count=source.number)
            return
        self.watch = watch = models.watch(self.model)
        if not is_rewound:  # it would cost more than a rollout does
            watch.compare_large(self.model)
        edited_bytes = sum(map(len, watch.refresh(self.model).values()))
        self.spacing = self.until_checkpoint = LEAST_SPACING * (1 + (self.before.nbytes + edited_bytes) // SMALL_STATE_BYTES)
        self.begin(BEGINNING % (watch.origin.number, watch.components, self.spacing, source.number if source else 0))
        self.edits, self.copied_at = {}, set()
        self.send_edits()
        for name, callback in UNRECORDED_CALLBACKS.items():
            if callback() is not None:
                self.say(wire.CAVEAT, f"the script sets mjcb_{name}, whose effect is not recorded".encode())
        if control is None and get_mjcb_control() is not None:
            self.say(wire.CAVEAT, b"its mjcb_control is a C function, whose effect is not recorded")

    def note_return(self) -> None:
        """The script may have put back a state from which it tried a rollout."""
        velocity = self.before[self.velocity]
        if self.before[0] < self.after[0] or velocity.tobytes() != self.after[self.velocity].tobytes():
            self.steps_singly = bool(self.steps_singly or self.before[0] > 0 or velocity.any())
            self.say(wire.RETURN, self.before[self.motion].tobytes(), self.steps_singly)

    def copied_from(self) -> Simulation | None:
        """Finds the moving simulation whose last step ended where this one's next starts."""
        if len(simulations) == 1 or not self.before[self.velocity].any():
            return None
        motion = self.before[self.motion].tobytes()
        others = (other for other in list(simulations.values()) if other is not self and not other.over and not other.is_ignored)
        return next((other for other in others if other.after[other.motion].tobytes() == motion), None)

    def send_edits(self, between_halves: bool = False) -> None:
        edits = self.watch.refresh(self.model) if self.watch else self.edits
        if edits is not self.edits:
            for name, edit in edits.items():
                if edit != self.edits.get(name):
                    self.say(wire.EDIT, name.encode() + b"\0" + edit, between_halves)
            self.edits = edits

    def finish(self, data: MjData, kind: int, steps: int, more: bytes = b"") -> None:
        """Comes after each step."""
        mj_getState(self.model, data, self.after, STATE)
        self.has_first_half = False
        if self.is_ignored:
            return
        self.connection.say(kind, self.number, self.states + more if more else self.states, steps)
        self.until_checkpoint = self.until_checkpoint - steps or self.spacing
        self.over = not self.numbers[self.size] > self.numbers[0]  # MuJoCo resets a simulation that has become unstable
        thread.stepped = self

    def step(self, data: MjData, steps: int) -> None:
        """Takes the steps in several calls where the recorder needs a state between them. That gives the same bits."""
        while steps > 0:
            if not self.prepare(data):
                step(self.model, data, steps)
                self.finish(data, wire.STEPS, steps)
                return
            self.send_edits()
            if control is None:
                taken = 1 if self.steps_singly else steps if steps < self.until_checkpoint else self.until_checkpoint
                step(self.model, data, taken)
                self.finish(data, wire.STEPS, taken)
            else:
                taken, self.controlled = 1, []
                step(self.model, data)
                states, self.controlled = b"".join(self.controlled), None
                self.finish(data, wire.CONTROLLED, taken, states)
            steps -= taken

    def second_half(self, data: MjData) -> None:
        if self.prepare(data):
            self.send_edits(between_halves=self.has_first_half and self.takes_halves)
        self.takes_halves = True
        step2(self.model, data)
        self.finish(data, wire.SECOND_HALF, 1, (self.first_half if self.has_first_half else self.before).tobytes())

    def note_first_half(self, data: MjData) -> None:
        mj_getState(self.model, data, self.first_half, STATE)
        self.has_first_half = True
        if self.takes_halves and not self.over and not self.is_ignored:
            self.send_edits()

    def state_in_callback(self, data: MjData) -> bytes:
        state = ctypes.create_string_buffer(8 * self.size)
        c_get_state(self.model._address, data._address, state, STATE)
        return state.raw


def forget(data_id: int) -> None:
    if freed := simulations.pop(data_id, None):
        freed.over = True


def simulation(model: MjModel, data: MjData) -> Simulation | None:
    """Is None for arguments that MuJoCo will refuse in its own words."""
    found = simulations.get(id(data))
    if found is not None and found.model is model:
        return found
    if not isinstance(model, MjModel) or not isinstance(data, MjData):
        return None
    if found is None:
        weakref.finalize(data, forget, id(data))
    simulations[id(data)] = found = Simulation(model)
    return found


def mj_step(m: MjModel, d: MjData, nstep: int = 1) -> None:
    found = simulation(m, d)
    if found is None or not isinstance(nstep, INTEGERS):
        return cast(None, step(m, d, nstep))
    try:
        found.step(d, int(nstep))
    except BaseException:
        found.over, found.controlled = True, None  # how far the step came is not known
        raise


def mj_step2(m: MjModel, d: MjData) -> None:
    found = simulation(m, d)
    if found is None:
        return cast(None, step2(m, d))
    try:
        found.second_half(d)
    except BaseException:
        found.over = True
        raise


def first_half(compute: Callback) -> Callback:
    def note_and_compute(m: MjModel, d: MjData) -> None:
        if found := simulation(m, d):
            found.note_first_half(d)
        compute(m, d)

    return note_and_compute


def resetting(reset: Callable[..., None]) -> Callable[..., None]:
    def reset_and_note(m: MjModel, d: MjData, *arguments: Any, **keywords: Any) -> None:
        reset(m, d, *arguments, **keywords)
        if found := simulations.get(id(d)):
            found.over, found.has_first_half = True, False

    return reset_and_note


def call_control(model: MjModel, data: MjData) -> None:
    found = simulations.get(id(data))
    if control is None:
        return
    if found is None or found.controlled is None:
        return control(model, data)
    before = found.state_in_callback(data)
    control(model, data)
    found.controlled += before, found.state_in_callback(data)


def set_mjcb_control(callback: Callback | None) -> None:
    global control
    set_control(callback)  # MuJoCo refuses what is no callback
    # A C function takes pointers, so it cannot be called from here.
    control = None if hasattr(callback, "argtypes") else callback
    if control is not None:
        set_control(call_control)


def get_mjcb_control() -> Callback | None:
    return control or mujoco._callbacks.get_mjcb_control()


def patch(module: ModuleType) -> None:
    wrappers: dict[str, Callable[..., Any]] = {
        "mj_step": mj_step,
        "mj_step1": first_half(step1),
        "mj_step2": mj_step2,
        "mj_forward": first_half(forward),
        "mj_resetData": resetting(module.mj_resetData),
        "mj_resetDataKeyframe": resetting(module.mj_resetDataKeyframe),
    }
    for name, wrapper in wrappers.items():
        functools.update_wrapper(wrapper, getattr(module, name), ("__module__", "__name__", "__doc__"))
        wrapper.__qualname__ = name  # so that pickle finds it
        setattr(module, name, wrapper)
        setattr(module._functions, name, wrapper)
    vars(module).update(set_mjcb_control=set_mjcb_control, get_mjcb_control=get_mjcb_control)
    models.patch()
