"""Serves one request inside Isaac Sim. runner.go sends this file with each one."""

import ast
import asyncio
import base64
import contextlib
import hashlib
import inspect
import io
import json
import linecache
import os
import sys
import traceback
import types
from collections.abc import Awaitable, Coroutine, Generator
from typing import Any, NoReturn, cast

Fields = dict[str, Any]

KEPT_CHARACTERS = 16384  # of each end of a text
KEPT_UPLOADS = 8  # an upload stays behind when its sender gives up

# This module is loaded anew for each request, so what must last lives on sys.
# captures holds the stdout of each unfinished execution, oldest first.
shared = vars(sys).setdefault(
    "_mujoco_mcp_state",
    types.SimpleNamespace(uploads={}, captures=[], tasks=set(), kit_exit=None, kit_stdout=None),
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
            # stdout stays, for the tasks being awaited. See restore_stdout.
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


def failure(error: BaseException) -> Fields:
    trace = traceback.TracebackException.from_exception(error)
    runner = failure.__code__.co_filename
    trace.stack[:] = [frame for frame in trace.stack if frame.filename != runner]
    return {"raised": True, "traceback": excerpt("".join(trace.format()))}


def awaits(code: types.CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_COROUTINE)


async def evaluate(parts: list[types.CodeType], namespace: Fields) -> Fields:
    try:
        for code in parts:
            value = eval(code, namespace)
            if awaits(code):
                value = await value
        return {} if value is None else {"value": excerpt(repr(value))}
    except BaseException as error:
        return failure(error)


async def in_task(work: Awaitable[Fields]) -> Fields:
    """Isaac 6 runs requests in no task, and wait_for and TaskGroup need one."""
    report: Fields = {}

    async def fill_report() -> None:
        report.update(await work)

    task = asyncio.ensure_future(fill_report())
    shared.tasks.add(task)  # the loop holds it only weakly
    await asyncio.wait([task])  # the code may cancel its own task
    shared.tasks.discard(task)
    return report


async def execute(source: bytes, name: str, namespace: Fields, out: Capture, err: Capture) -> Fields:
    try:
        with contextlib.redirect_stderr(err):  # for a SyntaxWarning
            parts = compile_code(source.decode("utf-8-sig"), name)
    except Exception as error:
        return failure(error)
    work = captured(evaluate(parts, namespace), out, err)
    # Other code stays out of a task, where app.update() would break Isaac's own tasks.
    return await (in_task(work) if any(map(awaits, parts)) else work)


def note_kit_stdout() -> None:
    """Runs between requests, since during one sys.stdout is Isaac's buffer for the reply."""
    if not shared.captures:
        shared.kit_stdout = sys.stdout


def restore_stdout() -> None:
    """Isaac puts back the stream that a request found, which is wrong if requests overlapped."""
    sys.stdout = shared.captures[-1] if shared.captures else shared.kit_stdout or sys.stdout


async def run(namespace: Fields, request: Fields) -> Fields:
    source = b"".join(shared.uploads.pop(request["upload"]))
    if hashlib.sha256(source).hexdigest() != request["sha256"]:
        return {"refusal": "a part of the code did not reach Isaac"}
    name = f"<code {request['sha256'][:8]}>"
    stdout, stderr = Capture("stdout"), Capture("stderr")
    if not shared.captures:
        shared.kit_exit, sys.exit = sys.exit, refuse_exit
    shared.captures.append(stdout)
    try:
        report = await execute(source, name, namespace, stdout, stderr)
    finally:
        stdout.finished = stderr.finished = True
        shared.captures.remove(stdout)
        if not shared.captures:
            sys.exit = shared.kit_exit
        asyncio.get_event_loop().call_soon(restore_stdout)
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
        asyncio.get_event_loop().call_soon(note_kit_stdout)
    elif request["pid"] != os.getpid():
        report = {"refusal": "another Isaac answered: it restarted, or two share the port"}
    else:
        stage(request)
        report = await run(namespace, request) if request["action"] == "run" else {}
    reply.write(request["nonce"] + json.dumps({**report, "unfinished": len(shared.captures)}))
