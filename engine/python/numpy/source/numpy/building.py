

def linspace(start: _Data, stop: _Data, num: int = 50, endpoint: bool = True, retstep: bool = False,
             dtype: object = None, axis: int = 0) -> ndarray:
    if len(range(num)) != num:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    start, stop = asarray(start, float), asarray(stop, float)
    span, parts = stop - start, num - 1 if endpoint else num
    counts = arange(num, dtype=float).reshape((num,) + (1,) * span.ndim)
    step = span / parts if parts > 0 else nan
    if parts <= 0:
        values = counts * span + start
    elif any(step == 0):
        values = counts / parts * span + start
    else:
        values = counts * step + start
    if endpoint and num > 1:
        values[-1] = stop
    if axis != 0:
        values = moveaxis(values, 0, axis)
    if dtype is not None:
        values = (floor(values) if issubdtype(dtype, integer) else values).astype(dtype)
    return (values, step) if retstep else values


def logspace(start: _Data, stop: _Data, num: int = 50, endpoint: bool = True, base: float = 10.0) -> ndarray:
    return power(float(base), linspace(start, stop, num, endpoint))


def geomspace(start: _Data, stop: _Data, num: int = 50, endpoint: bool = True) -> ndarray:
    if any(equal(start, 0)) or any(equal(stop, 0)):
        raise ValueError("Geometric sequence cannot include zero")
    side = sign(start)
    values = side * logspace(log10(start / side), log10(stop / side), num, endpoint)
    values[:1] = start
    if endpoint and num > 1:
        values[-1] = stop
    return values


def diag(v: _Data, k: int = 0) -> ndarray:
    v = asarray(v)
    if v.ndim == 2:
        return v.diagonal(k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    n = len(v) + (k if k >= 0 else -k)
    cells = zeros(n * n, v.dtype)
    cells[k if k >= 0 else -k * n::n + 1][:len(v)] = v
    return cells.reshape(n, n)


def diag_indices(n: int, ndim: int = 2) -> tuple:
    return (arange(n),) * ndim


def fill_diagonal(a: ndarray, val: _Data) -> None:
    if a.ndim < 2:
        raise ValueError("array must be at least 2-d")
    if a.ndim > 2 and len(set(a.shape)) > 1:
        raise ValueError("All dimensions of input must be of equal length")
    n = min(a.shape)
    a[diag_indices(n, a.ndim)] = resize(val, n)


def tri(N: int, M: int | None = None, k: int = 0, dtype: object = float) -> ndarray:
    if any([isinstance(count, float) for count in (N, M, k)]):
        _refuse("a triangle's sizes and diagonal must be ints; convert them with int()")
    return greater_equal.outer(arange(N), arange(N if M is None else M) - k).astype(dtype)


def tril(m: _Data, k: int = 0) -> ndarray:
    return where(tri(*shape(m)[-2:], k=k, dtype=bool), m, False)


def triu(m: _Data, k: int = 0) -> ndarray:
    return where(tri(*shape(m)[-2:], k=k - 1, dtype=bool), False, m)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple:
    return nonzero(tri(n, m, k))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple:
    return nonzero(1 - tri(n, m, k - 1))


def vander(x: _Data, N: int | None = None, increasing: bool = False) -> ndarray:
    x = asarray(x) + 0
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    factors = ones((len(x), len(x) if N is None else N), x.dtype)
    factors[:, 1:] = x[:, None]
    powers = factors.cumprod(axis=1)
    return powers if increasing else powers[:, ::-1].copy()


def _each_on_its_axis(vectors: list) -> list:
    return [reshape(v, [-1 if i == axis else 1 for i in range(len(vectors))]) for axis, v in enumerate(vectors)]


def meshgrid(*xi: _Data, sparse: bool = False, indexing: str = "xy") -> tuple:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    grids = _each_on_its_axis(xi)
    if indexing == "xy" and len(grids) > 1:
        grids = [grid.swapaxes(0, 1) for grid in grids]
    return tuple(grid.copy() for grid in (grids if sparse else broadcast_arrays(*grids)))


def indices(dimensions: tuple, dtype: object = int) -> ndarray:
    return array(meshgrid(*[arange(n) for n in dimensions], indexing="ij"), dtype)


def ix_(*args: _Data) -> tuple:
    vectors = [asarray(arg) for arg in args]
    if any([v.ndim != 1 for v in vectors]):
        raise ValueError("Cross index must be 1 dimensional")
    return tuple(_each_on_its_axis([flatnonzero(v) if v.dtype == bool or v.size == 0 else v for v in vectors]))


class _Joiner:
    """np.r_ and np.c_."""

    def __init__(self, join: object) -> None:
        self._join = join

    def __getitem__(self, key: object) -> ndarray:
        parts = []
        for part in key if isinstance(key, tuple) else (key,):
            if isinstance(part, str):
                _refuse("a string in np.r_ or np.c_ is not supported; use np.concatenate or np.stack")
            if isinstance(part, slice):
                part = arange(0 if part.start is None else part.start, part.stop, part.step)
            parts.append(array(part, copy=None, ndmin=1))
        return self._join(parts)


class _Subscripts:
    def __getitem__(self, key: object) -> object:
        return key


r_ = _Joiner(concatenate)
c_ = _Joiner(lambda parts: concatenate([part[:, None] if part.ndim == 1 else part for part in parts], -1))
s_ = _Subscripts()
