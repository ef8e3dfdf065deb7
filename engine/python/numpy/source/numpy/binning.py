

def bincount(x: _Data, /, weights: _Data = None, minlength: int = 0) -> ndarray:
    x = asarray(x, None if len(x) else int)
    if x.dtype == float:
        raise TypeError("Cannot cast array data from dtype('float64') to dtype('int64') according to the rule 'safe'")
    if x.ndim != 1:
        raise ValueError("object too deep for desired array")
    if any(x < 0):
        raise ValueError("'list' argument must have no negative elements")
    length = maximum(max(x + 1, initial=0), minlength)
    if weights is None:
        return diff(searchsorted(sort(x), arange(length + 1)))
    if shape(weights) != x.shape:
        raise ValueError("The weights and list don't have the same length.")
    totals = zeros(length)
    for place, weight in zip(x + 0, weights):
        totals[place] += weight
    return totals


def digitize(x: _Data, bins: _Data, right: bool = False) -> _Data:
    side, steps = "left" if right else "right", diff(bins)
    if all(steps >= 0):
        return searchsorted(bins, x, side)
    if all(steps <= 0):
        return len(bins) - searchsorted(flip(bins), x, side)
    raise ValueError("bins must be monotonically increasing or decreasing")


def _even_edges(a: ndarray, bins: int, limits: tuple | None) -> ndarray:
    if bins < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if limits is None:
        limits = (a.min(), a.max()) if a.size else (0, 1)
    low, high = limits
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not all(isfinite(limits)):
        raise ValueError(f"range of [{low}, {high}] is not finite")
    margin = 0.5 if low == high else 0
    return linspace(low - margin, high + margin, bins + 1)


def histogram(a: _Data, bins: _Data = 10, range: tuple | None = None, density: bool | None = None,
              weights: _Data = None) -> tuple:
    if isinstance(bins, str):
        _refuse(f"np.histogram does not support bins={bins!r}; give a number of bins, or their edges")
    if weights is not None and shape(weights) != shape(a):
        raise ValueError("weights should have the same shape as a.")
    a = ravel(a)
    edges = asarray(bins) if ndim(bins) else _even_edges(a, bins, range)
    if any(diff(edges) < 0):
        raise ValueError("`bins` must increase monotonically, when an array")
    inside = (edges[0] <= a) & (a <= edges[-1])
    places = searchsorted(edges[1:-1], a[inside], "right")
    if weights is None:
        counts = bincount(places, minlength=len(edges) - 1)
    else:
        weights = ravel(weights)
        counts = bincount(places, weights[inside], len(edges) - 1).astype(weights.dtype)
    return counts / diff(edges) / counts.sum() if density else counts, edges
