from collections import namedtuple as _namedtuple

import numpy as _np
from numpy.typing import ArrayLike as _Data

_EPSILON = 2.0**-52
_result_types = {}


def _result(name: str, fields: str, values: tuple) -> tuple:
    """One of numpy's named tuples. Its class is made at the first need, since most runs need none."""
    if name not in _result_types:
        _result_types[name] = _namedtuple(name, fields)
    return _result_types[name](*values)


def _solve_stack(a: _np.ndarray, b: _np.ndarray) -> _np.ndarray:
    own = b.shape[-2:]
    stack = _np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = _np.broadcast_to(a, stack + a.shape[-2:]), _np.broadcast_to(b, stack + own)
    return _np.reshape([solve(a[at], b[at]) for at in _np.ndindex(stack)], stack + own)


def slogdet(a: _Data) -> tuple:
    pivots = _pivots(a)
    return _result("SlogdetResult", "sign logabsdet", (_np.sign(pivots).prod(-1) + 0, _np.log(abs(pivots)).sum(-1)))


def det(a: _Data) -> _Data:
    """By way of logarithms, as in numpy, so that it rounds alike."""
    pivots = _pivots(a)
    return _np.sign(pivots).prod(-1) * _np.exp(_np.log(abs(pivots)).sum(-1)) + 0


def svd(a: _Data, full_matrices: bool = True, compute_uv: bool = True) -> _Data:
    if _IN_VERSION_1:
        return _result("SVDResult", "U S Vh", _svd(a, full_matrices)) if compute_uv else svdvals(a)
    else:
        return _result("SVDResult", "U S Vh", _svd_as_in_numpy(a, full_matrices)) if compute_uv else svdvals(a)


def svdvals(x: _Data, /) -> _np.ndarray:
    return _svd(x, False)[1]


def qr(a: _Data, mode: str = "reduced") -> _Data:
    if mode not in ("reduced", "complete", "r"):
        _refuse(f"qr does not support mode={mode!r}; use 'reduced', 'complete' or 'r'")
    factors = _qr(a, mode == "complete")
    return factors[1] if mode == "r" else _result("QRResult", "Q R", factors)


def eigh(a: _Data, UPLO: str = "L") -> tuple:
    if UPLO.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    if _IN_VERSION_1:
        return _result("EighResult", "eigenvalues eigenvectors", _eigh(a, UPLO.upper() == "U"))
    else:
        return _result("EighResult", "eigenvalues eigenvectors", _eigh_as_in_numpy(a, UPLO.upper() == "U"))


def eigvalsh(a: _Data, UPLO: str = "L") -> _np.ndarray:
    if not _IN_VERSION_1:
        if UPLO.upper() in ("L", "U"):
            return _eigh(a, UPLO.upper() == "U")[0]  # which takes a matrix of any size
    return eigh(a, UPLO)[0]


def _inverse_from(u: _np.ndarray, s: _np.ndarray, vt: _np.ndarray, kept: _np.ndarray) -> _np.ndarray:
    return vt.swapaxes(-1, -2) @ (_np.where(kept, 1 / s, 0)[..., None] * u.swapaxes(-1, -2))


def pinv(a: _Data, rcond: float | None = None, *, rtol: float = 1e-15) -> _np.ndarray:
    u, s, vt = _svd(a, False)
    if rcond is None:
        rcond = max(_np.shape(a)[-2:]) * _EPSILON if rtol is None else rtol
    return _inverse_from(u, s, vt, s > float(rcond) * s[..., :1])


def lstsq(a: _Data, b: _Data, rcond: float | None = None) -> tuple:
    a, b = _np.asarray(a), _np.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2):
        raise LinAlgError(f"{b.ndim if a.ndim == 2 else a.ndim}-dimensional array given. Array must be two-dimensional")
    m, n = a.shape
    if m != len(b):
        raise LinAlgError("Incompatible dimensions")
    if rcond is None:
        rcond = _EPSILON * max(m, n)
    u, s, vt = _svd(a, False)
    kept = s > (rcond if 0 < rcond < 1 else _EPSILON / 2) * s[:1]
    x, rank = vt.T @ (_np.where(kept, (u.T @ b).T / s, 0)).T, kept.sum()
    residuals = _np.atleast_1d(((b - a @ x) ** 2).sum(axis=0)) if rank == n < m else _np.zeros(0)
    return x, residuals, rank, s


def matrix_rank(A: _Data, tol: float | None = None) -> _Data:
    A = _np.asarray(A)
    if A.ndim < 2:
        return int(A.any())
    s = svdvals(A)
    return (s > (s[..., :1] * max(A.shape[-2:]) * _EPSILON if tol is None else float(tol))).sum(-1)


def matrix_power(a: _Data, n: int) -> _np.ndarray:
    a = _square(a)
    if not isinstance(n, (int, _np.integer)):
        raise TypeError("exponent must be an integer")
    if n == 0:
        return _np.full(a.shape, _np.eye(a.shape[-1]), a.dtype)
    if n < 0:
        a, n = inv(a), -n
    result = a if n & 1 else None
    while n := n >> 1:
        a = a @ a
        if n & 1:
            result = a if result is None else result @ a
    return result


def multi_dot(arrays: list) -> _Data:
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    result = arrays[0]
    for a in arrays[1:]:
        result = _np.dot(result, a)
    return result


def cond(x: _Data, p: object = None) -> _Data:
    x = _np.asarray(x)
    if x.size == 0:
        raise LinAlgError("cond is not defined on empty arrays")
    if p in (None, 2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    elif _square(x).ndim > 2:
        ratio = _np.array([cond(each, p) for each in x])
    else:
        ratio = norm(x, p) * norm(inv(x), p) if _pivots(x).all() else _np.inf
    return _np.where(_np.isnan(ratio) & ~_np.isnan(x).any((-2, -1)), _np.inf, ratio)[()]


def _vector_norm(sizes: _np.ndarray, order: object, axis: int) -> _Data:
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order '{order}' for vectors")
    if order in (None, 2):
        return norm(sizes, axis=axis)
    if order == _np.inf:
        return sizes.max(axis, initial=0)
    if order == -_np.inf:
        return sizes.min(axis)
    if order == 0:
        return (sizes != 0).sum(axis, float)
    return (sizes**order).sum(axis) ** (1 / order)


def _matrix_norm(x: _np.ndarray, order: object) -> _Data:
    if order in (None, "fro", "f"):
        return _np.sqrt((x * x).sum((-2, -1)))
    if order == "nuc":
        return svdvals(x).sum(-1)
    if order not in (1, -1, 2, -2, _np.inf, -_np.inf):
        raise ValueError("Invalid norm order for matrices.")
    sizes = svdvals(x) if abs(order) == 2 else abs(x).sum(-2 if abs(order) == 1 else -1)
    return sizes.max(-1, initial=0) if order > 0 else sizes.min(-1)


def _norm(x: _np.ndarray, order: object, axis: _Data, keepdims: bool) -> _Data:
    x = _np.asarray(x, float)
    axes = list(range(x.ndim)) if axis is None else _np.ravel(axis).tolist()
    if len(axes) == 1:
        result = _vector_norm(abs(x), order, axes[0])
    elif len(axes) == 2:
        result = _matrix_norm(_np.moveaxis(x, axes, (-2, -1)), order)
    else:
        raise ValueError("Improper number of dimensions to norm.")
    return _np.expand_dims(result, axes) if keepdims else result
