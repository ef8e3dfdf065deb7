# A failure is an AssertionError, as in numpy, but its text is shorter.
import numpy as _np
from numpy.typing import ArrayLike as _Data


def _check(actual: _Data, desired: _Data, agree: object, header: str, err_msg: str) -> None:
    actual, desired = _np.asarray(actual), _np.asarray(desired)
    fits = actual.shape == desired.shape or actual.ndim == 0 or desired.ndim == 0
    if not (fits and _np.all(agree(actual, desired))):
        raise AssertionError(f"\n{header}\n{err_msg}\n ACTUAL: {actual!r}\n DESIRED: {desired!r}")


def _identical(a: _np.ndarray, b: _np.ndarray) -> _Data:
    return (a == b) | (a != a) & (b != b)


def assert_allclose(actual: _Data, desired: _Data, rtol: float = 1e-07, atol: float = 0, equal_nan: bool = True,
                    err_msg: str = "") -> None:
    _check(actual, desired, lambda a, b: _np.isclose(a, b, rtol, atol, equal_nan),
           f"Not equal to tolerance rtol={rtol:g}, atol={atol:g}", err_msg)


def assert_array_equal(actual: _Data, desired: _Data, err_msg: str = "") -> None:
    _check(actual, desired, _identical, "Arrays are not equal", err_msg)


def assert_array_almost_equal(actual: _Data, desired: _Data, decimal: int = 6, err_msg: str = "") -> None:
    _check(actual, desired, lambda a, b: _identical(a, b) | (abs(1.0 * a - b) < 1.5 * 10.0**-decimal),
           f"Arrays are not almost equal to {decimal} decimals", err_msg)


def assert_almost_equal(actual: _Data, desired: _Data, decimal: int = 7, err_msg: str = "") -> None:
    assert_array_almost_equal(actual, desired, decimal, err_msg)
