"""Shallow and deep copies."""
import collections as _collections

_HOOKS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__getnewargs__")
_MUTABLE = (list, dict, set, _collections.deque)


def _function() -> None:
    pass


class _Holder:
    method = _function


_Method = type(_Holder().method)
_UNCHANGING = (type(None), type(...), bool, int, float, str, range, property, type(_function), type(len))


def _is_unchanging(x: object) -> bool:
    return type(x) in _UNCHANGING or isinstance(x, type) or _is_scalar(x)


def _checked_shell(x: object) -> object:
    """Returns an instance with no attributes yet."""
    kind = type(x).__name__
    if not _is_instance(x) or isinstance(x, BaseException):
        _refuse(f"copying a {kind} is not supported; make a new one")
    hooks = _HOOKS if _base(x) is not None else (*_HOOKS, "__new__")
    if any(hook in _namespace(base) for base in type(x).__mro__ for hook in hooks):
        _refuse(f"copying a {kind} through __new__ or pickle's hooks is not supported; define __deepcopy__")
    return _shell(x)


def copy(x: object) -> object:
    if _is_unchanging(x) or type(x) in (tuple, frozenset, slice, _Method):
        return x
    if type(x) in _MUTABLE:
        return x.copy()
    if hasattr(type(x), "__copy__"):
        return x.__copy__()
    copied = _checked_shell(x)
    _own_attributes(copied).update(_own_attributes(x))
    if _base(x) is not None:
        _set_base(copied, copy(_base(x)))
    return copied


def deepcopy(x: object, memo: object = None) -> object:
    if _is_unchanging(x):
        return x
    if isinstance(memo, dict) and memo:
        _refuse("a memo of your own is not supported; pass on the one that __deepcopy__ gets, or none")
    if memo is None or isinstance(memo, dict):
        memo = _new_memo()
    if x not in memo:
        copied = _copy_deeply(x, memo)
        if x not in memo:  # a tuple that holds itself has been copied on the way
            memo[x] = copied
    return memo[x]


def _copy_deeply(x: object, memo: object) -> object:
    kind = type(x)
    if kind in _MUTABLE:
        memo[x] = copied = x.copy()
        copied.clear()
        if kind is dict:
            copied.update([(deepcopy(key, memo), deepcopy(value, memo)) for key, value in x.items()])
        else:
            (copied.update if kind is set else copied.extend)([deepcopy(item, memo) for item in x])
        return copied
    if kind in (tuple, frozenset):
        items = [deepcopy(item, memo) for item in x]
        return x if kind is tuple and all(a is b for a, b in zip(x, items)) else kind(items)
    if kind is slice:
        return slice(*deepcopy((x.start, x.stop, x.step), memo))
    if kind is _Method:
        return _bind(x, deepcopy(x.__self__, memo))
    if hasattr(kind, "__deepcopy__"):
        return x.__deepcopy__(memo)
    memo[x] = copied = _checked_shell(x)
    if _base(x) is not None:
        _set_base(copied, deepcopy(_base(x), memo))
    for name, value in list(_own_attributes(x).items()):
        _own_attributes(copied)[name] = deepcopy(value, memo)
    return copied
