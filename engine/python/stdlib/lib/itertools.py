"""Iterators. As in CPython, each checks its arguments and takes hold of its iterables when it is called."""
import operator as _operator

_END = object()


def count(start: float = 0, step: float = 1) -> object:
    if isinstance(start, (str, list, tuple)) or start is None or step is None:
        raise TypeError("a number is required")

    def numbers(n: float) -> object:
        while True:
            yield n
            n = n + step

    return numbers(int(start) if isinstance(start, int) and type(step) is int and step == 1 else start)


def cycle(iterable: object, /) -> object:
    def items(source: object) -> object:
        seen = []
        for item in source:
            seen.append(item)
            yield item
        while seen:
            for item in seen:
                yield item

    return items(iter(iterable))


def repeat(object: object, times: int = _END) -> object:
    return (object for _ in (count() if times is _END else range(times)))


def accumulate(iterable: object, func: object = None, *, initial: object = None) -> object:
    def totals(source: object, combine: object) -> object:
        total = next(source, _END) if initial is None else initial
        if total is not _END:
            yield total
            for item in source:
                total = combine(total, item)
                yield total

    return totals(iter(iterable), _operator.add if func is None else func)


class chain:
    def __new__(cls, *iterables: object) -> object:
        return cls.from_iterable(iterables)

    @staticmethod
    def from_iterable(iterables: object, /) -> object:
        return (item for iterable in iterables for item in iterable)


def compress(data: object, selectors: object) -> object:
    return (item for item, selected in zip(data, selectors) if selected)


def filterfalse(function: object, iterable: object, /) -> object:
    return (item for item in iterable if not (item if function is None else function(item)))


def starmap(function: object, iterable: object, /) -> object:
    return (function(*args) for args in iterable)


def takewhile(predicate: object, iterable: object, /) -> object:
    def leading(source: object) -> object:
        for item in source:
            if not predicate(item):
                return
            yield item

    return leading(iter(iterable))


def dropwhile(predicate: object, iterable: object, /) -> object:
    def rest(source: object) -> object:
        dropping = True
        for item in source:
            dropping = dropping and predicate(item)
            if not dropping:
                yield item

    return rest(iter(iterable))


def _slice_bound(bound: object, least: int, complaint: str) -> int | None:
    try:
        if bound is None or _operator.index(bound) >= least:
            return bound
    except TypeError:
        pass
    raise ValueError(complaint)


def islice(iterable: object, *bounds: int | None) -> object:
    limits = "for islice() must be None or an integer: 0 <= x <= sys.maxsize."
    bounds = slice(*bounds)
    stop = _slice_bound(bounds.stop, 0, f"Stop argument {limits}")
    start = _slice_bound(bounds.start, 0, f"Indices {limits}") or 0
    step = _slice_bound(bounds.step, 1, "Step for islice() must be a positive integer or None.") or 1
    indices = count() if stop is None else range(max(start, stop))
    return (item for i, item in zip(indices, iterable) if i >= start and (i - start) % step == 0)


def pairwise(iterable: object, /) -> object:
    def pairs(source: object) -> object:
        before = next(source, _END)
        for item in source:
            yield before, item
            before = item

    return pairs(iter(iterable))


def batched(iterable: object, n: int) -> object:
    if _operator.index(n) < 1:
        raise ValueError("n must be at least one")
    source = iter(iterable)
    return takewhile(len, (tuple(islice(source, n)) for _ in count()))


def zip_longest(*iterables: object, fillvalue: object = None) -> object:
    def rows(sources: list) -> object:
        while True:
            row = [next(source, _END) for source in sources]
            if all(item is _END for item in row):
                return
            sources = [iter(()) if item is _END else source for item, source in zip(row, sources)]
            yield tuple([fillvalue if item is _END else item for item in row])

    return rows([iter(iterable) for iterable in iterables])


def tee(iterable: object, n: int = 2, /) -> tuple:
    if n < 0:
        raise ValueError("n must be >= 0")
    source = iter(iterable)

    def branch(link: list) -> object:
        """A link is empty until some branch has read its item, and then holds that and the next link."""
        while True:
            if not link:
                link += [next(source, _END), []]
            item, link = link
            if item is _END:
                return
            yield item

    first = []
    return tuple(branch(first) for _ in range(n))


class groupby:
    def __init__(self, iterable: object, key: object = None) -> None:
        self._source, self._key_of = iter(iterable), key
        self._item = self._key = self._group_key = _END  # the item is _END once a group has given it out
        self._groups = 0

    def __iter__(self) -> object:
        return self

    def __next__(self) -> tuple:
        self._groups += 1
        while self._item is _END or self._in_group():
            if not self._advance():
                raise StopIteration
        self._group_key = self._key
        return self._key, self._group(self._groups)

    def _in_group(self) -> bool:
        return self._group_key is not _END and (self._group_key is self._key or self._group_key == self._key)

    def _advance(self) -> bool:
        self._item = next(self._source, _END)
        if self._item is not _END:
            self._key = self._item if self._key_of is None else self._key_of(self._item)
        return self._item is not _END

    def _group(self, number: int) -> object:
        while self._groups == number and (self._item is not _END or self._advance()) and self._in_group():
            item, self._item = self._item, _END
            yield item


def product(*iterables: object, repeat: int = 1) -> object:
    if repeat < 0:
        raise ValueError("repeat argument cannot be negative")
    pools = [tuple(iterable) for iterable in iterables] * repeat

    def rows(depth: int, head: tuple) -> object:
        if depth == len(pools):
            yield head
            return
        for item in pools[depth]:
            yield from rows(depth + 1, (*head, item))

    return rows(0, ()) if all(pools) else iter(())


def _selections(pool: tuple, r: int, remaining: object) -> object:
    """Returns the ways to pick r items, where remaining(pool, i) is what may follow the item at i."""
    if _operator.index(r) < 0:
        raise ValueError("r must be non-negative")

    def rows(pool: tuple, head: tuple) -> object:
        if len(head) == r:
            yield head
            return
        for i, item in enumerate(pool):
            rest = remaining(pool, i)
            if len(rest) < r - len(head) - 1 and remaining is not _from_here:
                return
            yield from rows(rest, (*head, item))

    return rows(pool, ())


def _from_here(pool: tuple, i: int) -> tuple:
    return pool[i:]


def permutations(iterable: object, r: int | None = None) -> object:
    pool = tuple(iterable)
    return _selections(pool, len(pool) if r is None else r, lambda pool, i: pool[:i] + pool[i + 1:])


def combinations(iterable: object, r: int) -> object:
    return _selections(tuple(iterable), r, lambda pool, i: pool[i + 1:])


def combinations_with_replacement(iterable: object, r: int) -> object:
    return _selections(tuple(iterable), r, _from_here)
