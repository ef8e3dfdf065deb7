"""Serves one request inside Isaac Sim. runner.go sends this file with each one."""

import ast
import base64
import hashlib
import inspect
import io
import json
import linecache
import os
import sys
import traceback
import types
from collections.abc import Coroutine, Generator
from typing import Any, NoReturn, cast

Fields = dict[str, Any]

KEPT_CHARACTERS = 16384  # of each end of a text
KEPT_UPLOADS = 8  # an upload stays behind when its sender gives up

# This module is loaded anew for each request, so what must last lives on sys.
shared = vars(sys).setdefault(
    "_mujoco_mcp", types.SimpleNamespace(uploads={}, running=0, kit_exit=None)
)


class Capture(io.TextIOBase):
    """Stands in for sys.<stream> and keeps both ends of what is written."""

    encoding = "utf-8"

    def __init__(self, stream: str) -> None:
        self.stream = stream
        self.kept = io.StringIO()
        self.gap = 0
        self.finished = False

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if self.finished:
            # A logging handler can hold on to us beyond the execution.
            current = getattr(sys, self.stream)
            return len(text) if current is self else current.write(text)
        self.kept.write(text)
        if self.kept.tell() > 4 * KEPT_CHARACTERS:
            cut = self.excerpt()
            self.gap = cut["gap"]
            self.kept = io.StringIO()
            self.kept.write(cut["head"] + cut["tail"])
        return len(text)

    def excerpt(self) -> Fields:
        return excerpt(self.kept.getvalue(), self.gap)


def excerpt(text: str, gap: int = 0) -> Fields:
    if not gap and len(text) <= 2 * KEPT_CHARACTERS:
        return {"head": text}
    gap += len(text[KEPT_CHARACTERS:-KEPT_CHARACTERS].encode(errors="replace"))
    return {"head": text[:KEPT_CHARACTERS], "gap": gap, "tail": text[-KEPT_CHARACTERS:]}


def exit_code(status: object = None) -> NoReturn:
    """Replaces sys.exit in the user's code. Kit's own version quits."""
    raise SystemExit(status)


def refuse_exit(status: object = None) -> NoReturn:
    """Replaces sys.exit in tasks, where SystemExit would stop the event loop."""
    raise RuntimeError(f"sys.exit({status!r}) in a task would quit Isaac Sim")


@types.coroutine
def captured(
    code: Coroutine[Any, Any, Fields], stdout: Capture, stderr: Capture
) -> Generator[Any, Any, Fields]:
    """Awaits code, claiming the streams each time it resumes.

    Code that outlasts its timeout can overlap the next execution, and would
    otherwise write into that one's output.
    """
    resume: Any = code.send
    value = None
    inner: Any = stdout, stderr, exit_code
    while True:
        outer = sys.stderr, sys.exit
        sys.stdout, sys.stderr, sys.exit = inner
        try:
            awaited = resume(value)
        except StopIteration as done:
            return cast(Fields, done.value)
        finally:
            inner = sys.stdout, sys.stderr, sys.exit
            # stdout stays, for the tasks being awaited. Isaac restores it.
            sys.stderr, sys.exit = outer
        try:
            resume, value = code.send, (yield awaited)
        except BaseException as error:
            resume, value = code.throw, error


def compile_code(source: str, name: str) -> list[types.CodeType]:
    """Compiles the statements, then a final expression if there is one."""
    lines = io.StringIO(source, newline=None).readlines()
    linecache.cache[name] = (len(source), None, lines, name)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, name, "exec", flags | ast.PyCF_ONLY_AST)
    final = []
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        final = [compile(ast.Expression(tree.body.pop().value), name, "eval", flags)]
    return [compile(tree, name, "exec", flags), *final]


async def evaluate(source: str, name: str, namespace: Fields) -> Fields:
    try:
        for code in compile_code(source, name):
            value = eval(code, namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                value = await value
        return {} if value is None else {"value": excerpt(repr(value))}
    except BaseException as error:
        trace = traceback.TracebackException.from_exception(error)
        runner = evaluate.__code__.co_filename
        trace.stack[:] = [frame for frame in trace.stack if frame.filename != runner]
        return {"raised": True, "traceback": excerpt("".join(trace.format()))}


async def run(namespace: Fields, request: Fields) -> Fields:
    source = b"".join(shared.uploads.pop(request["upload"]))
    if hashlib.sha256(source).hexdigest() != request["sha256"]:
        return {"refusal": "a part of the code did not reach Isaac"}
    name = f"<code {request['sha256'][:8]}>"
    stdout, stderr = Capture("stdout"), Capture("stderr")
    if not shared.running:
        shared.kit_exit, sys.exit = sys.exit, refuse_exit
    shared.running += 1
    try:
        code = evaluate(source.decode("utf-8-sig"), name, namespace)
        report = await captured(code, stdout, stderr)
    finally:
        stdout.finished = stderr.finished = True
        shared.running -= 1
        if not shared.running:
            sys.exit = shared.kit_exit
    return {**report, "stdout": stdout.excerpt(), "stderr": stderr.excerpt()}


def stage(request: Fields) -> None:
    parts = shared.uploads.setdefault(request["upload"], [])
    parts.append(base64.b64decode(request["part"]))
    for abandoned in list(shared.uploads)[:-KEPT_UPLOADS]:
        del shared.uploads[abandoned]


def describe() -> Fields:
    import carb.settings

    settings = carb.settings.get_settings()
    return {
        "pid": os.getpid(),
        "version": settings.get("/app/version"),
        "log_path": settings.get("/log/file"),
    }


async def serve(namespace: Fields, request: Fields) -> None:
    reply = sys.stdout
    if request["action"] == "describe":
        report = describe()
    elif request["pid"] != os.getpid():
        report = {"refusal": "another Isaac answered: it restarted, or two share the port"}
    else:
        stage(request)
        report = await run(namespace, request) if request["action"] == "run" else {}
    reply.write(request["nonce"] + json.dumps({**report, "unfinished": shared.running}))
