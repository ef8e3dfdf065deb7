"""Classes, descriptors and special methods."""


def fails(action):
    try:
        action()
    except Exception as error:
        print(type(error).__name__, error)
    else:
        raise AssertionError("did not fail")


class Shape:
    """A shape."""
    count = 0

    def __init__(self, name):
        self.name = name
        self.__secret = 1
        Shape.count += 1

    def area(self):
        return 0

    def describe(self):
        return f"{self.name} {self.area()} {self.__secret}"

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def twice(x):
        return 2 * x


class Square(Shape):
    def __init__(self, side):
        super().__init__("square")
        self._side = side

    @property
    def side(self):
        return self._side

    @side.setter
    def side(self, value):
        if value < 0:
            raise ValueError("negative")
        self._side = value

    @property
    def diagonal(self):
        return self.side * 2 ** 0.5

    def area(self):
        return super(Square, self).area() + self.side ** 2

    @classmethod
    def unit(cls):
        return super().unit()


square = Square.unit()
square.side += 2
print(square.describe(), Shape.count, square.count, square.twice(2), Square.twice(3), vars(square), Shape.__doc__)
print(Square, type(square).__name__, Square.__mro__, Square.__bases__, Square.__doc__, square.__module__, type(Square))
assert isinstance(square, (int, Shape)) and issubclass(Square, Shape) and not isinstance(Shape("s"), Square)
assert square.area == square.area and square.area != Square(1).area and Square.area(square) == 9
fails(lambda: setattr(square, "side", -1))
fails(lambda: setattr(square, "diagonal", 1))
fails(lambda: delattr(square, "side"))
fails(lambda: square.missing)
fails(lambda: Square.missing)
fails(lambda: Square())
fails(lambda: square + 1)
fails(lambda: square < square)
fails(lambda: len(square))
fails(lambda: square[0])
fails(lambda: square())
fails(lambda: iter(square))
fails(lambda: -square)
fails(lambda: f"{square:5}")
fails(lambda: setattr(int, "x", 1))
fails(lambda: setattr(1, "x", 1))
fails(lambda: [].missing)
fails(lambda: object().x)
fails(lambda: None.x)
assert not hasattr(square, "missing") and getattr(square, "missing", 4) == 4 and hasattr(square, "_Shape__secret")
for thing in (1, 2.0, "s", [], (), {}, set(), None, range(1), fails, square, iter([]), (x for x in ())):
    print([hasattr(thing, name) for name in ("__len__", "__iter__", "__call__", "__getitem__", "__next__")])
assert not hasattr(1.0, "shape") and not hasattr([], "tolist") and hasattr({}, "items")


def read(obj):
    return obj.value


def call(obj):
    return obj.area()


class Box:
    value = "class"


