"""Talks to the server through the official Python client, and prints what it saw as JSON.

Its arguments are a URL, or a command. Over HTTP it then waits for a line of input and steps again.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, McpError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation


async def main(target, *arguments):
    if target.startswith("http:"):
        transport = streamable_http_client(target)
    else:
        transport = stdio_client(StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ)))
    me = Implementation(name="Zoë's rig 2.0/α", version="1")
    async with transport as streams, ClientSession(*streams[:2], client_info=me) as session:
        progress = []

        async def note(done, total, message):
            progress.append(done)

        async def step(key):
            return await session.call_tool(
                "mujoco_step", {"session_id": "a", "nsteps": 50, "ctrl": [1.5]}, meta={"mujoco-mcp/idempotency-key": key}
            )

        hello = await session.initialize()
        tools = await session.list_tools()
        await session.call_tool("mujoco_load_model", {"sample": "pendulum", "session_id": "a"})
        stepped = await step("first")
        snapshot = await session.call_tool("mujoco_get_snapshot", {"session_id": "a"})
        await step("second")
        restored = await session.call_tool(
            "mujoco_restore_snapshot", {"session_id": "a", "snapshot": json.loads(snapshot.content[0].text)}
        )
        failed = await session.call_tool("mujoco_step", {"session_id": "b"})
        await session.call_tool(
            "mujoco_run_trials", {"session_id": "a", "seeds": [1, 2], "calls": [{"tool": "mujoco_step"}]}, progress_callback=note
        )
        try:
            unknown = (await session.call_tool("mujoco_stepp")).model_dump()
        except McpError as refusal:
            unknown = refusal.error.model_dump()
        seen = {
            "unknown": unknown,
            "server": hello.serverInfo.name,
            "tools": [tool.name for tool in tools.tools],
            "time": json.loads(stepped.content[0].text)["time"],
            "stepped": stepped.meta["mujoco-mcp/event"],
            "restored": restored.meta["mujoco-mcp/event"],
            "repeated": (await step("first")).meta["mujoco-mcp/event"],
            "failure": failed.content[0].text if failed.isError else "",
            "progress": progress,
        }
        print(json.dumps(seen), flush=True)
        if target.startswith("http:") and sys.stdin.readline():
            print((await step("third")).content[0].text, flush=True)


asyncio.run(main(*sys.argv[1:]))
