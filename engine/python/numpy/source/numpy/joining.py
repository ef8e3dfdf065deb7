

def _at_least(arrays: tuple, dimensions: int) -> ndarray | tuple:
    results = tuple(array(a, copy=None, ndmin=dimensions) for a in arrays)
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: _Data) -> ndarray | tuple:
    return _at_least(arys, 1)


def atleast_2d(*arys: _Data) -> ndarray | tuple:
    return _at_least(arys, 2)


def vstack(tup: _Data) -> ndarray:
    return concatenate([array(a, copy=None, ndmin=2) for a in _arrays(tup)])


def column_stack(tup: _Data) -> ndarray:
    return concatenate([a.reshape(-1, 1) if a.ndim < 2 else a for a in _arrays(tup)], 1)


def dstack(tup: _Data) -> ndarray:
    return concatenate([atleast_2d(a)[:, :, None] if a.ndim < 3 else a for a in _arrays(tup)], 2)


def stack(arrays: _Data, axis: int = 0) -> ndarray:
    arrays = _arrays(arrays)
    if not arrays:
        raise ValueError("need at least one array to stack")
    if len({a.shape for a in arrays}) > 1:
        raise ValueError("all input arrays must have the same shape")
    return array(arrays) if axis == 0 else moveaxis(array(arrays), 0, axis).copy()


def _block_depths(nest: object) -> tuple:
    """How deep the lists go, and the most dimensions of any array in them."""
    if isinstance(nest, tuple):
        raise TypeError("Only lists can be used to arrange blocks, and np.block does not convert a tuple to an array.")
    if not isinstance(nest, list):
        return 0, ndim(nest)
    if not nest:
        raise ValueError("List at arrays cannot be empty")
    depths, dimensions = zip(*[_block_depths(part) for part in nest])
    if len(set(depths)) > 1:
        raise ValueError("List depths are mismatched.")
    return depths[0] + 1, int(max(dimensions))


def block(arrays: list) -> ndarray:
    depth, dimensions = _block_depths(arrays)
    ndmin = depth if depth > dimensions else dimensions

    def join(nest: object, level: int) -> ndarray:
        if level == 0:
            return array(nest, ndmin=ndmin)
        return concatenate([join(part, level - 1) for part in nest], -level)

    return join(arrays, depth)


def append(arr: _Data, values: _Data, axis: int | None = None) -> ndarray:
    return concatenate((arr, values), axis)


def delete(arr: _Data, obj: object, axis: int | None = None) -> ndarray:
    arr, axis = _flat_unless(arr, axis)
    keep = ones(arr.shape[axis], bool)
    keep[list(obj) if isinstance(obj, tuple) else obj] = False
    return arr[_on_axis(arr, axis, keep)]


def insert(arr: _Data, obj: object, values: _Data, axis: int | None = None) -> ndarray:
    arr, axis = _flat_unless(arr, axis)
    n = arr.shape[axis]
    places = arange(*obj.indices(n)) if isinstance(obj, slice) else array(obj)
    if places.dtype == bool:
        places = flatnonzero(places)
    if any(abs(places) > n):
        raise IndexError(f"index {obj} is out of bounds for axis {axis} with size {n}")
    values = array(values, arr.dtype, ndmin=arr.ndim)
    if places.ndim == 0:
        values = moveaxis(values, 0, axis)
    if places.size == 1:
        places = repeat(places, values.shape[axis])
    places = where(places < 0, places + n, places).astype(int if places.size == 0 else places.dtype)
    places[argsort(places, stable=True)] += arange(len(places))
    result = zeros(arr.shape[:axis] + (n + len(places),) + arr.shape[axis + 1:], arr.dtype)
    result[_on_axis(arr, axis, places)] = values
    result[_on_axis(arr, axis, delete(arange(n + len(places)), places))] = arr
    return result


def array_split(ary: _Data, indices_or_sections: _Data, axis: int = 0) -> list:
    ary = asarray(ary)
    n = ary.shape[axis]
    if isinstance(indices_or_sections, _NUMBERS):
        sections = int(indices_or_sections)
        if sections <= 0:
            raise ValueError("number sections must be larger than 0.")
        indices_or_sections = [i * (n // sections) + minimum(i, n % sections) for i in range(1, sections)]
    parts, start = [], 0
    for stop in [*indices_or_sections, n]:
        parts.append(ary[start:stop] if axis == 0 else ary[_on_axis(ary, axis, slice(start, stop))])
        start = stop
    return parts


def split(ary: _Data, indices_or_sections: _Data, axis: int = 0) -> list:
    if isinstance(indices_or_sections, _NUMBERS) and shape(ary)[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def hsplit(ary: _Data, indices_or_sections: _Data) -> list:
    return split(ary, indices_or_sections, 1 if ndim(ary) > 1 else 0)


def vsplit(ary: _Data, indices_or_sections: _Data) -> list:
    if ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return split(ary, indices_or_sections)


def tile(A: _Data, reps: _Data) -> ndarray:
    reps = _sequence(reps)
    a = array(A, ndmin=len(reps))
    for axis, count in enumerate(reps, a.ndim - len(reps)):
        before, after = a.shape[:axis], a.shape[axis:]
        a = full((*before, count, *after), expand_dims(a, axis)).reshape(*before, count * after[0], *after[1:])
    return a


def repeat(a: _Data, repeats: _Data, axis: int | None = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    if isinstance(repeats, ndarray) and repeats.dtype == float:
        raise TypeError("Cannot cast array data from dtype('float64') to dtype('int64') according to the rule 'safe'")
    counts = broadcast_to(asarray(repeats, int), a.shape[axis])
    if any(counts < 0):
        raise ValueError("repeats may not contain negative values.")
    return take(a, searchsorted(counts.cumsum(), arange(counts.sum()), "right"), axis)


def resize(a: _Data, new_shape: _Data) -> ndarray:
    a, result = ravel(a), zeros(new_shape, asarray(a).dtype)
    return a[arange(result.size) % a.size].reshape(result.shape) if a.size else result


def _padded_positions(n: int, before: int, after: int, mode: str) -> ndarray:
    at = arange(-before, n + after)
    if mode == "wrap":
        return at % n
    if mode == "edge" or n == 1:
        return clip(at, 0, n - 1)
    if mode == "reflect":
        return n - 1 - abs(at % (2 * n - 2) - (n - 1))
    return minimum(at % (2 * n), 2 * n - 1 - at % (2 * n))


def pad(array: _Data, pad_width: _Data, mode: str = "constant", *, constant_values: _Data = None) -> ndarray:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        _refuse(f"np.pad does not support mode={mode!r}; use 'constant', 'edge', 'wrap', 'reflect' or 'symmetric'")
    if mode != "constant" and constant_values is not None:
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {{'constant_values'}}")
    if asarray(pad_width).dtype != int:
        raise TypeError("`pad_width` must be of integral type.")
    if any(less(pad_width, 0)):
        raise ValueError("index can't contain negative values")
    a = copy(array)
    fills = broadcast_to(0 if constant_values is None else constant_values, (a.ndim, 2))
    for axis, widths in enumerate(broadcast_to(pad_width, (a.ndim, 2)).tolist()):
        if mode == "constant":
            before, after = [full(a.shape[:axis] + (width,) + a.shape[axis + 1:], fill, a.dtype)
                             for width, fill in zip(widths, fills[axis])]
            a = concatenate((before, a, after), axis)
        elif a.shape[axis] == 0 and any(widths):
            raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant' or 'empty'")
        else:
            a = take(a, _padded_positions(a.shape[axis], *widths, mode), axis)
    return a