box = Box()
assert read(box) == "class"
box.value = "own"
assert read(box) == "own" and read(Box()) == "class" and read(Box) == "class"
del box.value
Box.value = "changed"
assert read(box) == "changed" and read(Box) == "changed"
box.__dict__.update(value="updated", other=1)
assert read(box) == "updated" and box.other == 1
Box.value = property(lambda self: "property")
assert read(box) == "property"
assert call(square) == 9
square.area = lambda: "hidden"
assert call(square) == "hidden" and call(Square(2)) == 4
fails(lambda: Box(1))


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __repr__(self):
        return f"Vector({self.x!r}, {self.y!r})"

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y) if isinstance(other, Vector) else NotImplemented

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __mul__(self, k):
        return Vector(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __isub__(self, other):
        self.x -= other.x
        return self

    def __neg__(self):
        return self * -1

    def __abs__(self):
        return (self @ self) ** 0.5

    def __eq__(self, other):
        return isinstance(other, Vector) and (self.x, self.y) == (other.x, other.y)

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __hash__(self):
        return hash((self.x, self.y))

    def __bool__(self):
        return bool(self.x or self.y)

    def __iter__(self):
        yield from (self.x, self.y)

    def __round__(self, digits=None):
        return Vector(round(self.x, digits), round(self.y, digits))

    def __format__(self, spec):
        return f"<{self.x:{spec}}, {self.y:{spec}}>"


v = alias = Vector(3, 4)
print(v + v, 2 * v, -v, abs(v), sum([v, v]), v != v, v > Vector(0, 1), str(v), f"{v:.1f}", [v], round(v * 0.33, 1))
v -= Vector(1, 1)
v += Vector(1, 1)
print(v, alias, list(v), 5 in v, not Vector(0, 0), {Vector(1, 2), Vector(1, 2), Vector(0, 7)}, sorted([v, alias]))
fails(lambda: setattr(v, "z", 1))
fails(lambda: v + 1.5)
fails(lambda: 1 + v)
fails(lambda: v.__dict__)


class OnlyEqual:
    def __eq__(self, other):
        return True


fails(lambda: {OnlyEqual()})


class Squares:
    def __len__(self):
        return 4

    def __getitem__(self, i):
        if isinstance(i, (slice, tuple)):
            return i
        if i >= 4:
            raise IndexError(i)
        return i * i


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        if not self.n:
            raise StopIteration
        self.n -= 1
        return self.n

    def __call__(self, *args, **kwargs):
        return args, kwargs

    def __index__(self):
        return self.n


down = Countdown(3)
assert iter(down) is down and next(down) == 2 and "abc"[down] == "c" and list(down) == [1, 0] and next(down, 9) == 9
print(list(Squares()), list(reversed(Squares())), 9 in Squares(), Squares()[1:2], Squares()[::2, ...], down(1, k=2))


class Clamped:
    def __set_name__(self, owner, name):
        self.name = "_" + name

    def __get__(self, obj, owner=None):
        return self if obj is None else getattr(obj, self.name, 0)

    def __set__(self, obj, value):
        setattr(obj, self.name, min(value, 10))


class Motor:
    torque = Clamped()
    registry = []

    def __init_subclass__(cls, label="none", **rest):
        super().__init_subclass__(**rest)
        Motor.registry.append((cls.__name__, label))

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return name.upper()


class Servo(Motor, label="servo"):
    def __setattr__(self, name, value):
        super().__setattr__(name, value * 2)


servo = Servo()
assert servo.torque == 0 and isinstance(Motor.torque, Clamped)
servo.torque = 2
print(servo.torque, servo.anything, Motor.registry, servo.__dict__)


class A:
    def who(self):
        return "A"


class B(A):
    def who(self):
        return "B" + super().who()


class C(A):
    def who(self):
        return "C" + super().who() + __class__.__name__


class D(B, C):
    pass


assert D().who() == "BCAC" and type("E", (C,), {"x": 1})().who() == "CAC"

scope = "module"


def class_scope():
    enclosed = "function"

    class Inner:
        scope = scope + "!"
        size = 2
        seen = enclosed
        doubled = [scope for _ in range(size)]
        width: int
        height: float = 2.0

        def method(self):
            return scope, enclosed

    return Inner.scope, Inner.seen, Inner.doubled, Inner().method(), Inner.__qualname__, Inner.__annotations__


print(class_scope())


class Metres(float):
    def __new__(cls, value, label=""):
        self = super().__new__(cls, value)
        self.label = label
        return self


class Point(tuple):
    def __new__(cls, x, y):
        return tuple.__new__(cls, (x, y))


class Tally(dict):
    def __missing__(self, key):
        return 0


class Stack(list):
    def __init__(self, *items):
        super().__init__(items)

    def __getitem__(self, i):
        return ("item", super().__getitem__(i))


class Name(str):
    pass


class Code(int):
    def __repr__(self):
        return f"Code({int(self)})"


length, tally, stack = Metres(1.5, "arm"), Tally(a=1), Stack(1, 2)
tally["b"] += 1
stack += [3]
stack.append(4)
x, y = Point(1, 2)
print(length + 1, 1 + length, length.label, f"{length:.2f}", length < 2, tally, tally.get("c"), stack, stack[0], x, y)
print(type(stack).__name__, Point(1, 2) == (1, 2), {Name("a"): 1}["a"], Name("ab").upper(), Name("a") + "b", len(stack))
print(Code(2), f"{Code(2)} {Code(2):03d}", Code(2) * 1.5, [0, 1, 2][Code(2)], Code(2) == 2.0, "ab" * Code(2), -Code(1))


class Listing(type):
    def __iter__(cls):
        return iter(cls.members)

    def __repr__(cls):
        return "listing " + cls.__name__

    def __call__(cls, *args):
        return "called" if args else super().__call__()


class Colours(metaclass=Listing):
    members = ("red", "green")


print(list(Colours), Colours, Colours(1), isinstance(Colours(), Colours), type(Colours).__name__)


class Gains:
    KP, KD = 1, 2


def change_through_view():
    Gains.__dict__["KP"] = 3


print({name: value for name, value in vars(Gains).items() if name.isupper()}, Gains.__dict__["KD"], "KP" in vars(Gains))
fails(change_through_view)
