import numpy as _np
from numpy.typing import ArrayLike as _Data

_UNSEEDED = "random numbers without a seed cannot be replayed; write np.random.default_rng(0), or take a seed from params"
if not _IN_VERSION_1:
    _USE_CHOLESKY = "write np.random.default_rng(seed).multivariate_normal(mean, cov, method='cholesky')"


def _parameters(size: _Data, *values: _Data) -> tuple:
    """The size of a draw, and its parameters as floats or arrays of floats."""
    values = [float(v) if isinstance(v, (int, float)) else _np.asarray(v, float)[()] for v in values]
    shapes = [v.shape for v in values if isinstance(v, _np.ndarray)]
    if not shapes:
        return size, *map(float, values)
    if size is None:
        return _np.broadcast_shapes(*shapes), *values
    return size, *[_np.broadcast_to(v, size) for v in values]


class _Draws:
    """What Generator and RandomState do alike."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        self._stream.refuse(name)

    def random(self, size: _Data = None) -> _Data:
        return self._stream.uniform(size)

    def standard_normal(self, size: _Data = None) -> _Data:
        return self._stream.normal(size)

    def uniform(self, low: _Data = 0.0, high: _Data = 1.0, size: _Data = None) -> _Data:
        size, low, high = _parameters(size, low, high)
        span = high - low
        if not _np.all(_np.isfinite(span)):
            raise OverflowError("high - low range exceeds valid bounds")
        if isinstance(self, Generator) and _np.any(span < 0):
            raise ValueError("high - low < 0")
        return low + span * self._stream.uniform(size)

    def normal(self, loc: _Data = 0.0, scale: _Data = 1.0, size: _Data = None) -> _Data:
        size, loc, scale = _parameters(size, loc, scale)
        if _np.any(scale < 0):
            raise ValueError("scale < 0")
        return loc + scale * self._stream.normal(size)

    def lognormal(self, mean: _Data = 0.0, sigma: _Data = 1.0, size: _Data = None) -> _Data:
        values = _np.exp(self.normal(mean, sigma, size))
        return values if isinstance(values, _np.ndarray) else float(values)

    if _IN_VERSION_1:
        def multivariate_normal(self, mean: _Data, cov: _Data, size: _Data = None) -> _np.ndarray:
            if _np.ndim(mean) != 1 or _np.shape(cov) != (len(mean), len(mean)):
                raise ValueError("mean must be 1 dimensional, and cov square and of the same length")
            u, s, vt = _np.linalg.svd(cov)
            shape = [] if size is None else _np.ravel(size).tolist()
            factor = (u.T if isinstance(self, Generator) else vt) * _np.sqrt(s)[:, None]
            return self._stream.normal([*shape, len(mean)]) @ factor + mean

    else:
        _last_cov = _last_factor = None

        def multivariate_normal(self, mean: _Data, cov: _Data, size: _Data = None, *, method: str = "svd") -> _np.ndarray:
            cov = _np.array(cov, float)
            if _np.ndim(mean) != 1 or cov.shape != (len(mean), len(mean)):
                raise ValueError("mean must be 1 dimensional, and cov square and of the same length")
            if method == "svd":
                if self._last_cov is None or not _np.array_equal(cov, self._last_cov):
                    self._last_factor, self._last_cov = self._settled_factor(cov), cov
                factor = self._last_factor
            elif method == "cholesky" and isinstance(self, Generator):
                factor = _np.linalg.cholesky(cov).T
            else:
                _refuse(f"multivariate_normal does not support method={method!r} here; {_USE_CHOLESKY}")
            shape = [] if size is None else _np.ravel(size).tolist()
            return self._stream.normal([*shape, len(mean)]) @ factor + mean

        def _factor(self, cov: _np.ndarray) -> _np.ndarray:
            u, s, vt = _np.linalg.svd(cov)
            return (u.T if isinstance(self, Generator) else vt) * _np.sqrt(s)[:, None]

        def _settled_factor(self, cov: _np.ndarray) -> _np.ndarray:
            """Refuses a factor that rounding decides, as it does where correlated variables are alike.

            numpy's samples then differ from one CPU to the next. A nudge each way to the correlated rows shows it.
            """
            correlated = (cov != _np.diag(cov.diagonal())).any(axis=1, keepdims=True)
            if not correlated.any():
                return self._factor(cov)
            if len(cov) > 25:
                _refuse(f"multivariate_normal does not support over 25 correlated variables by default; {_USE_CHOLESKY}")
            factor, deviations = self._factor(cov), _np.sqrt(abs(cov.diagonal()))
            nudge = 1e-12 * cov * correlated * _np.cos(_np.arange(cov.size) ** 2).reshape(cov.shape)
            for nudged in cov + nudge, cov - nudge:
                if (abs(self._factor(nudged) - factor) > 1e-4 * deviations + 1e-7 * deviations.max()).any():
                    _refuse(f"multivariate_normal does not support this cov, whose samples depend on rounding; {_USE_CHOLESKY}")
            return factor

    def _integers(self, low: _Data, high: _Data, size: _Data, endpoint: bool) -> _Data:
        if high is None:
            low, high = 0, low
        if _np.ndim(low) or _np.ndim(high):
            _refuse("bounds in arrays are not supported for random integers; draw them one at a time")
        low, high = int(low), int(high) - (not endpoint)
        if low > high and (size is None or _np.prod(size)):
            raise ValueError("low > high" if endpoint else "low >= high")
        return self._stream.between(low, high, size)

    def shuffle(self, x: _Data) -> None:
        order = list(range(len(x)))
        for i in range(len(x) - 1, 0, -1):
            j = self._stream.swap_with(i)
            order[i], order[j] = order[j], order[i]
        items = x[order] if isinstance(x, _np.ndarray) else [x[i] for i in order]
        for i, item in enumerate(items):
            x[i] = item

    def permutation(self, x: _Data) -> _np.ndarray:
        x = _np.arange(x) if isinstance(x, (int, _np.integer)) else _np.array(x)
        self.shuffle(x)
        return x

    def choice(self, a: _Data, size: _Data = None, replace: bool = True, p: _Data = None) -> _Data:
        a = _np.asarray(a)
        if a.ndim > 1 and not isinstance(self, Generator):
            raise ValueError("a must be 1-dimensional")
        n, count = len(a) if a.ndim else int(a), 1 if size is None else int(_np.prod(size))
        if n <= 0 < count:
            raise ValueError("a cannot be empty unless no samples are taken")
        if p is not None and not replace:
            _refuse("choice does not support p with replace=False; draw one at a time, and set its p to zero")
        if p is not None:
            picks = self._weighted(_np.asarray(p, float), n, size)
        elif replace:
            picks = self._stream.between(0, n - 1, size)
        elif count > n:
            raise ValueError("Cannot take a larger sample than population when replace is False")
        else:
            picks = _np.array(self._distinct(n, count), int)
            picks = picks.item() if size is None else picks.reshape(size)
        return a[picks].copy() if a.ndim else picks

    def _weighted(self, p: _np.ndarray, n: int, size: _Data) -> _Data:
        if p.shape != (n,):
            raise ValueError("a and p must have same size")
        if not (_np.all(p >= 0) and abs(p.sum() - 1) <= 2.0**-26):
            raise ValueError("Probabilities must be non-negative and sum to 1")
        totals = p.cumsum()
        picks = (totals / totals[-1]).searchsorted(self._stream.uniform(size), "right")
        return int(picks) if size is None else picks


class Generator(_Draws):
    def __init__(self, stream: object) -> None:
        self._stream = stream

    def integers(self, low: int, high: int | None = None, size: _Data = None, *, endpoint: bool = False) -> _Data:
        return _np.int64(self._integers(low, high, size, endpoint))

    def _distinct(self, n: int, count: int) -> list:
        """Floyd's algorithm and a shuffle, or for much of a large population the end of a shuffle."""
        if n > 10000 and count > n // 50:
            picks = list(range(n))
        else:
            chosen = {}
            for last in range(n - count, n):
                pick = self._stream.between(0, last, None)
                chosen[last if pick in chosen else pick] = None
            picks = list(chosen)
        for i in range(len(picks) - 1, max(len(picks) - count, 1) - 1, -1):
            j = self._stream.between(0, i, None)
            picks[i], picks[j] = picks[j], picks[i]
        return picks[len(picks) - count:]


