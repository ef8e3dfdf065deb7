"""Generators, exceptions and context managers."""


def fails(action):
    try:
        action()
    except BaseException as error:
        print(repr(error), str(error), repr(error.__cause__), repr(error.__context__))
    else:
        raise AssertionError("did not fail")


def phases(n):
    yield "start"
    for i in range(n):
        if i % 2:
            yield i
            continue
        elif i == 4:
            break
        j = 0
        while j < i:
            j += 1
            yield i, j
        else:
            yield "inner else"
    else:
        yield "outer else"
    match n:
        case 2:
            yield "two"
            yield "again"
    return n


def delegating():
    got = yield from phases(2)
    yield got
    yield from [1, 2]
    yield (yield from phases(0))


print(list(phases(9)), list(delegating()))


def averager():
    total = count = 0
    while (sample := (yield total / count if count else None)) is not None:
        total += sample
        count += 1
    return total


mean = averager()
fails(lambda: mean.send(1))
print(next(mean), mean.send(2), mean.send(4))
fails(lambda: mean.send(None))
fails(lambda: next(mean))

log = []


def note(value):
    log.append(value)
    return value


class Holder:
    total = 0


def nested(holder):
    print(note("a"), (yield note(1)), note("b"), (yield note(2)), [note("c"), (yield (yield 3))])
    holder.total += yield 4
    if not (yield 5) and (yield 6):
        yield "both"
    pair = (yield 7) if note([]) else (yield 8), f"{(yield 9)}!"
    log.append((yield from phases(0)) + 1)
    return pair, holder.total


holder = Holder()
driver = nested(holder)
seen = [next(driver)]
try:
    for reply in ("x", "y", "z", "w", 5, 0, 1, None, "p", "q", None, None):
        if seen[-1] == 4:
            holder.total = 100
        seen.append(driver.send(reply))
except StopIteration as stop:
    print(seen, stop.value, log)


def guarded():
    try:
        try:
            yield 1
            yield 2
        except KeyError as error:
            yield repr(error)
            raise
        else:
            yield "else"
        finally:
            log.append("inner")
    finally:
        log.append("outer")


log.clear()
print(list(guarded()), log)
g = guarded()
next(g)
print(g.throw(KeyError("k")))
fails(lambda: next(g))
g = (lambda: (yield from guarded()))()
next(g)
g.close()
g.close()
print(log, list(g))
fails(lambda: guarded().throw(ValueError))


def stubborn():
    try:
        yield 1
    except GeneratorExit:
        yield 2


def leaky():
    yield next(iter(()))


def reentrant():
    yield next(running)


def yields_in_finally():
    try:
        return "result"
    finally:
        yield "cleanup"


g, running = stubborn(), reentrant()
next(g)
fails(g.close)
fails(lambda: list(leaky()))
fails(lambda: next(running))
g = yields_in_finally()
print(next(g))
fails(lambda: next(g))

source, factor = [1, 2], 1
lazy = (x * factor for x in source)
source, factor = None, 10
assert list(lazy) == [10, 20] and list(lazy) == []
fails(lambda: (x for x in 1))
assert [f() for f in list(lambda: (i, j) for i in range(2) if i for j in "ab")] == [(1, "b"), (1, "b")]


class Jam(RuntimeError):
    def __init__(self, depth, *, reason="stuck"):
        super().__init__(f"{reason} at {depth}")
        self.depth = depth


def throw(exception, **cause):
    if cause:
        raise exception from cause["cause"]
    raise exception


def chained():
    try:
        {}["key"]
    except LookupError:
        throw(Jam(2, reason="bent"))


def bare():
    raise


def assertion(*message):
    if message:
        assert 0, message[0]
    assert []


def not_a_class():
    try:
        1 / 0
    except 3:
        pass


for action in (chained, bare, assertion, not_a_class, lambda: assertion("why"), lambda: throw(Jam(1), cause=KeyError(1)),
               lambda: throw(ValueError), lambda: throw(ValueError(1, "b")), lambda: throw(3), lambda: throw(Jam),
               lambda: throw(SystemExit(2)), lambda: throw(KeyError("a"), cause=None), lambda: throw(TimeoutError("t"))):
    fails(action)


def flow(mode):
    steps = []
    for i in range(2):
        try:
            if mode == "break":
                break
            if mode == "continue":
                continue
            if mode == "return":
                return steps
            if mode != "none":
                raise Jam(i)
        except (KeyError, Jam) as error:
            steps.append(error.depth)
            if mode == "swallow":
                raise
        else:
            steps.append("else")
        finally:
            steps.append("finally")
            if mode == "swallow":
                return "swallowed"
    return steps


print([flow(mode) for mode in ("break", "continue", "return", "none", "raise", "swallow")])


def unbinds():
    try:
        raise ValueError
    except ValueError as error:
        pass
    return error


fails(unbinds)


class Phase:
    def __init__(self, name, swallow=False):
        self.name, self.swallow = name, swallow

    def __enter__(self):
        log.append("enter " + self.name)
        return self.name, 1

    def __exit__(self, kind, error, traceback):
        log.append((self.name, kind, error, traceback is None))
        return self.swallow


def managed():
    with Phase("a", True) as (name, _), Phase("b"):
        raise Jam(name)
    for _ in range(2):
        with Phase("loop"):
            break
    with Phase("generator"):
        yield 1
        return


def unmanaged():
    with 1:
        pass


log.clear()
print(list(managed()), log)
fails(unmanaged)

log.clear()
assert any(note(x) > 1 for row in ([0, 1], [2, 3], [4]) for x in row) and log == [0, 1, 2]
assert all(x for x in ()) and not all(note(x) for x in (1, 0, 1)) and sum(0.1 for _ in range(10)) == 1.0
assert sum(sum(y for y in range(x)) for x in range(4)) == 4 and sum(x for x in ()) == 0
fails(lambda: sum(next(iter(())) for _ in "a"))
fails(lambda: sum(x for x in "a"))
print(max(x % 3 for x in range(9)), min(x for x in (1.0, 1, 2)), next(x for x in "ab"), next((x for x in ()), None),
      list(x for x in "ab"), tuple(note(x) for x in range(2)), max((x for x in ()), default=0), next(x for x in [None]))
fails(lambda: max(x for x in ()))
fails(lambda: next(x for x in ()))
fails(lambda: next((next(iter(())) for _ in "a"), None))


def two_of(items):
    first, second = (note(x) for x in items)
    return second, first


def own_max(max):
    return max(x for x in "ab")


log.clear()
print(two_of("ab"), own_max(lambda items: type(items).__name__))
fails(lambda: two_of("c"))
fails(lambda: two_of("defg"))
print(log)


def summing():
    yield sum(x for x in (yield "numbers"))


g = summing()
assert next(g) == "numbers" and g.send([1, 2]) == 3


def leave_early(how):
    for _ in guarded():
        log.append(how)
        if how == "break":
            break
        if how == "return":
            return log.append("returning")
        raise Jam(0)
    log.append("after")


def keep(generator):
    global kept
    kept = generator
    return generator


log.clear()
leave_early("break")
leave_early("return")
fails(lambda: leave_early("raise"))
for _ in keep(guarded()):
    break
print(log, list(kept), log)


def failing():
    yield 1
    raise Jam(1)


def relay(inner):
    yield from inner


inner = failing()
outer = relay(inner)
fails(lambda: list(outer))
assert next(inner, "ended") == next(outer, "ended") == "ended"
fails(lambda: list(relay(leaky())))
