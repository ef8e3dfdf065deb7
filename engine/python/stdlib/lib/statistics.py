"""Statistics. Means and variances are exact until they are rounded at the end, in Go."""
import collections as _collections
import math as _math

LinearRegression = _collections.namedtuple("LinearRegression", "slope intercept")


class StatisticsError(ValueError):
    pass


def _at_least(least: int, data: object, function: str) -> list:
    data = list(data)
    if len(data) < least:
        raise StatisticsError(f"{function} requires at least {'one data point' if least == 1 else 'two data points'}")
    return data


def mean(data: object) -> float:
    data = _at_least(1, data, "mean")
    return _sum_over(data, len(data), False)


def fmean(data: object, weights: object = None) -> float:
    if weights is None:
        data = _at_least(1, data, "fmean")
        return _math.fsum(data) / len(data)
    data, weights = list(data), list(weights)
    if len(data) != len(weights):
        raise StatisticsError("data and weights must be the same length")
    if _math.fsum(weights) == 0:
        raise StatisticsError("sum of weights must be non-zero")
    return _math.sumprod(data, weights) / _math.fsum(weights)


def geometric_mean(data: object) -> float:
    data = list(data)
    if not data or any(x <= 0 for x in data):
        raise StatisticsError("geometric mean requires a non-empty dataset containing positive numbers")
    return _math.exp(fmean([_math.log(x) for x in data]))


def _spread(data: object, centre: float | None, function: str, lost_degrees: int, root: bool) -> float:
    data = _at_least(1 + lost_degrees, data, function)
    if centre is None:
        return _spread_over(data, len(data) - lost_degrees, root)
    return _sum_over([(x - centre) * (x - centre) for x in data], len(data) - lost_degrees, root)


def variance(data: object, xbar: float | None = None) -> float:
    return _spread(data, xbar, "variance", 1, False)


def pvariance(data: object, mu: float | None = None) -> float:
    return _spread(data, mu, "pvariance", 0, False)


def stdev(data: object, xbar: float | None = None) -> float:
    return _spread(data, xbar, "stdev", 1, True)


def pstdev(data: object, mu: float | None = None) -> float:
    return _spread(data, mu, "pstdev", 0, True)


def _middle(data: object) -> list:
    """Returns the middle item, or the middle two."""
    ordered = sorted(data)
    if not ordered:
        raise StatisticsError("no median for empty data")
    return ordered[(len(ordered) - 1) // 2:len(ordered) // 2 + 1]


def median(data: object) -> float:
    middle = _middle(data)
    return middle[0] if len(middle) == 1 else (middle[0] + middle[1]) / 2


def median_low(data: object) -> float:
    return _middle(data)[0]


def median_high(data: object) -> float:
    return _middle(data)[-1]


def multimode(data: object) -> list:
    counts = _collections.Counter(iter(data))
    most = max(counts.values(), default=0)
    return [item for item, count in counts.items() if count == most]


def mode(data: object) -> object:
    for item in multimode(data):
        return item
    raise StatisticsError("no mode for empty data")


def quantiles(data: object, *, n: int = 4, method: str = "exclusive") -> list[float]:
    if n < 1:
        raise StatisticsError("n must be at least 1")
    ordered = sorted(data)
    if len(ordered) < 2:
        raise StatisticsError("must have at least two data points")
    if method not in ("exclusive", "inclusive"):
        raise ValueError(f"Unknown method: {method!r}")
    cuts = []
    for i in range(1, n):
        nths = i * (len(ordered) - 1) if method == "inclusive" else i * (len(ordered) + 1) - n
        below = min(max(nths // n, 0), len(ordered) - 2)
        beyond = nths - below * n
        cuts.append((ordered[below] * (n - beyond) + ordered[below + 1] * beyond) / n)
    return cuts


def _check_paired(x: object, y: object, function: str) -> None:
    if len(x) != len(y):
        raise StatisticsError(f"{function} requires that both inputs have same number of data points")
    _at_least(2, x, function)


def _centred(data: object) -> list[float]:
    centre = fmean(data)
    return [x - centre for x in data]


def covariance(x: object, y: object, /) -> float:
    _check_paired(x, y, "covariance")
    return _math.sumprod(_centred(x), _centred(y)) / (len(x) - 1)


def correlation(x: object, y: object, /, *, method: str = "linear") -> float:
    if method != "linear":
        _refuse("correlation supports only the linear method; rank the data first")
    _check_paired(x, y, "correlation")
    x, y = _centred(x), _centred(y)
    try:
        return _math.sumprod(x, y) / _math.sqrt(_math.sumprod(x, x) * _math.sumprod(y, y))
    except ZeroDivisionError:
        raise StatisticsError("at least one of the inputs is constant") from None


def linear_regression(x: object, y: object, /, *, proportional: bool = False) -> LinearRegression:
    _check_paired(x, y, "linear regression")
    dx, dy = (x, y) if proportional else (_centred(x), _centred(y))
    try:
        slope = (_math.sumprod(dx, dy) + 0.0) / _math.sumprod(dx, dx)
    except ZeroDivisionError:
        raise StatisticsError("x is constant") from None
    return LinearRegression(slope, 0.0 if proportional else fmean(y) - slope * fmean(x))
