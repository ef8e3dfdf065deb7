import math
import statistics

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


samples = [
    [], [3], [1, 2, 3], [1, 2, 4, 4], [True, 2.5], [0.1] * 7, [1e9 + 0.1, 1e9 + 0.2, 1e9 + 0.4], [1e-300, 1e150, -1e150],
    [n * n / 7 % 3 for n in range(40)], np.array([0.5, 0.25, 4.0]), range(5), [1, None],
]
for data in samples:
    for name in "mean variance pvariance stdev pstdev".split():
        show(lambda: (name, getattr(statistics, name)(data)))
    if None in list(data):
        continue
    for name in "fmean median median_low median_high mode multimode quantiles".split():
        show(lambda: (name, getattr(statistics, name)(data)))
    other = [n * n for n in range(len(data))]
    show(
        lambda: statistics.quantiles(data, n=10, method="inclusive"), lambda: statistics.quantiles(data, n=10),
        lambda: statistics.variance(data, 2), lambda: statistics.pstdev(data, 0.5), lambda: statistics.fmean(data, other),
        lambda: f"{statistics.geometric_mean(data):.12g}", lambda: statistics.covariance(data, other),
        lambda: statistics.correlation(data, other), lambda: statistics.linear_regression(data, other),
        lambda: statistics.linear_regression(data, other, proportional=True),
    )
show(lambda: statistics.mean([1, math.inf]), lambda: statistics.mean([math.nan, 1]), lambda: statistics.mean(x for x in (1, 2)))
show(lambda: statistics.variance([1, math.inf]), lambda: statistics.covariance([1], [1, 2]))
