

def _axes(axis: _Data, dimensions: int) -> list:
    axes = [_axis(each, dimensions) for each in _sequence(axis)]
    if len(set(axes)) < len(axes):
        raise ValueError("repeated axis")
    return axes


def expand_dims(a: _Data, axis: _Data) -> ndarray:
    a = asarray(a)
    dimensions = a.ndim + size(axis)
    new = _axes(axis, dimensions)
    return a[(*[None if i in new else slice(None) for i in range(dimensions)], ...)]


def squeeze(a: _Data, axis: _Data = None) -> ndarray:
    a = a if isinstance(a, generic) else asarray(a)
    dropped = [i for i, n in enumerate(a.shape) if n == 1] if axis is None else _axes(axis, a.ndim)
    if any([a.shape[i] != 1 for i in dropped]):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return a.reshape([n for i, n in enumerate(a.shape) if i not in dropped])


def moveaxis(a: _Data, source: _Data, destination: _Data) -> ndarray:
    a = asarray(a)
    source, destination = _axes(source, a.ndim), _axes(destination, a.ndim)
    if len(source) != len(destination):
        raise ValueError("`source` and `destination` arguments must have the same number of elements")
    order = [i for i in range(a.ndim) if i not in source]
    for place, axis in sorted(zip(destination, source)):
        order.insert(place, axis)
    return a.transpose(order)


def matrix_transpose(x: _Data, /) -> ndarray:
    if ndim(x) < 2:
        raise ValueError("matrix transpose with ndim < 2 is undefined")
    return swapaxes(x, -1, -2)


def broadcast_arrays(*args: _Data) -> tuple:
    common = broadcast_shapes(*[shape(a) for a in args])
    return tuple(a if a.shape == common else broadcast_to(a, common) for a in _arrays(args))


def flip(m: _Data, axis: _Data = None) -> ndarray:
    m = asarray(m)
    axes = range(m.ndim) if axis is None else _axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if i in axes else 1) for i in range(m.ndim))]


def flipud(m: _Data) -> ndarray:
    return flip(m, 0)


def fliplr(m: _Data) -> ndarray:
    return flip(m, 1)


def rot90(m: _Data, k: int = 1) -> ndarray:
    m = asarray(m)[...]
    for _ in range(k % 4):
        m = fliplr(m).swapaxes(0, 1)
    return m


def roll(a: _Data, shift: _Data, axis: _Data = None) -> ndarray:
    a = asarray(a)
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    moves = [(shift, axis)]
    if not (isinstance(shift, int) and isinstance(axis, int)):
        moves = zip(*map(_sequence, broadcast_arrays(shift, axis)))
    for by, along in moves:
        cut = -int(by) % (a.shape[_axis(along, a.ndim)] or 1)
        a = concatenate((a[_on_axis(a, along, slice(cut, None))], a[_on_axis(a, along, slice(cut))]), along)
    return a


def take(a: _Data, indices: _Data, axis: int | None = None) -> _Data:
    a, axis = _flat_unless(a, axis)
    if isinstance(indices, ndarray) and indices.dtype == float:
        raise TypeError("Cannot cast array data from dtype('float64') to dtype('int64') according to the rule "
                        "'same_kind'")
    return a[_on_axis(a, axis, asarray(indices, int))]


def take_along_axis(arr: ndarray, indices: ndarray, axis: int | None = -1) -> ndarray:
    arr, axis = _flat_unless(arr, axis)
    if arr.ndim != indices.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    index = _each_on_its_axis([arange(n) for n in arr.shape])
    index[axis] = indices
    return arr[tuple(index)]


def unravel_index(indices: _Data, shape: _Data) -> tuple:
    total, rest, places = prod(shape), add(indices, 0), []
    if rest.dtype != int:
        raise TypeError("only int indices permitted")
    for wrong in ravel(rest)[ravel((rest < 0) | (rest >= total))]:
        raise ValueError(f"index {wrong} is out of bounds for array with size {total}")
    for n in reversed(_sequence(shape)):
        places.insert(0, rest % n)
        rest = rest // n
    return tuple(places)


def nonzero(a: _Data) -> tuple:
    a = asarray(a)
    if a.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed. Use np.atleast_1d(scalar).nonzero() instead.")
    return (flatnonzero(a),) if a.ndim == 1 else unravel_index(flatnonzero(a), a.shape)


def argwhere(a: _Data) -> ndarray:
    return transpose(nonzero(atleast_1d(a)))[:, :ndim(a)]


def select(condlist: list, choicelist: list, default: _Data = 0) -> ndarray:
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if len(condlist) == 0:
        raise ValueError("select with an empty condition list is not possible")
    for condition, choice in reversed(list(zip(condlist, choicelist))):
        if asarray(condition).dtype != bool:
            raise TypeError("invalid entry in condlist: should be boolean ndarray")
        default = where(condition, choice, default)
    return default


def lexsort(keys: _Data) -> ndarray:
    keys = _arrays(keys)
    if {key.shape for key in keys} != {(keys[0].size,)}:
        _refuse("np.lexsort supports only keys of one dimension and one length; flatten them")
    order = arange(keys[0].size)
    for key in keys:
        order = order[argsort(key[order], stable=True)]
    return order


def unique(ar: _Data, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False,
           axis: int | None = None) -> ndarray | tuple:
    items, along = _flat_unless(ar, axis)
    rows = moveaxis(items, along, 0).reshape(items.shape[along], prod(delete(items.shape, along)))
    order = lexsort(rows.T[::-1])
    rows = rows[order]
    differs = rows[1:] != rows[:-1]
    if items.ndim == 1:
        differs &= ~isnan(rows[:-1])
    first = concatenate(([True], differs.any(axis=1)))[:len(rows)]
    results = [take(items, order[first], along)]
    if return_index:
        results.append(order[first])
    if return_inverse:
        results.append((first.cumsum() - 1)[argsort(order)].reshape(shape(ar) if axis is None else len(order)))
    if return_counts:
        results.append(diff(append(flatnonzero(first), len(first))))
    return results[0] if len(results) == 1 else tuple(results)


def isin(element: _Data, test_elements: _Data, *, invert: bool = False) -> ndarray:
    known = sort(test_elements, None)
    found = (searchsorted(known, element, "right") > searchsorted(known, element)) & ~isnan(element)
    return asarray(~found if invert else found)


def union1d(ar1: _Data, ar2: _Data) -> ndarray:
    return unique(append(ar1, ar2))


def intersect1d(ar1: _Data, ar2: _Data) -> ndarray:
    every = union1d(ar1, ar2)
    return every[isin(every, ar1) & isin(every, ar2)]


def setdiff1d(ar1: _Data, ar2: _Data) -> ndarray:
    values = unique(ar1)
    return values[~isin(values, ar2)]
