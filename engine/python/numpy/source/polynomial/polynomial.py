# Coefficients run from the lowest degree up, along the first axis.
import numpy as _np
from numpy.typing import ArrayLike as _Data


def polyval(x: _Data, c: _Data, tensor: bool = True) -> _Data:
    c = _np.array(c, float, copy=None, ndmin=1)
    if isinstance(x, (tuple, list)):
        x = _np.asarray(x)
    if tensor and isinstance(x, _np.ndarray):
        c = c.reshape(c.shape + (1,) * x.ndim)
    y = c[-1] + x * 0
    for i in range(len(c) - 2, -1, -1):
        y = c[i] + y * x
    return y


def _degrees(c: _np.ndarray) -> _np.ndarray:
    """1, 2 and so on, for the rows of c."""
    return _np.arange(1.0, len(c) + 1).reshape((-1,) + (1,) * (c.ndim - 1))


def polyder(c: _Data, m: int = 1) -> _np.ndarray:
    c = _np.array(c, float, ndmin=1)
    if m < 0:
        raise ValueError("The order of derivation must be non-negative")
    if m >= len(c):
        return c[:1] * 0
    for _ in range(m):
        c = c[1:]
        c = c * _degrees(c)
    return c


def polyint(c: _Data, m: int = 1) -> _np.ndarray:
    c = _np.array(c, float, ndmin=1)
    if m < 0:
        raise ValueError("The order of integration must be non-negative")
    for _ in range(m):
        if len(c) > 1 or c.any():
            c = _np.concatenate([_np.zeros_like(c[:1]), c / _degrees(c)])
            c[0] -= polyval(0, c)  # NaN if any coefficient is not finite
    return c


def polyfit(x: _Data, y: _Data, deg: int, rcond: float | None = None, *, w: _Data = None) -> _np.ndarray:
    if _np.ndim(deg):
        _refuse("polyfit supports only one degree; fit chosen terms with np.linalg.lstsq")
    return _np.polyfit(x, y, deg, rcond, w=w)[::-1].copy()
