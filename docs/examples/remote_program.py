"""Runs a program under CPython, with one MCP call for each of sim's methods.

This is the pattern for a real rig: keep the program's file, and give it a Sim whose methods talk to the hardware.

usage: python remote_program.py MODEL PROGRAM [CONFIG_JSON], where MODEL is a file or sample:NAME
"""

import asyncio
import json
import runpy
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np
from connection import Json, Simulator, over_stdio, run

SESSION = "rig"
EXACT = 17


class Sim:
    """The program calls this from a thread of its own, and waits for each reply."""

    def __init__(self, simulator: Simulator, timestep: float) -> None:
        self.simulator, self.loop = simulator, asyncio.get_running_loop()
        self.dt, self.steps = timestep, 0
        self.marks: list[tuple[int, str]] = []
        self.metrics: dict[str, float] = {}

    def call(self, tool: str, **arguments: Any) -> Json:
        plain = json.loads(json.dumps(arguments, default=lambda value: value.tolist()))
        return asyncio.run_coroutine_threadsafe(self.simulator.call(tool, session_id=SESSION, **plain), self.loop).result()

    @property
    def time(self) -> float:
        return self.read("time")

    def read(self, signal: str) -> Any:
        state = self.call("get_state", include=[signal], precision=EXACT)
        value = state.get("signals", state)[signal]
        return np.array(value) if isinstance(value, list) else value

    def step(self, nsteps: int = 1, ctrl: Any = None, **options: Any) -> SimpleNamespace:
        return self.advance("step", nsteps=nsteps, ctrl=ctrl, **options)

    def step_guarded(self, body_name: str, force_limit: float, nsteps: int = 1, ctrl: Any = None, **options: Any) -> SimpleNamespace:
        return self.advance("step_guarded", body_name=body_name, force_limit=force_limit, nsteps=nsteps, ctrl=ctrl, **options)

    def advance(self, tool: str, **arguments: Any) -> SimpleNamespace:
        reply = self.call(tool, include=[], **arguments)
        self.steps += reply["steps_taken"]
        guard = reply.get("guard", {"tripped": False, "peak_force_N": 0.0})
        return SimpleNamespace(steps_taken=reply["steps_taken"], stopped_by=reply.get("stopped_by"), **guard)

    def acknowledge_stop(self, reason: str) -> None:
        self.call("acknowledge_stop", reason=reason)

    def set_state(self, **arguments: Any) -> None:
        self.call("set_state", **arguments)

    def ik(self, frame: str, pos: Any, quat: Any = None) -> SimpleNamespace:
        reply = self.call("ik", frame=frame, pos=pos, quat=quat, precision=EXACT)
        return SimpleNamespace(**{**reply, "qpos": np.array(reply["qpos"])})

    def mark(self, label: str) -> None:
        self.marks.append((self.steps, label))

    def metric(self, name: str, value: float) -> None:
        self.metrics[name] = float(value)


async def main(model: str, program: str, config: str = "{}") -> None:
    async with over_stdio("remote program") as simulator:
        source = {"sample": model.removeprefix("sample:")} if model.startswith("sample:") else {"file_path": model}
        await simulator.call("load_model", session_id=SESSION, **source)
        configured = await simulator.call("configure_experiment", session_id=SESSION, config=json.loads(config))
        info = await simulator.call("model_info", session_id=SESSION)
        sim = Sim(simulator, info["options"]["timestep"])
        outcome = await asyncio.to_thread(runpy.run_path(program)["run"], sim, configured["config"].get("params", {}))
        if isinstance(outcome, bool | np.bool_):
            outcome = "success" if outcome else "failure"
        print(json.dumps({"outcome": outcome, "steps_taken": sim.steps, "metrics": sim.metrics, "marks": sim.marks}))


if __name__ == "__main__":
    run(main(*sys.argv[1:]))
