"""The formulas of noise and draws, which log-format.md describes."""

from hashlib import sha256
from math import floor, frexp, ldexp, pi, sqrt
from struct import pack, unpack

LN2 = 0.6931471805599453


def log(x: float) -> float:
    m, k = frexp(x)
    if m < 0.75:
        m, k = m + m, k - 1
    s, t = (m - 1) / (m + 1), 0.0
    for n in range(25, 0, -2):
        t = 2 / n + s * s * t
    return k * LN2 + s * t


def exp(x: float) -> float:
    k = floor(x / LN2 + 0.5)
    r, t = x - k * LN2, 1.0
    for n in range(14, 0, -1):
        t = 1 + r * t / n
    return ldexp(t, k)


def normal(u: float, v: float) -> float:  # sqrt(-2 ln u) cos(2 pi v)
    x, t = 2 * pi * (abs(v - 0.5) - 0.25), 1.0
    for n in range(22, 0, -2):
        t = 1 - x * x * t / (n * (n + 1))
    return sqrt(-2 * log(u)) * (x * t)


def randomness(data: bytes) -> tuple[int, float, float]:
    i, j = unpack("<QQ", sha256(data).digest()[:16])
    return i, ((i >> 11) + 1) / 2**53, ((j >> 11) + 1) / 2**53


def noise(std: float, stream: int, seed: int, steps: int, index: int, name: str) -> float:
    _, u, v = randomness(pack("<Bqqq", stream, seed, steps, index) + name.encode())
    return std * normal(u, v)


def draw(kind: str, values: list[float], seed: int, pointer: str) -> float:  # pointer: RFC 6901, as "/friction/plug/0"
    i, u, v = randomness(pack("<Bq", 4, seed) + pointer.encode())
    if kind == "choice":
        return values[i % len(values)]
    a, b = values
    if kind == "normal":
        return a + b * normal(u, v)
    x = a + u * (b - a) if kind == "uniform" else exp(log(a) + u * (log(b) - log(a)))
    return min(max(x, a), b)
