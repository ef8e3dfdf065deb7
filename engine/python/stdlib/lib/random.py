"""Seeded random numbers. Each method draws from the generator as CPython's does, so a seed gives the same stream."""
import bisect as _bisect
import collections as _collections
import itertools as _itertools
import math as _math
import operator as _operator


class Random:
    def __init__(self, x: object = None) -> None:
        self.seed(x)

    def __init_subclass__(cls) -> None:
        _refuse("a class cannot derive from Random here; keep one in an attribute")

    def seed(self, a: object = None, version: int = 2) -> None:
        if version != 2:
            _refuse("only version 2 of seed is supported; leave the version out")
        self._twister = _Twister(a)
        self.gauss_next = None

    def getstate(self) -> tuple:
        return 3, self._twister.state(), self.gauss_next

    def setstate(self, state: tuple) -> None:
        _, words, self.gauss_next = state
        self._twister.restore(words)

    def random(self) -> float:
        return self._twister.random()

    def getrandbits(self, k: int, /) -> int:
        return self._twister.bits(k)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None and step != 1:
            raise TypeError("Missing a non-None stop argument")
        if stop is not None and _operator.index(step) == 0:
            raise ValueError("zero step for randrange()")
        choices = range(start) if stop is None else range(start, stop, step)
        if choices:
            return choices[self._twister.below(len(choices))]
        if stop is None:
            raise ValueError("empty range for randrange()")
        raise ValueError(f"empty range in randrange({start}, {stop}{'' if step == 1 else f', {step}'})")

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: object) -> object:
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._twister.below(len(seq))]

    def shuffle(self, x: list) -> None:
        for last in range(len(x) - 1, 0, -1):
            other = self._twister.below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population: object, k: int, *, counts: object = None) -> list:
        if not isinstance(population, (list, tuple, str, range, _collections.deque)):
            raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
        if counts is not None:
            _refuse("sample does not support counts; repeat the items in the population")
        size = len(population)
        if not 0 <= k <= size:
            raise ValueError("Sample larger than population or is negative")
        # CPython draws again after a repeat where a set of the picks is smaller than a copy of the population.
        if size > 21 + (4 ** _math.ceil(_math.log(3 * k, 4)) if k > 5 else 0):
            picks = {}
            while len(picks) < k:
                picks[self._twister.below(size)] = True
            return [population[i] for i in picks]
        left, drawn = list(population), []
        for _ in range(k):
            i = self._twister.below(len(left))
            left[i], left[-1] = left[-1], left[i]
            drawn.append(left.pop())
        return drawn

    def choices(self, population: object, weights: object = None, *, cum_weights: object = None, k: int = 1) -> list:
        size = len(population)
        if weights is None and cum_weights is None:
            return [population[int(self.random() * size)] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        bounds = cum_weights if weights is None else list(_itertools.accumulate(weights))
        if len(bounds) != size:
            raise ValueError("The number of weights does not match the population")
        total = float(bounds[-1])
        if not 0 < total < _math.inf:
            raise ValueError(f"Total of weights must be {'greater than zero' if total <= 0 else 'finite'}")
        return [population[_bisect.bisect(bounds, self.random() * total, 0, size - 1)] for _ in range(k)]

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self._twister.random()

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        draw = self.random()
        if mode is not None and low == high:
            return low
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if draw > peak:
            return high + (low - high) * _math.sqrt((1.0 - draw) * (1.0 - peak))
        return low + (high - low) * _math.sqrt(draw * peak)

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Box and Muller's method, which makes two at a time."""
        deviate, self.gauss_next = self.gauss_next, None
        if deviate is None:
            angle = self._twister.random() * _math.tau
            radius = _math.sqrt(-2.0 * _math.log(1.0 - self._twister.random()))
            deviate, self.gauss_next = _math.cos(angle) * radius, _math.sin(angle) * radius
        return mu + deviate * sigma

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Kinderman and Monahan's ratio of uniforms."""
        width = 4 * _math.exp(-0.5) / _math.sqrt(2.0)
        while True:
            across, up = self.random() - 0.5, 1.0 - self.random()
            deviate = width * across / up
            if deviate * deviate / 4.0 <= -_math.log(up):
                return mu + deviate * sigma

    def lognormvariate(self, mu: float, sigma: float) -> float:
        return _math.exp(self.normalvariate(mu, sigma))

    def expovariate(self, lambd: float = 1.0) -> float:
        return -_math.log(1.0 - self.random()) / lambd

    def paretovariate(self, alpha: float) -> float:
        return (1.0 - self.random()) ** (-1.0 / alpha)

    def weibullvariate(self, alpha: float, beta: float) -> float:
        return alpha * self.expovariate() ** (1.0 / beta)

    def gammavariate(self, *args: float, **kwargs: float) -> None:
        _refuse("this distribution is not supported; use uniform, gauss, triangular or expovariate")

    betavariate = binomialvariate = vonmisesvariate = randbytes = gammavariate


_shared = Random()
seed = _shared.seed
getstate = _shared.getstate
setstate = _shared.setstate
random = _shared.random
getrandbits = _shared.getrandbits
randrange = _shared.randrange
randint = _shared.randint
choice = _shared.choice
shuffle = _shared.shuffle
sample = _shared.sample
choices = _shared.choices
uniform = _shared.uniform
triangular = _shared.triangular
gauss = _shared.gauss
normalvariate = _shared.normalvariate
lognormvariate = _shared.lognormvariate
expovariate = _shared.expovariate
paretovariate = _shared.paretovariate
weibullvariate = _shared.weibullvariate
