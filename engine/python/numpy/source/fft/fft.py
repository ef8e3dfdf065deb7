import numpy as _np
from numpy.typing import ArrayLike as _Data


def _turned(re: _Data, im: _Data, cos: _Data, sin: _Data) -> tuple:
    return re * cos - im * sin, re * sin + im * cos


def _radix2(re: _np.ndarray, im: _np.ndarray) -> tuple:
    """Transforms the last axis, whose length is a power of two. Each pass joins pairs of shorter transforms."""
    shape = re.shape
    re, im = re[..., None, :], im[..., None, :]
    while half := re.shape[-1] // 2:
        angle = -_np.pi * _np.arange(re.shape[-2])[:, None] / re.shape[-2]
        odd = _turned(re[..., half:], im[..., half:], _np.cos(angle), _np.sin(angle))
        re, im = [_np.concatenate([part[..., :half] + turned, part[..., :half] - turned], -2)
                  for part, turned in zip((re, im), odd)]
    return re.reshape(shape), im.reshape(shape)


def _fitted(a: _np.ndarray, n: int) -> _np.ndarray:
    """The last axis cut to a length, or padded with zeros."""
    result = _np.zeros(a.shape[:-1] + (n,))
    result[..., :a.shape[-1]] = a[..., :n]
    return result


def _transform(a: _np.ndarray) -> tuple:
    """Any length, as Bluestein's convolution with a chirp."""
    n = a.shape[-1]
    if n & (n - 1) == 0:
        return _radix2(a, _np.zeros_like(a))
    size = 1 << (2 * n - 1).bit_length()
    angle = _np.pi * (_np.arange(n) ** 2 % (2 * n)) / n
    cos, sin = _np.cos(angle), _np.sin(angle)
    chirp = _radix2(*[_np.concatenate([_fitted(part, size - n + 1), part[:0:-1]]) for part in (cos, sin)])
    re, im = _turned(*_radix2(_fitted(a * cos, size), _fitted(a * -sin, size)), *chirp)
    im, re = _radix2(im, re)  # with the parts exchanged, it is the inverse
    return _turned(re[..., :n] / size, im[..., :n] / size, cos, -sin)


def _spectrum(a: _Data, n: int | None, axis: int, halved: bool) -> object:
    a = _np.asarray(a, float).swapaxes(axis, -1)
    n = a.shape[-1] if n is None else n
    if n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    if _IN_VERSION_1:
        re, im = _transform(_fitted(a, int(n)))
    else:
        re, im = _fourier(a if n == a.shape[-1] else _fitted(a, int(n)), int(n) // 2 + 1 if halved else int(n))
    im[..., ::n if n % 2 else n // 2] = 0  # exactly, so that these angles are 0 or pi
    return _complex(*[part[..., :n // 2 + 1 if halved else n].swapaxes(axis, -1) for part in (re, im)])


def fft(a: _Data, n: int | None = None, axis: int = -1) -> object:
    return _spectrum(a, n, axis, False)


def rfft(a: _Data, n: int | None = None, axis: int = -1) -> object:
    return _spectrum(a, n, axis, True)


def fftfreq(n: int, d: float = 1.0) -> _np.ndarray:
    return ((_np.arange(n) + n // 2) % n - n // 2) * (1.0 / (n * d))


def rfftfreq(n: int, d: float = 1.0) -> _np.ndarray:
    return _np.arange(n // 2 + 1) * (1.0 / (n * d))
