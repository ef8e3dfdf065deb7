import bisect
import heapq


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


table = [1, 2, 2, 2.0, 5, 8]
for x in (0, 2, 3, 9):
    print(bisect.bisect(table, x), bisect.bisect_left(table, x), bisect.bisect_right(table, x, 2, 4))
    print(bisect.bisect_left(table, x, key=lambda item: item / 2))
    bisect.insort(table, float(x))
    bisect.insort_left(table, x, key=abs)
print(table)
heap = [n * 37 % 11 * (1.0 if n % 2 else 1) for n in range(23)]
print(heapq.nsmallest(4, heap), heapq.nlargest(4, heap), heapq.nlargest(1, heap, key=lambda x: x % 5), heapq.nsmallest(0, heap))
heapq.heapify(heap)
for n in range(12):
    heapq.heappush(heap, n * 5 % 7)
    print(heapq.heappop(heap), heapq.heapreplace(heap, n), heapq.heappushpop(heap, 9 - n), heap)
print(list(heapq.merge([1, 3, 5], [], [1.0, 2, 9])), list(heapq.merge("ca", "Cb", key=str.lower, reverse=True)))
show(lambda: heapq.heappop([]), lambda: heapq.heappop(()), lambda: bisect.bisect([], 1, -1), lambda: heapq.heappushpop([], 1))
