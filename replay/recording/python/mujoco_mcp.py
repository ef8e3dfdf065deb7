"""What a script under `mujoco-mcp record` may say about the episode that it stepped last.

`record` provides this module. A copy beside the script lets that run without `record` too, and the calls then do nothing.
"""

from __future__ import annotations

import importlib.util

__all__ = ["mark", "metric", "outcome"]

IS_RECORDED = importlib.util.find_spec("_mujoco_mcp_results") is not None
if IS_RECORDED:
    import _mujoco_mcp_results as results


def mark(label: str) -> None:
    """Names the phase that starts here. Between episodes, it is the first phase of the next."""
    if IS_RECORDED:
        results.mark(str(label))


def metric(name: str, value: float) -> None:
    """Keeps a number. The last value of a name counts."""
    if IS_RECORDED:
        results.metric(str(name), float(value))


def outcome(result: str | bool) -> None:
    """Says how the episode ended: a short text, or True or False for "success" or "failure"."""
    if IS_RECORDED:
        results.outcome(result if isinstance(result, str) else "success" if result else "failure")
