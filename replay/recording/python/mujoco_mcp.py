"""What a script under `mujoco-mcp record` may say about the episode that it stepped last."""

from __future__ import annotations

import struct

import _mujoco_mcp_wire as wire

__all__ = ["mark", "metric", "outcome"]


def mark(label: str) -> None:
    """Names the phase that starts here. Between episodes, it is the first phase of the next."""
    episode = wire.stepped_last()
    if episode is None or episode.over:
        wire.thread.early_marks += (str(label),)
    else:
        episode.say(wire.MARK, wire.text(label))


def metric(name: str, value: float) -> None:
    """Keeps a number. The last value of a name counts."""
    _last_episode().say(wire.METRIC, wire.text(name) + b"\0" + struct.pack("<d", float(value)))


def outcome(result: str | bool) -> None:
    """Says how the episode ended: a short text, or True or False for "success" or "failure"."""
    if not isinstance(result, str):
        result = "success" if result else "failure"
    _last_episode().say(wire.OUTCOME, wire.text(result))


def _last_episode() -> wire.Channel:
    return wire.stepped_last() or wire.Channel()
