

def isclose(a: _Data, b: _Data, rtol: _Data = 1e-05, atol: _Data = 1e-08, equal_nan: bool = False) -> _Data:
    b = multiply(b, 1.0)
    close = (abs(subtract(a, b)) <= atol + rtol * abs(b)) & isfinite(b) | equal(a, b)
    return close | isnan(a) & isnan(b) if equal_nan else close


def allclose(a: _Data, b: _Data, rtol: _Data = 1e-05, atol: _Data = 1e-08, equal_nan: bool = False) -> bool:
    return all(isclose(a, b, rtol, atol, equal_nan)).item()


def array_equal(a1: _Data, a2: _Data, equal_nan: bool = False) -> bool:
    if a1 is None or a2 is None:
        return a1 is a2
    return shape(a1) == shape(a2) and all(equal(a1, a2) | isnan(a1) & isnan(a2) & equal_nan).item()


def isposinf(x: _Data) -> _Data:
    return equal(x, inf)


def isneginf(x: _Data) -> _Data:
    return equal(x, -inf)


def nan_to_num(x: _Data, copy: bool = True, nan: float = 0.0, posinf: float | None = None,
               neginf: float | None = None) -> _Data:
    x = array(x) if copy else asarray(x)
    if x.dtype == float:
        if not _IN_VERSION_1:
            if ndim(nan) or posinf is not None and ndim(posinf) or neginf is not None and ndim(neginf):
                _refuse("np.nan_to_num does not support arrays as replacements; use np.where")
        missing, high, low = isnan(x), isposinf(x), isneginf(x)
        x[missing] = nan
        x[high] = finfo.max if posinf is None else posinf
        x[low] = finfo.min if neginf is None else neginf
    return x if x.ndim else x[()]


def divmod(x1: _Data, x2: _Data, /) -> tuple:
    return floor_divide(x1, x2), remainder(x1, x2)


def sinc(x: _Data) -> _Data:
    angle = multiply(pi, x)
    angle = where(angle, angle, finfo.eps)
    return sin(angle) / angle


def diff(a: _Data, n: int = 1, axis: int = -1, prepend: _Data = None, append: _Data = None) -> ndarray:
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    a = asarray(a)
    if a.ndim == 0:
        raise ValueError("diff requires input that is at least one dimensional")
    axis = _axis(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = a.shape[:axis] + (1,) + a.shape[axis + 1:]
        parts = [part for part in (prepend, a, append) if part is not None]
        a = concatenate([part if ndim(part) else full(edge, part) for part in parts], axis)
    later, earlier = _on_axis(a, axis, slice(1, None)), _on_axis(a, axis, slice(-1))
    for _ in range(n):
        a = a[later] != a[earlier] if a.dtype == bool else a[later] - a[earlier]
    return a


def _slopes(f: ndarray, spacing: ndarray, edge_order: int) -> ndarray:
    """The gradient along the last axis."""
    if f.shape[-1] < edge_order + 1:
        raise ValueError("Shape of array too small to calculate a numerical gradient, at least (edge_order + 1) "
                         "elements are required.")
    if spacing.shape not in ((), f.shape[-1:]):
        raise ValueError("distances must be scalars, or 1d and as long as the corresponding dimension")
    steps = diff(spacing) if spacing.ndim else full(f.shape[-1] - 1, spacing)
    slopes = zeros(f.shape)
    if all(steps == steps[0]):
        slopes[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2 * steps[0])
    else:
        p, q = steps[:-1], steps[1:]
        slopes[..., 1:-1] = (-q / (p * (p + q)) * f[..., :-2] + (q - p) / (p * q) * f[..., 1:-1]
                             + p / (q * (p + q)) * f[..., 2:])
    for end, inward in ((0, 1), (-1, -1)):
        near, p = f[..., end + inward], inward * steps[end]
        if edge_order == 1:
            slopes[..., end] = (near - f[..., end]) / p
        else:
            q = inward * steps[end + inward]
            slopes[..., end] = (-(2 * p + q) / (p * (p + q)) * f[..., end] + (p + q) / (p * q) * near
                                - p / (q * (p + q)) * f[..., end + 2 * inward])
    return slopes


def gradient(f: _Data, *varargs: _Data, axis: _Data = None, edge_order: int = 1) -> ndarray | tuple:
    f = asarray(f, float)
    axes = range(f.ndim) if axis is None else _axes(axis, f.ndim)
    spacings = [asarray(spacing, float) for spacing in varargs or (1.0,)]
    if len(spacings) == 1 and spacings[0].ndim == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    results = [_slopes(f.swapaxes(i, -1), spacing, edge_order).swapaxes(i, -1) for i, spacing in zip(axes, spacings)]
    return results[0] if len(results) == 1 else tuple(results)


def trapezoid(y: _Data, x: _Data = None, dx: float = 1.0, axis: int = -1) -> _Data:
    y = asarray(y)
    if x is not None and ndim(x) == 1:
        dx = diff(x).reshape((-1,) + (1,) * (y.ndim - 1 - _axis(axis, y.ndim)))
    elif x is not None:
        dx = diff(x, axis=axis)
    return (dx * (y[_on_axis(y, axis, slice(1, None))] + y[_on_axis(y, axis, slice(-1))]) / 2.0).sum(axis)


def unwrap(p: _Data, discont: float | None = None, axis: int = -1, *, period: float = 2 * pi) -> ndarray:
    p = asarray(p)
    steps = diff(p, axis=axis)
    kind = add(steps, period).dtype
    half = period // 2 if kind == int else period / 2
    wrapped = mod(steps + half, period) - half
    if kind == float or period % 2 == 0:
        wrapped[(wrapped == -half) & (steps > 0)] = half
    corrections = where(abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    result = array(p, kind)
    result[_on_axis(p, axis, slice(1, None))] += corrections.cumsum(axis)
    return result


def _convolution(a: _Data, v: _Data, mode: str, late: bool) -> ndarray:
    """Late moves the 'same' window one on, where it cannot be centred."""
    a, v = atleast_1d(a, v)
    if a.ndim > 1 or v.ndim > 1:
        raise ValueError("object too deep for desired array")
    short, long = sorted((len(a), len(v)))
    if short == 0:
        raise ValueError("a cannot be empty" if len(a) == 0 else "v cannot be empty")
    start = (short - 1 + late) // 2
    windows = {"full": slice(None), "same": slice(start, start + long), "valid": slice(short - 1, long)}
    if not _IN_VERSION_1:
        if isinstance(mode, (int, integer)):
            _refuse("a number as the mode is not supported; write 'valid', 'same' or 'full'")
    if mode not in windows:
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full' (got {mode!r})")
    return _convolve(a, v)[windows[mode]]


def convolve(a: _Data, v: _Data, mode: str = "full") -> ndarray:
    return _convolution(a, v, mode, False)


def correlate(a: _Data, v: _Data, mode: str = "valid") -> ndarray:
    return _convolution(a, flip(v), mode, size(a) < size(v))


def _cosine_window(M: int, weights: tuple) -> ndarray:
    if M <= 1:
        return ones(1 if M == 1 else 0)
    return sum([w * cos(k * pi * arange(1 - M, M, 2) / (M - 1)) for k, w in enumerate(weights)], 0)


def hanning(M: int) -> ndarray:
    return _cosine_window(M, (0.5, 0.5))


def hamming(M: int) -> ndarray:
    return _cosine_window(M, (0.54, 0.46))


def blackman(M: int) -> ndarray:
    return _cosine_window(M, (0.42, 0.5, 0.08))
