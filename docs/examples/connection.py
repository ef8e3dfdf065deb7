"""What the examples share: a connection to mujoco-mcp through the official `mcp` package."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation, TextContent

PROGRAM = "mujoco-mcp"
DEFAULT_URL = "http://127.0.0.1:8000/mcp"
CALL_TIMEOUT_S = 600

Json = dict[str, Any]


class Failure(Exception):
    """A tool failed, or its reply is not what the example needs."""


@dataclass
class Simulator:
    """Calls tools, and counts the calls and the bytes of their replies."""

    session: ClientSession
    calls: int = 0
    reply_bytes: int = 0

    async def call(self, tool: str, **arguments: Any) -> Json:
        result = await self.session.call_tool(f"mujoco_{tool}", arguments)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        self.calls += 1
        self.reply_bytes += len(text.encode())
        if result.isError:
            raise Failure(f"mujoco_{tool}: {text}")
        reply: Json = json.loads(text)
        return reply


def rows(table: Json) -> list[Json]:
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


@asynccontextmanager
async def _connect(name: str, read: Any, write: Any) -> AsyncIterator[Simulator]:
    # The log keeps the client's name with each call.
    async with ClientSession(read, write, client_info=Implementation(name=name, version="1")) as session:
        await session.initialize()
        yield Simulator(session)


@asynccontextmanager
async def over_stdio(name: str, *flags: str) -> AsyncIterator[Simulator]:
    """Starts a server of its own, with this process's environment."""
    server = StdioServerParameters(command=PROGRAM, args=list(flags), env=dict(os.environ))
    async with stdio_client(server) as (read, write), _connect(name, read, write) as simulator:
        yield simulator


@asynccontextmanager
async def over_http(name: str, url: str) -> AsyncIterator[Simulator]:
    """Connects to a running server, with MUJOCO_MCP_TOKEN if that is set."""
    token = os.environ.get("MUJOCO_MCP_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx.AsyncClient(headers=headers, timeout=CALL_TIMEOUT_S) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        _connect(name, read, write) as simulator,
    ):
        yield simulator


def run(example: Coroutine[None, None, None]) -> None:
    """Runs an example, and ends with one line if the server cannot be reached or a tool fails."""
    try:
        asyncio.run(example)
    except* (Failure, McpError, httpx.HTTPError, OSError) as group:
        cause: BaseException = group
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        sys.exit(f"{type(cause).__name__}: {cause}")
