

def count_nonzero(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return asarray(a, bool).sum(axis, keepdims=keepdims)


def ptp(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    a = asarray(a)
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


def var(a: _Data, axis: _Data = None, *, ddof: float = 0, keepdims: bool = False) -> _Data:
    a = asarray(a)
    count = a.size if axis is None else prod([a.shape[i] for i in _axes(axis, a.ndim)])
    return square(a - a.mean(axis, keepdims=True)).sum(axis, keepdims=keepdims) / maximum(count - ddof, 0)


def std(a: _Data, axis: _Data = None, *, ddof: float = 0, keepdims: bool = False) -> _Data:
    return sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


def average(a: _Data, axis: int | None = None, weights: _Data = None, *, keepdims: bool = False) -> _Data:
    a = asarray(a)
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights = asarray(weights, float)
    if weights.shape != a.shape:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        if not _IN_VERSION_1:
            if isinstance(axis, (tuple, list)):
                _refuse("np.average over several axes supports only weights of the array's shape; use np.broadcast_to")
        if weights.shape != (size(a, axis),):
            raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
        weights = array(weights, ndmin=a.ndim).swapaxes(axis, -1)
    total = weights.sum(axis, keepdims=keepdims)
    if any(total == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return (a * weights).sum(axis, keepdims=keepdims) / total


def _of_sorted(statistic: object, a: _Data, axis: _Data, keepdims: bool, skip_nan: bool) -> _Data:
    """Applies a statistic of data that is sorted along its first axis. It may put axes of its own in front."""
    a = asarray(a)
    if skip_nan and a.size == 0:
        _refuse("this statistic of an empty array is not supported; check its size first")
    axes = list(range(a.ndim)) if axis is None else _axes(axis, a.ndim)
    rest = tuple(n for i, n in enumerate(a.shape) if i not in axes)
    runs = sort(a if axis is None else moveaxis(a, axes, range(len(axes))).reshape((-1,) + rest),
                None if axis is None else 0)
    if len(runs) and not isnan(runs[-1]).any():
        result = statistic(runs)
    elif len(runs) and not skip_nan:
        result = where(isnan(runs[-1]), nan, statistic(runs))
    else:
        def of_numbers(run: ndarray) -> _Data:
            numbers = run[~isnan(run)]
            return statistic(numbers if len(numbers) else array([nan]))

        result = apply_along_axis(of_numbers, 0, runs)
    if keepdims:
        own = result.shape[:result.ndim - len(rest)]
        result = result.reshape(own + tuple(1 if i in axes else n for i, n in enumerate(a.shape)))
    return result if isinstance(result, generic) else result[()]


def _middle(runs: ndarray) -> _Data:
    return runs[(len(runs) - 1) // 2:len(runs) // 2 + 1].mean(axis=0)


def median(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _of_sorted(_middle, a, axis, keepdims, False)


def nanmedian(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _of_sorted(_middle, a, axis, keepdims, True)


def _quantiles(q: _Data, whole: int, method: str) -> object:
    """The statistic of the quantiles q, which are out of 1 or of 100."""
    q = asarray(q if whole == 1 else divide(q, whole))
    if not all((q >= 0) & (q <= 1)):
        raise ValueError(f"{'Quantiles' if whole == 1 else 'Percentiles'} must be in the range [0, {whole}]")
    roundings = {"lower": floor, "higher": ceil, "nearest": round}
    if method != "linear" and method not in roundings:
        _refuse(f"the method {method!r} is not supported; use 'linear', 'lower', 'higher' or 'nearest'")

    def statistic(runs: ndarray) -> _Data:
        place = (len(runs) - 1) * q
        if method != "linear" or q.dtype == int:
            return runs[roundings.get(method, floor)(place).astype(int)]
        below = floor(place).astype(int)
        low, high = runs[below], runs[minimum(below + 1, len(runs) - 1)]
        share = reshape(place - below, q.shape + (1,) * (runs.ndim - 1))
        return where(share >= 0.5, high - (high - low) * (1 - share), low + (high - low) * share)

    return statistic


def quantile(a: _Data, q: _Data, axis: _Data = None, *, method: str = "linear", keepdims: bool = False) -> _Data:
    return _of_sorted(_quantiles(q, 1, method), _not_empty(a), axis, keepdims, False)


def percentile(a: _Data, q: _Data, axis: _Data = None, *, method: str = "linear", keepdims: bool = False) -> _Data:
    return _of_sorted(_quantiles(q, 100, method), _not_empty(a), axis, keepdims, False)


def nanquantile(a: _Data, q: _Data, axis: _Data = None, *, method: str = "linear", keepdims: bool = False) -> _Data:
    return _of_sorted(_quantiles(q, 1, method), a, axis, keepdims, True)


def nanpercentile(a: _Data, q: _Data, axis: _Data = None, *, method: str = "linear", keepdims: bool = False) -> _Data:
    return _of_sorted(_quantiles(q, 100, method), a, axis, keepdims, True)


def _not_empty(a: _Data) -> ndarray:
    a = asarray(a)
    if a.size == 0:
        raise IndexError("index -1 is out of bounds for axis 0 with size 0")
    return a


def _nan_as(a: _Data, substitute: float) -> ndarray:
    a = asarray(a)
    return where(isnan(a), substitute, a) if a.dtype == float else a


def nansum(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _nan_as(a, 0).sum(axis, keepdims=keepdims)


def nanprod(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _nan_as(a, 1).prod(axis, keepdims=keepdims)


def nancumsum(a: _Data, axis: int | None = None) -> ndarray:
    return _nan_as(a, 0).cumsum(axis)


def nanmean(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return nansum(a, axis, keepdims=keepdims) / sum(~isnan(a), axis, keepdims=keepdims)


def nanvar(a: _Data, axis: _Data = None, *, ddof: float = 0, keepdims: bool = False) -> _Data:
    squares = where(isnan(a), 0, square(subtract(a, nanmean(a, axis, keepdims=True))))
    freedom = sum(~isnan(a), axis, keepdims=keepdims) - ddof
    return squares.sum(axis, keepdims=keepdims) / where(freedom > 0, freedom, nan)


def nanstd(a: _Data, axis: _Data = None, *, ddof: float = 0, keepdims: bool = False) -> _Data:
    return sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


def _nan_extreme(extreme: object, worst: float, a: _Data, axis: _Data, keepdims: bool) -> _Data:
    best, missing = extreme(_nan_as(a, worst), axis, keepdims=keepdims), all(isnan(a), axis, keepdims=keepdims)
    return where(missing, nan, best)[()] if any(missing) else best


def nanmax(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _nan_extreme(max, -inf, a, axis, keepdims)


def nanmin(a: _Data, axis: _Data = None, *, keepdims: bool = False) -> _Data:
    return _nan_extreme(min, inf, a, axis, keepdims)


def _nan_position(position: object, worst: float, a: _Data, axis: int | None) -> _Data:
    if size(a) and any(all(isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return position(_nan_as(a, worst), axis)


def nanargmax(a: _Data, axis: int | None = None) -> _Data:
    return _nan_position(argmax, -inf, a, axis)


def nanargmin(a: _Data, axis: int | None = None) -> _Data:
    return _nan_position(argmin, inf, a, axis)


def cov(m: _Data, y: _Data = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> ndarray:
    data = array(m, float, ndmin=2)
    if data.ndim > 2:
        raise ValueError("m has more than 2 dimensions")
    if not rowvar and ndim(m) != 1:
        data = data.T
    if y is not None:
        y = array(y, float, ndmin=2)
        data = concatenate((data, y if rowvar or len(y) == 1 else y.T))
    if ddof is None:
        ddof = 0 if bias else 1
    data -= data.mean(axis=1, keepdims=True)
    return squeeze(data @ data.T * divide(1, maximum(data.shape[1] - ddof, 0)))


def corrcoef(x: _Data, y: _Data = None, rowvar: bool = True) -> _Data:
    c = cov(x, y, rowvar)
    if c.ndim == 0:
        return c / c
    deviations = sqrt(diag(c))
    return clip(c / deviations[:, None] / deviations, -1, 1)


def _pivots(a: ndarray, kth: _Data, axis: int) -> list[int]:
    for k in _sequence(kth):
        if not isinstance(k, int):
            raise TypeError("Partition index must be integer")
        if a.size and not -a.shape[axis] <= k < a.shape[axis]:
            raise ValueError(f"kth(={k}) out of bounds ({a.shape[axis]})")
    return [k % a.shape[axis] for k in _sequence(kth) if a.size]


def argpartition(a: _Data, kth: _Data, axis: int | None = -1) -> ndarray:
    """numpy leaves the order on each side of kth undefined, and it varies with the CPU. Here it is sorted."""
    a, axis = _flat_unless(a, axis)
    ordered = sort(a, axis)
    for k in _pivots(a, kth, axis):
        if any(sum(ordered == take(ordered, [k], axis), axis) > 1):
            _refuse('which equal values numpy puts before kth depends on the CPU; write np.argsort(a, kind="stable")')
    return argsort(a, axis, stable=True)


def partition(a: _Data, kth: _Data, axis: int | None = -1) -> ndarray:
    a, axis = _flat_unless(a, axis)
    _pivots(a, kth, axis)
    return sort(a, axis)
