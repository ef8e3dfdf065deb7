"""A stand-in for Isaac Sim's Python executor and its log, with their faults.

Takes its options as one JSON argument, prints its port once it listens, and
exits when its standard input closes.
"""

import ast
import asyncio
import contextlib
import dataclasses
import functools
import inspect
import io
import json
import os
import socket
import struct
import sys
import threading
import time
import traceback
import types
from collections.abc import Coroutine
from typing import Any

Reply = dict[str, Any]

TOKEN_HEADER = "# isaacsim-python-server-token:"


@dataclasses.dataclass
class Options:
    dialect: str
    version: str
    port: int
    log_path: str
    wire_path: str
    token: str
    reset_after_reply: bool
    chunk_bytes: int


options = Options(**json.loads(sys.argv[1]))
started = time.monotonic()
user_globals: dict[str, Any] = {"__name__": options.dialect}
running_tasks: set[asyncio.Task[None]] = set()


def log(level: str, channel: str, message: str) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    elapsed_ms = int((time.monotonic() - started) * 1000)
    with open(options.log_path, "a", encoding="utf-8", errors="replace") as file:
        file.write(f"{now} [{elapsed_ms:,}ms] [{level}] [{channel}] {message}\n")


class LogStream(io.TextIOBase):
    """Copies a standard stream to the log, with a header on each line."""

    def __init__(self, level: str, name: str) -> None:
        self.level, self.name, self.pending = level, name, ""

    def write(self, text: str) -> int:
        *lines, self.pending = (self.pending + text).split("\n")
        for line in lines:
            log(self.level, "omni.kit.app._impl", f"[py {self.name}]: {line}")
        return len(text)


def log_task_failure(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    trace = traceback.format_exception(context["exception"]) if "exception" in context else []
    log("Error", "asyncio", f"{context['message']}\n{''.join(trace)}".rstrip())


def install_kit() -> None:
    """Provides the parts of Kit that code sent to the executor can see."""
    values = {"/log/file": options.log_path, "/app/version": options.version}
    settings = types.ModuleType("carb.settings")
    vars(settings).update(get_settings=lambda: values)
    carb = types.ModuleType("carb")
    vars(carb).update(
        settings=settings,
        log_info=lambda message: log("Info", "", message),
        log_warn=lambda message: log("Warning", "", message),
        log_error=lambda message: log("Error", "", message),
    )
    sys.modules.update({"carb": carb, "carb.settings": settings})
    sys.stdout, sys.stderr = LogStream("Info", "stdout"), LogStream("Error", "stderr")
    vars(sys).update(exit=lambda status=0: os._exit(0))


def failure(name: str, value: str, trace: str = "") -> Reply:
    return {"status": "error", "output": "", "ename": name, "evalue": value, "traceback": [trace]}


def compile_request(source: str) -> tuple[types.CodeType, bool]:
    """Returns the code, and whether it is an expression."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        return compile(source, "<string>", "eval", flags), True
    except SyntaxError:
        return compile(source, "<string>", "exec", flags), False


async def execute(source: str) -> Reply | None:
    """Runs source, with sys.stdout redirected across its awaits. Returns None where Isaac never replies."""
    output = io.StringIO()
    awaits = False
    try:
        with contextlib.redirect_stdout(output):
            code, is_expression = compile_request(source)
            awaits = bool(code.co_flags & inspect.CO_COROUTINE)
            value = await eval(code, user_globals) if awaits else eval(code, user_globals)
        reply: Reply = {"status": "ok"}
        if is_expression and options.dialect == "python_server":
            reply["result"] = value
    except SystemExit as error:
        if options.dialect == "vscode":
            os._exit(0)
        if awaits:
            return None
        reply = failure("RuntimeError", repr(error))
    except Exception as error:
        reply = failure(type(error).__name__, str(error), traceback.format_exc())
    return {**reply, "output": output.getvalue().removesuffix("\n")}


async def serve_python_server(source: str) -> Reply | None:
    token = ""
    if source.startswith(TOKEN_HEADER):
        line, _, source = source.partition("\n")
        token = line.removeprefix(TOKEN_HEADER).strip()
    if options.token and token != options.token:
        return failure("AuthenticationError", "the token is missing or wrong")
    try:
        envelope = json.loads(source)
    except ValueError:
        envelope = None
    if not isinstance(envelope, dict):
        return await execute(source)
    if "introspect" in envelope:
        return {"status": "ok", "result": {"uptime_seconds": time.monotonic() - started}}
    return await execute(envelope.get("code", ""))


def advance_without_task(work: Coroutine[Any, Any, None]) -> None:
    """Runs work from the loop's plain callbacks, as version 6 does: asyncio.current_task() is None in it."""
    try:
        awaited = work.send(None)
    except BaseException:  # its end, or a failure that Isaac never reports
        return
    again = functools.partial(asyncio.get_running_loop().call_soon, advance_without_task, work)
    if asyncio.isfuture(awaited):
        awaited.add_done_callback(lambda _: again())
    else:
        again()


class Connection(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.received = b""

    def data_received(self, data: bytes) -> None:
        with open(options.wire_path, "ab") as wire:
            wire.write(data)
        if options.dialect == "python_server":
            self.received += data
            return
        for start in range(0, len(data), options.chunk_bytes):
            # Starting late lets a half-close win the race, as it does in Isaac.
            chunk = data[start : start + options.chunk_bytes]
            asyncio.get_running_loop().call_later(0.002, self.start_task, chunk)

    def eof_received(self) -> bool:
        if options.dialect == "vscode":
            return False  # closes the connection, and so loses the reply
        answer = self.answer(self.received.decode(errors="replace"))
        asyncio.get_running_loop().call_soon(advance_without_task, answer)
        return True

    def start_task(self, request: bytes) -> None:
        task = asyncio.ensure_future(self.answer(request.decode(errors="replace")))
        running_tasks.add(task)
        task.add_done_callback(running_tasks.discard)

    async def answer(self, source: str) -> None:
        serve = execute if options.dialect == "vscode" else serve_python_server
        reply = await serve(source)
        if reply is None or self.transport.is_closing():
            return
        self.transport.write(json.dumps(reply, default=repr).encode())
        if options.reset_after_reply:
            connection = self.transport.get_extra_info("socket")
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.transport.close()


def exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


async def main() -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(log_task_failure)
    server = await loop.create_server(Connection, "127.0.0.1", options.port)
    log("Info", "carb", f"Logging to file: {options.log_path}")
    if options.token:
        log("Info", options.dialect, f"Python server authentication token: {options.token}")
    install_kit()
    os.write(1, b"%d\n" % server.sockets[0].getsockname()[1])
    await server.serve_forever()


asyncio.run(main())
