"""Sends the reward, the termination and the success of each step of a Gymnasium environment, as it gives them before any wrapper."""

from __future__ import annotations

import functools
import struct
import threading
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

import _mujoco_mcp_wire as wire

Method = Callable[..., Any]
UNKNOWN, FAILED, SUCCEEDED = range(3)
TERMINATED = 4
REWARD = struct.Struct("<d")


class PerThread(threading.local):
    # An environment may call its base class's step, or another environment's. The outermost has the reward.
    is_stepping = False


thread = PerThread()
# The simulation that each environment stepped last, by the environment's id.
simulations: weakref.WeakValueDictionary[int, wire.Channel] = weakref.WeakValueDictionary()


def step(method: Method, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if thread.is_stepping:
        return method(*arguments, **keywords)
    earlier, wire.thread.stepped, thread.is_stepping = wire.thread.stepped, None, True
    try:
        result = method(*arguments, **keywords)
    finally:
        stepped, thread.is_stepping = wire.thread.stepped, False
        wire.thread.stepped = stepped or earlier
    if stepped is not None:
        if stepped.environment != id(arguments[0]):
            stepped.environment = id(arguments[0])
            simulations[stepped.environment] = stepped
        try:
            info = result[-1]
            success = info.get("is_success", info.get("success"))
            verdict = UNKNOWN if success is None else SUCCEEDED if success else FAILED
            stepped.connection.say(wire.REWARD, stepped.number, REWARD.pack(result[1]), verdict + TERMINATED if result[2] else verdict)
            if result[3]:
                stepped.say(wire.TRUNCATED)
        except (TypeError, ValueError, LookupError, AttributeError, struct.error):
            pass  # such as a vector of rewards
    return result


def step_with_time_limit(method: Method, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    result = method(*arguments, **keywords)
    if result[3] and (stepped := simulations.get(id(arguments[0].unwrapped))):
        stepped.say(wire.TRUNCATED)
    return result


def reset(method: Method, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if stepped := simulations.pop(id(arguments[0]), None):
        stepped.over, stepped.environment = True, 0
    return method(*arguments, **keywords)


def wrap(method: Method, around: Method) -> Method:
    # It names nothing else of this module, since cloudpickle may copy it along with its class.
    @functools.wraps(method)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return around(method, arguments, keywords)

    return wrapper


def patch(core: ModuleType) -> None:
    def wrap_methods(subclass: type, /, **keywords: Any) -> None:
        super(core.Env, subclass).__init_subclass__(**keywords)
        if subclass.__name__ == "TimeLimit" and subclass.__module__.startswith("gymnasium."):
            setattr(subclass, step.__name__, wrap(vars(subclass)[step.__name__], step_with_time_limit))
        for around in (step, reset):
            method = vars(subclass).get(around.__name__)
            if callable(method) and not issubclass(subclass, core.Wrapper):
                setattr(subclass, around.__name__, wrap(method, around))

    core.Env.__init_subclass__ = classmethod(wrap_methods)
