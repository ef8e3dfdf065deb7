"""Makes a long call over HTTP through the official Python client, and prints how it ended.

Its arguments are a URL, and "progress" or "plain".
"""

import asyncio
import json
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def ignore(done, total, message):
    pass


async def main(url, mode):
    try:
        async with streamable_http_client(url) as streams, ClientSession(*streams[:2]) as session:
            await session.initialize()
            print(json.dumps("calling"), flush=True)
            result = await session.call_tool(
                "mujoco_step", {"session_id": "a", "nsteps": 100000}, progress_callback=ignore if mode == "progress" else None
            )
            print(json.dumps(result.content[0].text), flush=True)
    except* httpx.TransportError:
        print(json.dumps("raised a transport error"), flush=True)


asyncio.run(main(*sys.argv[1:]))
