"""record.py JOB: a script for `mujoco-mcp record`. Each line of its input is a number of calls to make and time, or "memory"."""

import itertools
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator

import mujoco


def pendulum(nstep: int) -> Iterator[int]:
    """Each of these yields the steps of a call."""
    model = mujoco.MjModel.from_xml_path("samples/pendulum.xml")
    data = mujoco.MjData(model)
    for call in itertools.count():
        data.ctrl[0] = math.sin(call / 50)
        mujoco.mj_step(model, data, nstep)
        yield nstep


def environment(name: str) -> Iterator[int]:
    import gymnasium

    env = gymnasium.make(name)
    env.reset(seed=0)
    env.action_space.seed(0)
    steps = env.unwrapped.frame_skip
    while True:
        _, _, terminated, truncated, _ = env.step(env.action_space.sample())
        if terminated or truncated:
            env.reset()
        yield steps


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000


def main(job: str) -> None:
    calls = pendulum(int(job.partition("-")[2] or 1)) if job.startswith("pendulum") else environment(job)
    for line in sys.stdin:
        if line == "memory\n":
            print(json.dumps({"OwnMB": resident_mb(os.getpid()), "RecorderMB": resident_mb(os.getppid())}), flush=True)
            continue
        wall, cpu = time.perf_counter_ns(), time.process_time_ns()
        steps = sum(itertools.islice(calls, int(line)))
        print(json.dumps({"Wall": time.perf_counter_ns() - wall, "CPU": time.process_time_ns() - cpu, "Steps": steps}), flush=True)


main(sys.argv[1])
