"""What mujoco_mcp calls. Users keep copies of that module, so these names stay."""

from __future__ import annotations

import struct

import _mujoco_mcp_wire as wire


def mark(label: str) -> None:
    episode = wire.stepped_last()
    if episode is None or episode.over:
        wire.thread.early_marks += (label,)
    else:
        episode.say(wire.MARK, wire.text(label))


def metric(name: str, value: float) -> None:
    if episode := wire.stepped_last():
        episode.say(wire.METRIC, wire.text(name) + b"\0" + struct.pack("<d", value))


def outcome(result: str) -> None:
    if episode := wire.stepped_last():
        episode.say(wire.OUTCOME, wire.text(result))
