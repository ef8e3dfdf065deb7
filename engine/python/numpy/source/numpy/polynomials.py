

def polyval(p: _Data, x: _Data) -> _Data:
    if type(x) is not float64:
        x = asarray(x)[()]
    if _IN_VERSION_1:
        y = 0 if len(p) else zeros_like(x)
    else:
        y = 0 if len(p) and x.dtype.kind != "b" else zeros_like(x)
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
    return convolve(*map(_trimmed, atleast_1d(a1, a2)))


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


def roots(p: _Data) -> object:
    from numpy.linalg import eigvals
    p = atleast_1d(p)
    if p.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    used = flatnonzero(p)
    if len(used) < 2:
        return zeros(len(p) - 1 - used[0] if len(used) else 0)
    if not _IN_VERSION_1:
        p = p.astype(float)  # so that 0 becomes -0.0 below, which can decide the order
    companion = eye(used[-1] - used[0], k=-1)
    companion[0] = -p[used[0] + 1:used[-1] + 1] / p[used[0]]
    found, at_zero = eigvals(companion), zeros(len(p) - 1 - used[-1])
    re, im = append(found.real, at_zero), append(found.imag, at_zero)
    return _complex(re, im) if im.any() else re


class poly1d:
    """A polynomial that can be called, differentiated and integrated."""

    def __init__(self, c_or_r: _Data) -> None:
        c = atleast_1d(c_or_r.coeffs if isinstance(c_or_r, poly1d) else c_or_r)
        if c.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        self.coeffs = self.coef = self.coefficients = self.c = _trimmed(c)
        self.order = self.o = len(self.c) - 1

    def __call__(self, val: _Data) -> _Data:
        return polyval(self.c, val)

    def deriv(self, m: int = 1) -> object:
        return poly1d(polyder(self.c, m))

    def integ(self, m: int = 1) -> object:
        return poly1d(polyint(self.c, m))

    @property
    def roots(self) -> object:
        return roots(self.c)

    r = roots

    def _lacking(self, *operands: object) -> None:
        _refuse("np.poly1d supports only calling, deriv, integ and roots; work on its coeffs")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __pow__ = _lacking
    __neg__ = __pos__ = __eq__ = __ne__ = __len__ = __iter__ = __getitem__ = __setitem__ = __repr__ = _lacking


def _trimmed(p: ndarray) -> ndarray:
    return p[argmax(p != 0):] if p.any() else zeros(1, p.dtype)
