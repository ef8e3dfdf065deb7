import math

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


def near(x):
    return f"{x:.13g}" if isinstance(x, float) else x


values = [0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-320, 710.5, -1e308, 1e15 + 0.5, True, math.inf, -math.inf, math.nan]
for name in """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh
        tan tanh""".split():
    for x in values:
        show(lambda: (name, x, near(getattr(math, name)(x))))
for name in "sqrt fabs degrees radians ulp frexp modf isnan isinf isfinite floor ceil trunc".split():
    for x in values:
        if x != -1e308 or name not in ("floor", "ceil", "trunc"):
            show(lambda: (name, x, getattr(math, name)(x)))
for x in values:
    for y in values:
        for name in "copysign fmod remainder nextafter hypot isclose".split():
            show(lambda: (name, x, y, getattr(math, name)(x, y)))
        for name in "atan2 pow log".split():
            show(lambda: (name, x, y, near(getattr(math, name)(x, y))))
for n in range(1, 200):
    point = [n / 7, n * n / 13, 1 / n]
    print(math.hypot(*point), math.dist(point, (1, 2, 3)), math.fsum(point), math.sumprod(point, point[::-1]))
for n in [-1, 0, 1, 5, 20]:
    show(lambda: math.factorial(n), lambda: math.isqrt(n), lambda: math.perm(n))
    for k in [-1, 0, 2, 7]:
        show(lambda: (math.comb(n, k), math.perm(n, k)), lambda: (math.gcd(n, k), math.lcm(n, k)))


class Rounded:
    def __floor__(self):
        return "floor"

    def __float__(self):
        return 2.5


show(
    lambda: (math.pi, math.tau, math.e, math.hypot(), math.gcd(), math.lcm(), math.lcm(4, 6, -10), math.comb(66, 33)),
    lambda: (math.floor(Rounded()), math.ceil(Rounded()), math.floor(2**62 + 1), math.isqrt(2**62 - 1)),
    lambda: (math.floor(np.float64(-1.5)), math.trunc(np.float64(2.5)), math.sqrt(np.int64(4)), math.ceil(np.int64(3))),
    lambda: math.trunc(Rounded()),
    lambda: math.sqrt("4"),
    lambda: math.floor(None),
    lambda: math.factorial(2.0),
    lambda: (math.ldexp(1.5, 3), math.ldexp(1, -1075), math.ldexp(0.0, 10**9), math.ldexp(math.inf, -(10**9))),
    lambda: math.ldexp(1, 1024),
    lambda: math.ldexp(1, 2.0),
    lambda: (math.isclose(1, 1.05, rel_tol=0.1), math.isclose(0, 1e-9, abs_tol=1e-8), math.isclose(0, 1e-20)),
    lambda: math.isclose(1, 1, abs_tol=-1),
    lambda: (math.fsum([0.1] * 10), math.fsum([1e100, 1, -1e100]), math.fsum([]), math.fsum([math.inf, 1, math.nan])),
    lambda: math.fsum([-0.0]),
    lambda: math.fsum([math.inf, -math.inf]),
    lambda: math.fsum([1e308, 1e308, -1e308]),
    lambda: (math.prod([1, 2, 3]), math.prod([0.5, 3], start=2), math.prod([]), math.sumprod([], [])),
    lambda: (math.sumprod([1, 2], [3, 4]), math.sumprod([1, 0.1, 2], [3, 0.2, 5]), math.sumprod(np.ones(2), [1, 2])),
    lambda: math.sumprod([1], []),
    lambda: math.dist([1], [1, 2]),
    lambda: math.dist(np.array([1.0, 2.0]), np.zeros(2)),
)

for function in math.gamma, math.lgamma:
    for x in [0, -0.0, 1, 2, 3, 5.0, 23, 0.5, 1.25, 2.5, 33.3, 171, 171.5, 171.7, 172, 1e-30, 1e-320, 1e304, 1e308, -1, -0.5,
              -1.5, -20.25, -200.5, -1e300, math.inf, -math.inf, math.nan]:
        try:
            print(x, f"{function(x):.12g}")
        except (ValueError, OverflowError) as error:
            print(x, repr(error))
print([math.gamma(n) for n in range(1, 24)])
for x, y in [(1e300, 1e-300), (-7.5, 1), (6.5, -1), (-4.0, 2), (1.7e308, 1e308), (3, math.inf), (1e-320, 3e-323)]:
    print(math.fmod(x, y), math.remainder(x, y))
