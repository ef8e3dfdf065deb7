"""record.py JOB CALLS: a script for `mujoco-mcp record`, which times its own loop, with its waits for the recorder."""

import json
import math
import os
import subprocess
import sys
import time

import mujoco


def pendulum(calls: int, nstep: int) -> int:
    model = mujoco.MjModel.from_xml_path("samples/pendulum.xml")
    data = mujoco.MjData(model)
    for call in range(calls):
        data.ctrl[0] = math.sin(call / 50)
        mujoco.mj_step(model, data, nstep)
    return calls * nstep


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000


def main(job: str, calls: int) -> None:
    if job.startswith("pendulum"):
        began = time.perf_counter()
        steps = pendulum(calls, int(job.partition("-")[2] or 1))
    else:
        import gymnasium

        env = gymnasium.make(job)
        env.reset(seed=0)
        env.action_space.seed(0)
        began = time.perf_counter()
        for _ in range(calls):
            _, _, terminated, truncated, _ = env.step(env.action_space.sample())
            if terminated or truncated:
                env.reset()
        steps = calls * env.unwrapped.frame_skip
    seconds = time.perf_counter() - began
    memory = {"OwnMB": resident_mb(os.getpid()), "RecorderMB": resident_mb(os.getppid())}
    print(json.dumps({"Seconds": seconds, "Calls": calls, "Steps": steps, **memory}))


main(sys.argv[1], int(sys.argv[2]))
