# The files of this folder make one module, in the order of their names.
# The functions written in Go are its globals, so here abs, all, any, bool, max, min, round and sum are numpy's.
from numpy.typing import ArrayLike as _Data

_NUMBERS = (int, float, generic)


def _sequence(value: _Data) -> list:
    """One number or several, as a list of Python's numbers."""
    return ravel(value).tolist()


def _on_axis(a: ndarray, axis: int, index: object) -> tuple:
    """The subscript that applies an index to one axis."""
    return (slice(None),) * _axis(axis, a.ndim) + (index,)


def _flat_unless(a: _Data, axis: int | None) -> tuple:
    """The array and a valid axis, where an axis of None means the flattened array."""
    a = asarray(a)
    return (a.ravel(), 0) if axis is None else (a, _axis(axis, a.ndim))


def shape(a: _Data) -> tuple:
    return asarray(a).shape


def ndim(a: _Data) -> int:
    return asarray(a).ndim


def size(a: _Data, axis: int | None = None) -> int:
    a = asarray(a)
    if not _IN_VERSION_1:
        if isinstance(axis, (tuple, list)):
            _refuse("np.size does not support several axes; multiply the lengths in a.shape")
    return a.size if axis is None else a.shape[_axis(axis, a.ndim)]


def real(val: _Data) -> _Data:
    if _is_complex(val):
        return val.real
    return val if isscalar(val) and not isinstance(val, str) else asarray(val)


def imag(val: _Data) -> _Data:
    if _is_complex(val) or type(val) in (int, float):
        return val.imag
    return zeros_like(val)[()]


def angle(z: _Data, deg: bool = False) -> _Data:
    radians = arctan2(imag(z), real(z))
    return radians * (180 / pi) if deg else radians


def isscalar(element: object) -> bool:
    return isinstance(element, generic) or type(element) in (int, float, str, type(True))


def issubdtype(arg1: object, arg2: object) -> bool:
    return issubclass(_scalar_type(arg1), _scalar_type(arg2))


def _scalar_type(kind: object) -> type:
    return kind if isinstance(kind, type) and issubclass(kind, generic) else dtype(kind).type


class finfo:
    eps, max, min = float64(2.0**-52), float64(1.7976931348623157e308), float64(-1.7976931348623157e308)
    tiny = smallest_normal = float64(2.0**-1022)
    resolution, precision, bits = float64(1e-15), 15, 64

    def __init__(self, kind: object) -> None:
        if dtype(kind) != float64:
            raise ValueError(f"data type {dtype(kind)!r} not compatible with finfo")


class iinfo:
    max, min, bits = 9223372036854775807, -9223372036854775807 - 1, 64

    def __init__(self, kind: object) -> None:
        if dtype(kind) != int64:
            raise ValueError(f"Invalid integer data type {dtype(kind).kind!r}.")


class errstate:
    """A program sees no warnings, so there is nothing to switch."""

    def __init__(self, *, all: str = "warn", divide: str = "warn", over: str = "warn", under: str = "warn",
                 invalid: str = "warn") -> None:
        if {all, divide, over, under, invalid} - {"ignore", "warn"}:
            _refuse("np.errstate supports only 'ignore' and 'warn'; test results with np.isfinite")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class printoptions:
    def __init__(self, *arguments: object, **options: object) -> None:
        self._arguments, self._options = arguments, options

    def __enter__(self) -> None:
        self._saved = _print_options()
        set_printoptions(*self._arguments, **self._options)

    def __exit__(self, *exception: object) -> None:
        set_printoptions(*self._saved)


class _Flat:
    """An array's flat attribute."""

    def __init__(self, base: ndarray) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> object:
        return self

    def __next__(self) -> generic:
        if self.index == self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: object) -> _Data:
        if isinstance(key, int) and -self.base.size <= key < self.base.size:
            return self.base.dtype.type(self.base.item(key))
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: object, values: _Data) -> None:
        elements = self.base.flatten()
        elements[key] = resize(values, shape(elements[key]))
        self.base[...] = elements.reshape(self.base.shape)


def copyto(dst: ndarray, src: _Data) -> None:
    if asarray(src).dtype > dst.dtype:
        raise TypeError(f"Cannot cast array data from {asarray(src).dtype!r} to {dst.dtype!r} according to the rule "
                        "'same_kind'")
    dst[...] = src


def ascontiguousarray(a: _Data, dtype: object = None) -> ndarray:
    a = atleast_1d(asarray(a, dtype))
    return a if _is_packed(a) else a.copy()


def fromiter(iter: object, dtype: object, count: int = -1) -> ndarray:
    items = list(iter) if count < 0 else [item for _, item in zip(range(count), iter)]
    if len(items) < count:
        raise ValueError(f"iterator too short: Expected {count} but iterator had only {len(items)} items.")
    return array(items, dtype)


def ndindex(*lengths: int) -> object:
    from itertools import product
    return product(*[range(n) for n in _sequence(lengths)])


def ndenumerate(arr: _Data) -> object:
    arr = asarray(arr)
    return zip(ndindex(arr.shape), arr.flat)


def apply_along_axis(func1d: object, axis: int, arr: _Data, *args: object, **kwargs: object) -> ndarray:
    axis = _axis(axis, ndim(arr))
    rows = moveaxis(arr, axis, -1)
    if 0 in rows.shape[:-1]:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    parts = [array(func1d(rows[at], *args, **kwargs)) for at in ndindex(rows.shape[:-1])]
    first = parts[0]
    joined = array(parts, first.dtype).reshape(rows.shape[:-1] + first.shape)
    return moveaxis(joined, range(-first.ndim, 0), range(axis, axis + first.ndim))


def vectorize(pyfunc: object, otypes: list | None = None) -> object:
    def each(*args: _Data) -> ndarray:
        args = broadcast_arrays(*args)
        rows = list(zip(*[_sequence(arg) for arg in args]))
        if not rows and not otypes:
            raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
        # numpy makes one more call to learn the type, with its own scalars.
        kind = otypes[0] if otypes else asarray(pyfunc(*[arg.flat[0] for arg in args])).dtype
        results = [pyfunc(*row) for row in rows]
        if results and not isscalar(results[0]):
            _refuse("np.vectorize supports only functions that return one number; write a comprehension")
        return array(results, kind).reshape(args[0].shape)

    return each


if not _IN_VERSION_1:
    _vectorized = vectorize

    def vectorize(pyfunc: object = None, otypes: list | None = None) -> object:
        """With no function, it is a decorator."""
        return (lambda decorated: _vectorized(decorated, otypes)) if pyfunc is None else _vectorized(pyfunc, otypes)
