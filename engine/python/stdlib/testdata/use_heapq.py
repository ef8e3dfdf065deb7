import heapq


class Tasks(list):
    pass


class Meddler:
    def __lt__(self, other):
        meddled.pop()
        return True


tasks = Tasks((n * 37 % 11, (n % 3, n / 2), str(n)) for n in range(40))
heapq.heapify(tasks)
print(tasks, [heapq.heappop(tasks) for _ in range(40)], tasks)

meddled = [Meddler() for _ in range(7)]
for call in (lambda: heapq.heappop(meddled), lambda: heapq.heappush([(1, {})], (1, {1: 2})), lambda: heapq.heapreplace([], 1)):
    try:
        call()
    except (RuntimeError, TypeError, IndexError) as error:
        print(repr(error), len(meddled))
