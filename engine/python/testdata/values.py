"""Every operator on every pair of a range of values, and the builtins on them: answers and messages are compared."""
INF = float("inf")
NUMBERS = [0, 1, -1, 2, 7, -7, True, False, 0.0, -0.0, 0.5, -2.5, 3.0, 1e15, INF, -INF, 2 ** 53 + 1, 2.0 ** 53]
OTHERS = [None, "", "aa", [], [1, 2], (), (1, 2), {}, {1: 2}, set(), {1, 2}, frozenset({2}), range(3)]


def show(action, *args):
    try:
        print(args, repr(action(*args)))
    except Exception as error:
        print(args, type(error).__name__, error)


def kind(action, *args):
    try:
        print(args, repr(action(*args)))
    except Exception as error:
        print(args, type(error).__name__)


ARITHMETIC = [lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: a // b, lambda a, b: a % b,
              lambda a, b: a & b, lambda a, b: a | b, lambda a, b: a ^ b, lambda a, b: a >> b, lambda a, b: a @ b,
              lambda a, b: a < b, lambda a, b: a <= b, lambda a, b: a == b, lambda a, b: a != b, lambda a, b: a >= b,
              lambda a, b: "yes" if a > b else "no", lambda a, b: a in b, divmod, min, max, lambda a, b: max(a, b)]
for operate in ARITHMETIC:
    for a in NUMBERS + OTHERS:
        for b in NUMBERS + OTHERS:
            show(operate, a, b)
for a in NUMBERS[:-2] + OTHERS:
    for b in NUMBERS[:-2] + OTHERS:
        show(lambda a, b: a * b, a, b)
        show(lambda a, b: a << b, a, b)
        kind(lambda a, b: a[b], a, b)
for a in (0, 1, -1, 2, -3, 0.0, 2.0, 0.25, INF, True):
    for b in (0, 1, -1, 2, 3, 10, -2, 2.0, -3.0, 5000.0, INF, None):
        show(lambda a, b: a ** b, a, b)
for function in (abs, bool, int, float, str, repr, round, len, list, tuple, set, dict, sum, sorted, any, all, min, hash,
                 lambda v: -v, lambda v: +v, lambda v: ~v, lambda v: not v, lambda v: list(reversed(v)), hex, bin,
                 lambda v: round(v, 1), lambda v: round(v, -1), lambda v: list(enumerate(v, 1)), callable, type):
    for value in NUMBERS + OTHERS:
        if not (function is hash and value in ("", "aa")):
            show(function, value)

print([round(x) for x in (0.5, 1.5, 2.5, -0.5)], round(2.675, 2), round(25, -1), pow(3, 200, 7), pow(3, -1, 7), 4 ** 0.5)
print(sum([0.1] * 10), sum([1e100, 1.0, -1e100]), sum([1, 0.1, 2, 0.2, True]), sum([0.1] * 10, 0.5), sum([[1], [2]], []))
print(sum([INF, 1.0]), sum([-0.0]), sum([], -0.0), 2 ** 62 / 3, (2 ** 62 + 1) / (2 ** 55 + 1), -2 ** 62 * 2, 2 ** 62 + 1 > 2.0 ** 62)
print(2 ** 63 - 1, -2 ** 63, (1 << 63) - 1, 0 ** 0)
print(max(x % 3 for x in range(9)), max(x for x in (1.0, 1, 0)))
print(int(" -12 "), int("ff", 16), int("0b11", 0), float("1_0.5"), float("-inf"), (0.75).as_integer_ratio(), (-5).bit_length())
print(hash((1, 2.5, (None, -1))), hash(frozenset({1, 2})), hash(1e300), hash(-0.1), hash(range(1, 9, 2)), chr(955), ord("λ"))
for action in (lambda: int("1.5"), lambda: float("x"), lambda: int(float("nan")), lambda: range(1, 2, 0), lambda: ord("ab"),
               lambda: list(zip([1], [1, 2], strict=True)), lambda: list(zip([1], [1], [], strict=True)), lambda: chr(-1),
               lambda: [1][::0], lambda: [1]["a"], lambda: [1][1], lambda: (1,)[-2], lambda: "a"[1], lambda: {}[1, 2],
               lambda: [].pop(), lambda: [1].pop(3), lambda: [1].index(2), lambda: [1].remove(2), lambda: set().pop(),
               lambda: {}.popitem(), lambda: dict([(1, 2, 3)]), lambda: range(1.0), lambda: sum(["a"], ""), lambda: max()):
    show(action)