def default_rng(seed: _Data = None) -> Generator:
    if seed is None:
        _refuse(_UNSEEDED)
    if isinstance(seed, Generator):
        return seed
    seeds = _np.ravel(seed)
    if seeds.dtype == float:
        raise TypeError(f"SeedSequence expects int or sequence of ints for entropy not {seed}")
    if _np.any(seeds < 0):
        raise ValueError("expected non-negative integer")
    return Generator(_pcg64(seeds + 0))


class RandomState(_Draws):
    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        if seed is None:
            _refuse(_UNSEEDED)
        if _np.ndim(seed):
            _refuse("a sequence as the seed of a RandomState is not supported; write np.random.default_rng(seeds)")
        self._stream = _mt19937(seed)

    def rand(self, *shape: int) -> _Data:
        return self._stream.uniform(shape or None)

    def randn(self, *shape: int) -> _Data:
        return self._stream.normal(shape or None)

    def randint(self, low: int, high: int | None = None, size: _Data = None) -> _Data:
        return self._integers(low, high, size, False)

    def _distinct(self, n: int, count: int) -> _np.ndarray:
        return self.permutation(n)[:count]


_seeded = None


def seed(seed: int | None = None) -> None:
    global _seeded
    _seeded = RandomState(seed)


def _of_global_state(name: str) -> object:
    def draw(*args: object, **kwargs: object) -> _Data:
        if _seeded is None:
            _refuse(_UNSEEDED)
        return getattr(_seeded, name)(*args, **kwargs)

    return draw


random = _of_global_state("random")
random_sample = random
rand = _of_global_state("rand")
randn = _of_global_state("randn")
randint = _of_global_state("randint")
uniform = _of_global_state("uniform")
normal = _of_global_state("normal")
standard_normal = _of_global_state("standard_normal")
lognormal = _of_global_state("lognormal")
multivariate_normal = _of_global_state("multivariate_normal")
choice = _of_global_state("choice")
shuffle = _of_global_state("shuffle")
permutation = _of_global_state("permutation")
