import copy
import math
from collections import deque, namedtuple
from enum import IntEnum

import numpy as np
from numpy import linalg as la

nan, inf = np.nan, np.inf
CASES = []


def fixtures():
    v = np.array([1.5, -2.0, 3.25])
    n = np.array([3, -1, 4, 1, -5, 9])
    b = np.array([True, False, True])
    M = np.array([[2.0, -1.0, 0.5], [0.25, 3.0, 1.0], [-1.5, 0.75, 4.0]])
    R = np.arange(12).reshape(3, 4)
    T = np.arange(24.0).reshape(2, 3, 4)
    odd = np.array([0.0, -0.0, 1.0, -2.5, 0.5, nan, inf, -inf])
    gaps = np.array([[1.0, nan, 3.0], [nan, nan, nan], [2.0, 5.0, -1.0]])
    return v, n, b, M, R, T, odd, gaps, np.zeros(0)


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def describe(x):
    if isinstance(x, np.ndarray):
        return f"{x.dtype}{x.shape}{x.tolist()}"
    if isinstance(x, (tuple, list)):
        return f"{type(x).__name__}({', '.join(describe(item) for item in x)})"
    return repr(x).replace("int32", "int64")  # lstsq gives its rank as an int32


def run(sim, i):
    try:
        print(describe(CASES[i](*fixtures())))
    except Exception as error:
        kinds = la.LinAlgError, np.exceptions.AxisError, IndexError, TypeError, ValueError, Exception
        print("raises", next(kind.__name__ for kind in kinds if isinstance(error, kind)))


def message(action):
    try:
        action()
    except Exception as error:
        return str(error)


def counting(*shape):
    return np.arange(math.prod(shape)).reshape(shape)


def mirrored(a):
    return np.asarray(np.flip(a))


def spaced(a):
    return np.stack([a, a], -1)[..., 0]
