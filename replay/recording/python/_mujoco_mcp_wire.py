"""This process's connection to the recorder. wire.go describes the frames."""

from __future__ import annotations

import collections
import itertools
import json
import mmap
import os
import socket
import struct
import sys
import threading
import weakref

(
    HELLO, MODEL, BEGIN, EDIT, STEPS, SECOND_HALF, CONTROLLED, END,
    MARK, METRIC, OUTCOME, REWARD, ROLLOUT, RETURN, CAVEAT, FAILURE, TRUNCATED,
) = range(1, 18)  # fmt: skip

HEADER = struct.Struct("<4I")
COUNTER_BYTES = 16
NO_SIGPIPE: int = getattr(socket, "MSG_NOSIGNAL", 0)


class Connection:
    """Gathers frames in a file that is mapped into memory, and sends them when it is full.

    The recorder reads the rest from the file once the socket closes, so no kind of death loses a frame.
    No method raises an error of its own: without a recorder, the script goes on unrecorded.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.open = False
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.settimeout(None)
            self.socket.connect(os.path.join(os.path.dirname(__file__), "socket"))
            with open(os.path.join(os.path.dirname(__file__), f"buffer-{self.receive_number()}"), "r+b") as file:
                memory = memoryview(mmap.mmap(file.fileno(), 0))
            # With room for whole buffers, the script need not wait for the recorder. macOS gives a socket only 8 KB.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * len(memory))
        except OSError:
            self.close()
            return
        # The bytes that were sent, and those that wait in the buffer.
        self.counters = memory[:COUNTER_BYTES].cast("Q")
        self.buffer = memory[COUNTER_BYTES:]
        self.open = True
        version = getattr(sys.modules.get("mujoco"), "__version__", "")
        self.say(HELLO, 0, json.dumps({"mujoco": version, "python": sys.executable}).encode())

    def close(self) -> None:
        self.open = False
        self.socket.close()

    def receive_number(self) -> int:
        return int.from_bytes(self.socket.recv(4, socket.MSG_WAITALL), "little")

    def say(self, kind: int, simulation: int, payload: bytes | bytearray = b"", count: int = 0) -> None:
        frame = HEADER.pack(kind, simulation, count, len(payload)) + payload
        with self.lock:
            if not self.open:
                return
            start = self.counters[1]
            end = start + len(frame)
            if end > len(self.buffer):
                self.flush(frame)
            else:
                self.buffer[start:end] = frame
                self.counters[1] = end

    def flush(self, frame: bytes) -> None:
        try:
            waiting = self.counters[1]
            self.socket.sendall(self.buffer[:waiting], NO_SIGPIPE)
            self.counters[1] = 0
            self.socket.sendall(frame, NO_SIGPIPE)
            self.counters[0] += waiting + len(frame)
        except BaseException as error:
            self.give_up(error)

    def ask(self, kind: int, payload: bytes) -> int:
        """Returns the recorder's answer to a frame, or 0."""
        with self.lock:
            try:
                if self.open:
                    self.flush(HEADER.pack(kind, 0, 0, len(payload)) + payload)
                return self.receive_number() if self.open else 0
            except BaseException as error:
                self.give_up(error)
                return 0

    def give_up(self, error: BaseException) -> None:
        """Closes a stream that may stand inside a frame. After a KeyboardInterrupt or the like, the next step opens another."""
        self.close()
        if not (isinstance(error, OSError) and error.errno):  # one without is the script's, such as an alarm's TimeoutError
            start_afresh()
            raise error


class Channel:
    """The frames of one simulation. The recorder is told when it has been freed."""

    def __init__(self) -> None:
        self.connection = connection()
        self.number = next(_numbers)
        # Whether the next step starts an episode.
        self.over = True
        # The id of the Gymnasium environment that stepped it last.
        self.environment = 0
        weakref.finalize(self, _freed.append, self.number)
        self.report_freed()

    def say(self, kind: int, payload: bytes | bytearray = b"", count: int = 0) -> None:
        self.connection.say(kind, self.number, payload, count)

    def report_freed(self) -> None:
        with self.connection.lock:
            while _freed:  # a finaliser may run in the middle of a frame, so it cannot say this itself
                self.connection.say(END, _freed.popleft())

    def begin(self, description: bytes) -> None:
        self.report_freed()
        self.say(BEGIN, description)
        for label in thread.early_marks:
            self.say(MARK, text(label))
        thread.early_marks = ()
        self.over = False
        began[:] = [self]


class PerThread(threading.local):
    stepped: Channel | None = None
    early_marks: tuple[str, ...] = ()


thread = PerThread()
# The simulation whose episode began last, for a thread that has stepped none.
began: list[Channel] = []
# The simulations, by the id of their MjData.
channels: dict[int, Channel] = {}
_connections: dict[int, Connection] = {}
_numbers = itertools.count(1)
_freed: collections.deque[int] = collections.deque()


def connection() -> Connection:
    # If two threads come at once, both get the one that was stored first.
    return _connections.get(0) or _connections.setdefault(0, Connection())


def stepped_last() -> Channel | None:
    return thread.stepped or (began[0] if began else None)


def text(value: object) -> bytes:
    return str(value).encode(errors="replace")


def start_afresh() -> None:
    """Forgets the connection and its simulations, which in a forked child are the parent's."""
    while _connections:
        inherited = _connections.popitem()[1]
        inherited.close()
        inherited.lock = threading.RLock()  # a thread of the parent may have held it
    channels.clear()
    began.clear()
    thread.stepped = None


os.register_at_fork(after_in_child=start_afresh)
