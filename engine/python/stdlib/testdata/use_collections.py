from collections import Counter, OrderedDict, defaultdict, deque, namedtuple


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


for maxlen in (None, 0, 1, 4, 9):
    d = deque(range(6), maxlen)
    for n in range(12):
        d.append(n) if n % 3 else d.appendleft(-n)
        d.rotate(n - 7)
        print(d, len(d), d.maxlen, bool(d), 4 in d, list(reversed(d)))
    show(
        d.pop, d.popleft, lambda: (d[0], d[-1]), lambda: d[40], lambda: d[1:2], lambda: d.insert(1, "x"),
        lambda: d.index(4), lambda: d.index(4, 5), lambda: d.count(4), lambda: d.remove(4), d.reverse, d.copy,
        lambda: d.extend(d), lambda: d.extendleft("ab"), lambda: d + d, lambda: 2 * d, lambda: d + [1],
        lambda: (d == d.copy(), d == list(d), d != deque([1])), lambda: hash(d), d.clear, d.rotate, d.copy,
    )
d = deque([1, 2, 3, 4])
d[1] = 5
del d[2]
d += (7, 8)
d *= 2
print(d, d < deque([1, 6]), sum(d), sorted(d), deque[int]([1]), isinstance(d, deque), type(d))
show(lambda: [d.append(x) for x in d], lambda: deque(maxlen=-1), lambda: deque(maxlen=2.0), lambda: d.size)
match d:
    case [first, *_]:
        print("a deque is a sequence", first)

groups = defaultdict(list, a=[0])
groups["b"].append(1)
print(groups, groups.get("z"), "z" in groups, groups.copy(), groups | {"c": 1}, {"c": 1} | groups, dict(groups))
print(groups == {"a": [0], "b": [1]}, groups.default_factory, type(groups), f"{defaultdict(int)}")
show(lambda: defaultdict()["a"], lambda: defaultdict(1), lambda: defaultdict(lambda: defaultdict(int))[1][2])

a, b = Counter("abracadabra"), Counter({"a": 2, "z": 1, "r": -3}, b=2)
print(a, b, a["q"], "q" in a, a.most_common(2), a.most_common(0), a.total(), list(b.elements()), Counter())
print(a + b, a - b, a | b, a & b, +b, -b, a == b, a != b, a <= b, a > Counter("a"), Counter(a=0) == Counter())
a.update("zz")
a.update(b, q=1)
a.subtract("aaaaaaaaaa", z=1)
del a["nothing"]
print(a, a.copy(), a == dict(a), list(a))
a += b
a -= Counter("b")
a |= Counter(y=4)
print(a, list(a))
a &= b
print(a)

o = OrderedDict(a=1, b=2, c=3)
o.move_to_end("a")
o.move_to_end("c", last=False)
print(o, o == OrderedDict(sorted(o.items())), o == dict(sorted(o.items())), o != o.copy(), o | {"z": 0}, OrderedDict())
show(o.popitem, lambda: o.popitem(last=False), o.popitem, o.popitem, lambda: o.move_to_end("q"))
print(OrderedDict.fromkeys("ab", 0), OrderedDict([(1, 2)]))

Point = namedtuple("Point", "x, y z", defaults=[9])
p = Point(1, y=2.5)
x, y, z = p
print(p, p.x, p[1], p[:2], len(p), p == (1, 2.5, 9), hash(p) == hash((1, 2.5, 9)), p + p, p < (2,), "%s %s %s" % p)
print(p._asdict(), p._replace(z=0), Point._make(range(3)), Point._fields, Point._field_defaults, Point, {p: 1})
show(
    Point, lambda: Point(1, 2, 3, 4), lambda: Point(1, 2, x=3), lambda: p._replace(w=1), lambda: Point._make([1]),
    lambda: setattr(p, "x", 1), lambda: setattr(p, "w", 1), lambda: p.w, lambda: namedtuple("A", "a a"),
    lambda: namedtuple("A", "_a"), lambda: namedtuple("A", ["if"]), lambda: namedtuple("1", ""),
    lambda: namedtuple("A", "a def a _b", rename=True)._fields, lambda: namedtuple("A", "count index")(1, 2).count,
)


class Vector(namedtuple("Vector", ["u", "v"])):
    def __new__(cls, u, v=0):
        return super().__new__(cls, float(u), v)

    def norm(self):
        return abs(self.u) + abs(self.v)


match Vector(-3):
    case Vector(u, v=0) as vector:
        print(u, vector, vector.norm(), vector._replace(v=1))

stages = OrderedDict(reach=1, grasp=2)
print(stages.keys(), stages.values(), stages.items(), stages.keys() & {"reach"})
