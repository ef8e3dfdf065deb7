

def polyval(p: _Data, x: _Data) -> _Data:
    if type(x) is not float64:
        x = asarray(x)[()]
    y = 0 if len(p) else zeros_like(x)
    for coefficient in asarray(p):
        y = y * x + coefficient
    return y


def polyadd(a1: _Data, a2: _Data) -> ndarray:
    a1, a2 = atleast_1d(a1, a2)
    n = maximum(len(a1), len(a2))
    return pad(a1, (n - len(a1), 0)) + pad(a2, (n - len(a2), 0))


def polysub(a1: _Data, a2: _Data) -> ndarray:
    return polyadd(a1, subtract(0, a2))


def polymul(a1: _Data, a2: _Data) -> ndarray:
    a1, a2 = [p[argmax(p != 0):] if p.any() else zeros(1, p.dtype) for p in atleast_1d(a1, a2)]
    return convolve(a1, a2)


def polyder(p: _Data, m: int = 1) -> ndarray:
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    p = asarray(p)
    for _ in range(int(m)):
        p = p[:-1] * arange(len(p) - 1, 0, -1)
    return p


def polyint(p: _Data, m: int = 1) -> ndarray:
    if m < 0:
        raise ValueError("Order of integral must be positive (see polyder)")
    p = asarray(p)
    for _ in range(int(m)):
        p = append(p / arange(len(p), 0, -1), 0.0)
    return p


def polyfit(x: _Data, y: _Data, deg: int, rcond: float | None = None, *, w: _Data = None) -> ndarray:
    from numpy.linalg import lstsq
    x, y = asarray(x, float), asarray(y, float)
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or x.size == 0:
        raise TypeError("expected 1D vector for x" if x.ndim != 1 else "expected non-empty vector for x")
    if y.ndim not in (1, 2):
        raise TypeError("expected 1D or 2D array for y")
    if len(x) != len(y):
        raise TypeError("expected x and y to have same length")
    powers = vander(x, int(deg) + 1)
    if w is not None:
        if shape(w) != x.shape:
            raise TypeError("expected w and y to have the same length")
        powers, y = (powers.T * w).T, (y.T * w).T
    scale = sqrt((powers * powers).sum(axis=0))
    return (lstsq(powers / scale, y, len(x) * finfo.eps if rcond is None else rcond)[0].T / scale).T
