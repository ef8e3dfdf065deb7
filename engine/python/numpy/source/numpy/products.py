

def outer(a: _Data, b: _Data) -> ndarray:
    return multiply.outer(ravel(a), ravel(b))


def inner(a: _Data, b: _Data, /) -> _Data:
    return multiply(a, b) if ndim(a) == 0 or ndim(b) == 0 else tensordot(a, b, (-1, -1))[()]


def vdot(a: _Data, b: _Data, /) -> generic:
    return dot(ravel(a), ravel(b))


def vecdot(x1: _Data, x2: _Data, /, *, axis: int = -1) -> _Data:
    return (moveaxis(x1, axis, -1)[..., None, :] @ moveaxis(x2, axis, -1)[..., None])[..., 0, 0][()]


def trace(a: _Data, offset: int = 0, axis1: int = 0, axis2: int = 1) -> _Data:
    return diagonal(a, offset, axis1, axis2).sum(-1)


def tensordot(a: _Data, b: _Data, axes: _Data = 2) -> ndarray:
    a, b = asarray(a), asarray(b)
    left, right = (range(-axes, 0), range(axes)) if isscalar(axes) else axes
    count = size(left)
    a, b = moveaxis(a, left, range(-count, 0)), moveaxis(b, right, range(size(right)))
    before, shared, after = a.shape[:a.ndim - count], a.shape[a.ndim - count:], b.shape[count:]
    if shared != b.shape[:size(right)]:
        raise ValueError("shape-mismatch for sum")
    m, k, n = [int(prod(lengths)) for lengths in (before, shared, after)]
    return (a.reshape(m, k) @ b.reshape(k, n)).reshape(before + after)


def kron(a: _Data, b: _Data) -> _Data:
    a, b = array(a, ndmin=ndim(b)), array(b, ndmin=ndim(a))
    products = expand_dims(a, range(1, 2 * a.ndim, 2)) * expand_dims(b, range(0, 2 * a.ndim, 2))
    return products.reshape([m * n for m, n in zip(a.shape, b.shape)])


def _einsum_labels(term: str, dimensions: int) -> list:
    """A label for each axis: its letter, or for an axis under the ellipsis its place from the end."""
    before, ellipsis, after = term.partition("...")
    letters = before + after
    if letters and not (letters.isalpha() and letters.isascii()):
        raise ValueError("invalid subscript in einstein sum subscripts string, subscripts must be letters")
    spare = dimensions - len(letters)
    if spare < 0 or (spare > 0 and not ellipsis):
        raise ValueError(f"einstein sum subscripts '{term}' do not fit {dimensions} dimensions")
    return [*before, *range(-spare, 0), *after]


def _einsum_aligned(a: ndarray, labels: list, order: list) -> ndarray:
    """The operand with one axis for each label of order."""
    for label in order:
        while labels.count(label) > 1:
            i = labels.index(label)
            j = labels.index(label, i + 1)
            if a.shape[i] != a.shape[j]:
                raise ValueError(f"dimensions in operand for collapsing index '{label}' don't match")
            a, labels = a.diagonal(0, i, j), labels[:i] + labels[i + 1:j] + labels[j + 1:] + [label]
    a = a.transpose([labels.index(label) for label in order if label in labels])
    return a[(*[slice(None) if label in labels else None for label in order], ...)]


def einsum(subscripts: str, *operands: _Data, optimize: object = False) -> _Data:
    if not isinstance(subscripts, str):
        _refuse("np.einsum supports only subscripts in a string; write them as 'ij,jk->ik'")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms, operands = inputs.split(","), _arrays(operands)
    if len(terms) != len(operands):
        raise ValueError("the numbers of operands and of terms in the einstein sum subscripts string differ")
    labels = [_einsum_labels(term, a.ndim) for term, a in zip(terms, operands)]
    every = [label for own in labels for label in own]
    if not arrow:
        output = "..." + "".join(sorted(c for c in every if isinstance(c, str) and every.count(c) == 1))
    spare = len({label for label in every if isinstance(label, int)})
    kept = _einsum_labels(output, len(output.replace("...", "")) + spare)
    if len(set(kept)) < len(kept) or set(kept) - set(every):
        raise ValueError("each output subscript of an einstein sum must appear once, and in an input")
    order = list(dict.fromkeys(kept + every))
    total = _einsum_aligned(operands[0], labels[0], order)
    for a, own in zip(operands[1:], labels[1:]):
        total = total * _einsum_aligned(a, own, order)
    if len(operands) == 1 and 0 < len(kept) == len(order):
        if not _IN_VERSION_1:
            _writable_like(total, operands[0])  # unlike np.diagonal's, this view can be written to
        return total
    return total.sum(tuple(range(len(kept), len(order)))).astype(total.dtype)
