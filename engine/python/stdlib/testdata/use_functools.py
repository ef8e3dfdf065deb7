import functools
import operator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, cached_property, cmp_to_key, lru_cache, partial, reduce, total_ordering, wraps


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


show(lambda: reduce(operator.sub, [9, 2, 3]), lambda: reduce(max, [], None), lambda: reduce(max, []), lambda: partial(1))
scale = partial(partial(lambda a, b, c=0, d=0: (a, b, c, d), 1, c=5), d=6)
print(scale(2), scale(3, c=7), scale.args, scale.keywords, partial(max, 0)(-1))


def logged(function):
    @wraps(function)
    def wrapper(*args):
        wrapper.calls += 1
        return function(*args)

    wrapper.calls = 0
    return wrapper


@logged
def double(x):
    """Twice x."""
    return 2 * x


print(double(2), double.__name__, double.__doc__, double.calls, double.__wrapped__(4), logged(abs).__name__)
for decorate in (cache, lru_cache, lru_cache(2), lru_cache(maxsize=0), lru_cache(None, typed=True), lru_cache(-1)):
    cached = decorate(lambda *args, **kwargs: (args, kwargs))
    print([cached(x) for x in (1, 2, 1, 3, 2, 1.0, True, "a")], cached(1, k=2), cached(1, k=2), cached.cache_info())
    show(lambda: cached([]), cached.cache_clear, cached.cache_info, cached.cache_parameters)


class Gain:
    @cached_property
    def value(self):
        print("computed")
        return 3

    @functools.cache
    def power(self, n):
        return 1 if n == 0 else self.value * self.power(n - 1)


gain = Gain()
print(gain.value, gain.power(5), vars(gain))
del gain.value
print(gain.value, sorted([3, -1, 2, 1], key=cmp_to_key(lambda a, b: abs(b) - abs(a))))
for root in ("lt", "le", "gt", "ge"):
    Rank = total_ordering(type("Rank", (), {
        "__init__": lambda self, n: setattr(self, "n", n),
        "__eq__": lambda self, other: self.n == other.n,
        f"__{root}__": lambda self, other: getattr(operator, root)(self.n, other.n),
    }))
    print([(a < b, a <= b, a > b, a >= b) for a in [Rank(1)] for b in map(Rank, range(3))])

for name in "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor lt le eq ne gt ge is_ is_not iadd ior".split():
    print(name, getattr(operator, name)(7, 2))
print([getattr(operator, name)(-3) for name in "neg pos abs invert index not_ truth".split()])
items = [1, 2]
print(operator.iadd(items, (3,)), operator.setitem(items, 0, 9), operator.delitem(items, 1), operator.getitem(items, -1))
print(operator.contains(items, 9), operator.countOf(items, 3), operator.concat(items, items), operator.call(len, items))
print(operator.itemgetter(1)(items), operator.itemgetter(1, 0)(items), operator.attrgetter("value.real", "value")(gain))
show(lambda: operator.methodcaller("split", "b")("abc"), lambda: operator.itemgetter(0)(), lambda: operator.attrgetter(1))


@contextmanager
def phase(name):
    print("enter", name)
    try:
        yield name.upper()
    except KeyError:
        print("swallowed")
    finally:
        print("leave", name)


@phase("call")
def fail(kind):
    with phase("inner") as label, nullcontext(4) as four, suppress(IndexError):
        print(label, four)
        if kind:
            raise kind("lost")


show(*[partial(fail, kind) for kind in (None, KeyError, IndexError, ValueError)])
