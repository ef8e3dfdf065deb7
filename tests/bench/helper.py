"""Times what the benchmark needs Python for: bare mj_step, programs, and the official MCP client.

Each line of input is a JSON request, and each line of output the seconds that it took, or a program's result.
"""

import asyncio
import contextlib
import functools
import io
import json
import os
import pathlib
import runpy
import sys
import time
import types
from typing import Any

import mujoco
import numpy as np
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

load_model = functools.cache(mujoco.MjModel.from_xml_path)
reference = types.SimpleNamespace(**runpy.run_path("tests/programs/testdata/reference.py"))


def bare(path: str, steps: int, repeats: int) -> float:
    """mj_step with a step count loops in C, so no Python is timed."""
    model = load_model(path)
    data, seconds = mujoco.MjData(model), 0.0
    mujoco.set_mjcb_time(None)  # each MjData turns on MuJoCo's timers, which are no part of a bare step
    for _ in range(repeats):
        mujoco.mj_resetData(model, data)
        began = time.perf_counter()
        mujoco.mj_step(model, data, steps)
        seconds += time.perf_counter() - began
    return seconds


def program(model: str, path: str, config: dict[str, Any]) -> dict[str, Any]:
    """Times the module's statements and its run function, which are what the server runs at each call."""
    code = compile(pathlib.Path(path).read_text(encoding="utf-8"), path, "exec")
    sim = reference.Sim(load_model(model), config)
    module = sys.modules["program"] = types.ModuleType("program")
    with contextlib.redirect_stdout(io.StringIO()), np.printoptions():
        began = time.perf_counter()
        exec(code, vars(module))
        outcome = module.run(sim, config.get("params", {}))
        seconds = time.perf_counter() - began
    return {"seconds": seconds, "outcome": reference.outcome_text(outcome), "steps_taken": sim.steps}


async def connect(stack: contextlib.AsyncExitStack, server: list[str] | str) -> ClientSession:
    """server is a command line for stdio, or a URL."""
    if isinstance(server, str):
        transport = streamable_http_client(server)
    else:
        transport = stdio_client(StdioServerParameters(command=server[0], args=server[1:], env=dict(os.environ)))
    read, write, *_ = await stack.enter_async_context(transport)
    session = await stack.enter_async_context(ClientSession(read, write))
    await session.initialize()
    return session


async def call(session: ClientSession, tool: str, arguments: dict[str, Any], count: int) -> float:
    began = time.perf_counter()
    for _ in range(count):
        result = await session.call_tool(tool, arguments)
        if result.isError:
            raise RuntimeError(result.content)
    return (time.perf_counter() - began) / count


async def main() -> None:
    sessions: dict[str, ClientSession] = {}
    async with contextlib.AsyncExitStack() as stack:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            if measure := {"bare": bare, "program": program}.get(request.pop("do")):
                print(json.dumps(measure(**request)), flush=True)
                continue
            server = request.pop("server")
            if str(server) not in sessions:
                sessions[str(server)] = await connect(stack, server)
            print(await call(sessions[str(server)], **request), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
