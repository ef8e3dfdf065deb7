"""Heaps in lists. Items are compared in CPython's order, so a heap's list is the same item for item."""


def _need_list(heap: list, function: str) -> None:
    if not isinstance(heap, list):
        raise TypeError(f"{function}() argument must be list, not {type(heap).__name__}")


def _raise_item(heap: list, at: int, top: int) -> None:
    while at > top and heap[at] < heap[parent := (at - 1) // 2]:
        heap[at], heap[parent] = heap[parent], heap[at]
        at = parent


def _settle(heap: list, top: int) -> None:
    """Sinks an item to a leaf along the smaller children, and then raises it to its place."""
    at = top
    while (child := 2 * at + 1) < len(heap):
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[at], heap[child] = heap[child], heap[at]
        at = child
    _raise_item(heap, at, top)


def heapify(heap: list, /) -> None:
    _need_list(heap, "heapify")
    for top in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, top)


def heappush(heap: list, item: object, /) -> None:
    _need_list(heap, "heappush")
    heap.append(item)
    _raise_item(heap, len(heap) - 1, 0)


def heapreplace(heap: list, item: object, /) -> object:
    _need_list(heap, "heapreplace")
    if not heap:
        raise IndexError("index out of range")
    least, heap[0] = heap[0], item
    _settle(heap, 0)
    return least


def heappop(heap: list, /) -> object:
    _need_list(heap, "heappop")
    if not heap:
        raise IndexError("index out of range")
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


def heappushpop(heap: list, item: object, /) -> object:
    _need_list(heap, "heappushpop")
    return heapreplace(heap, item) if heap and heap[0] < item else item


if not _IN_VERSION_1:  # the same in Go, at another cost
    heapify, heappush, heappop, heapreplace, heappushpop = _heapify, _heappush, _heappop, _heapreplace, _heappushpop


def _first_in_order(n: int, iterable: object, key: object, reverse: bool) -> list:
    if n <= 0:
        return []
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    if any(isinstance(k, float) and k != k for k in keys):
        _refuse("ranking nan is not supported; filter with math.isnan")
    return [items[i] for i in sorted(range(len(items)), key=lambda i: keys[i], reverse=reverse)[:n]]


def nsmallest(n: int, iterable: object, key: object = None) -> list:
    return _first_in_order(n, iterable, key, False)


def nlargest(n: int, iterable: object, key: object = None) -> list:
    return _first_in_order(n, iterable, key, True)


def merge(*iterables: object, key: object = None, reverse: bool = False) -> object:
    heads = [[item, source] for source in map(iter, iterables) for item in _first(source)]
    choose = max if reverse else min
    while heads:
        i = choose(range(len(heads)), key=lambda i: heads[i][0] if key is None else key(heads[i][0]))
        item, source = heads[i]
        yield item
        heads[i:i + 1] = [[following, source] for following in _first(source)]


def _first(source: object) -> list:
    for item in source:
        return [item]
    return []
