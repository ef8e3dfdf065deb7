"""Times what the benchmark needs Python for: bare mj_step, and the official MCP client.

Each line of input is a JSON request, and each line of output the seconds that it took.
"""

import asyncio
import contextlib
import functools
import json
import os
import sys
import time
from typing import Any

import mujoco
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

load_model = functools.cache(mujoco.MjModel.from_xml_path)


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
            if request.pop("do") == "bare":
                print(bare(**request), flush=True)
                continue
            server = request.pop("server")
            if str(server) not in sessions:
                sessions[str(server)] = await connect(stack, server)
            print(await call(sessions[str(server)], **request), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