BOUNDS = [None, 0, 1, 3, -1, -3, 9, -9]
for start in BOUNDS:
    for stop in BOUNDS:
        for step in (None, 2, -1, -2):
            cut, changed, shrunk = slice(start, stop, step), list(range(5)), list(range(5))
            del shrunk[cut]
            try:
                changed[cut] = "xy"
            except ValueError as error:
                changed = error
            print([0, 1, 2, 3, 4][cut], "aβcδe"[cut], range(1, 11, 2)[cut], cut.indices(5), shrunk, changed)

items = alias = [3, 1, 2]
items += (5,)
items *= 2
items.insert(-100, 0)
items.insert(100, 9)
items.extend(items)
items.remove(5)
items[1:3] = items
print(alias, items.pop(), items.pop(0), items.count(1), items.index(2, 4), items.copy() is items, 4 in range(0, 9, 2))
items.clear()
items.append(items)
print(items, items == items, [1, 2] < [1, 2, 0], (1, "a") < (2, 0), range(0) == range(3, 3), 2.0 in range(3))

NAN = float("nan")
words = "the quick brown fox jumps over the lazy dog".split()
print(sorted(words, key=len), sorted(words, key=len, reverse=True), max(words, key=len), min([], default=None))
print(sorted([3.0, NAN, 1.0, 2.0, 0.5, 7.0]), max([NAN, 1.0]), max(1.0, NAN), min(NAN, 1.0), sorted({"b", "a"}), max({"b", "a"}))
long = [(i * 37 % 11, i) for i in range(300)]
long.sort(key=lambda pair: pair[0], reverse=True)
print(long, list(map(pow, (1, 2), (3, 4, 5))), list(filter(None, (0, 1))), list(iter(iter((1, 2, 3)).__next__, 3)), list(zip()))

table = dict({"b": 1}, a=2)
table[1] = "int"
table[1.0] = "float"
table[True] = "bool"
table.update([("c", 3)], b=0)
del table["a"]
table["a"] = table.setdefault("z", 26)
print(table, table.pop("c"), table.pop("c", None), table.popitem(), list(reversed(table.items())), table | {0: 0})
print(table.keys(), table.values(), table.items(), ("b", 0) in table.items(), table.keys() == {"b", 1, "z"}, table.get(2, 3))
print(sorted(table.keys() & {"b", "q"}), dict.fromkeys("ab", 0), {1: 2, 3: 4} == {3: 4, 1: 2}, {(1, 2): 3}[1, 2])
table["self"] = table
print(table)
window = {}
for i in range(2000):
    window[i * 64] = i
    if len(window) > 20:
        del window[next(iter(window))]
    if i % 7 == 0:
        window.popitem()
print(window)


def grow_while_iterating(container):
    for key in container:
        container |= {key + 1: 0} if isinstance(container, dict) else {key + 1}


show(grow_while_iterating, {1: 1})
show(grow_while_iterating, {1})

names = {"b", "a", "c"}
assert sorted(n + "!" for n in names if n != "b") == ["a!", "c!"] and any(n == "a" for n in names)
assert sum(len(n) for n in names) == 3 and len([n for n in names if n > "a"]) == 2
assert {n * 2 for n in names} == {"aa", "bb", "cc"} and names - {"a"} == {"b", "c"} and names > {"a"}
print({100, 1, 9, 17, 33}, {8, 0}, {0.5, 1.5, -1}, {(1, 2), (2, 1), (0, 0)}, [x for x in {64, 32, 0, 8, 16, 24}], {None, 1})
state = 1


def draw(n):
    global state
    state = (state * 1103515245 + 12345) % 2 ** 31
    return state // 256 % n


def sample():
    return [draw(200) - 40 for _ in range(draw(30))]


kept = set()
for _ in range(400):
    a, b, listed = set(sample()), frozenset(sample()), sample()
    print(a | b, a & b, b - a, a ^ b, a.union(listed, b), a.intersection(listed), a.difference(listed), a.copy(),
          a.symmetric_difference(listed), set(dict.fromkeys(listed)), {x / 4 for x in a}, a <= b, a.isdisjoint(b))
    match draw(8):
        case 0: kept |= a
        case 1: kept -= a
        case 2: kept ^= a
        case 3: kept &= a | b
        case 4: kept.difference_update(listed)
        case 5: print([kept.pop() for _ in range(len(kept) // 2)])
        case _:
            for x in listed:
                kept.discard(x + 1)
                kept.add(x)
    print(kept)
