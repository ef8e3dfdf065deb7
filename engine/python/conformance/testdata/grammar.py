"""What random programs are made of: for each kind of hole, the templates that can fill it, one to a ` ~ `.

A hole is $kind. LEAVES end the recursion. A line that starts with `$block` is an indented run of statements.
"""


def table(**kinds: str) -> dict[str, list[str]]:
    return {kind: [part.strip() for line in text.strip().split("\n") for part in line.split(" ~ ")]
            for kind, text in kinds.items()}


PRELUDE = '''\
import math
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum, IntEnum
import numpy as np

class Level(IntEnum):
    LOW = 1
    HIGH = 3

class Phase(Enum):
    A = "a"
    B = 2

Point = namedtuple("Point", "x y")

@dataclass(order=True)
class Vec:
    x: float
    y: float = 0.5
    def __add__(self, other): return Vec(self.x + other.x, self.y + other.y) if isinstance(other, Vec) else NotImplemented
    def __rmul__(self, k): return type(self)(k * self.x, k * self.y)
    def __neg__(self): return -1 * self
    def __bool__(self): return bool(self.x)
    @property
    def size(self): return abs(self.x) + abs(self.y)

class Tall(Vec):
    def __add__(self, other): return 2 * super().__add__(other)
    def __radd__(self, other): return Vec(0, 0)

def machine(n):
    total = 0
    try:
        for k in range(n):
            try:
                total += (yield total) or k
            except KeyError as e:
                yield repr(e)
        return total
    finally:
        n = None

def relay(n): return [(yield from machine(n)), (yield -1)]

def seen(value):
    print("seen", value)
    return value

def spread(p, q=2, /, r=3, *rest, key=None, **more): return p, q, r, rest, key, more
'''

VARIABLES = '''\
i, j, x, y, s, flag = 3, -7, 0.1, -2.5, "peg in Hole", True
xs, ys, tup, d, st = [4, -1, 9, 4], [0.5, 2.0, -1e3], (1, 2, 3), {"a": 1, "b": 2}, {1, 5, 8}
dq, vec, fn = deque([1, 2], 3), Vec(1.5), abs
v, m = np.array([1.0, -2.0, 0.25]), np.arange(9.0).reshape(3, 3) - 2
alias, view = xs, m[1]
'''
STATE = "i, j, x, y, s, flag, xs, ys, tup, d, st, dq, vec, alias, v, m, view"

LEAVES = table(
    small="0 ~ 1 ~ 2 ~ 3 ~ -1 ~ -2 ~ 5",
    int="i ~ j ~ 0 ~ 1 ~ -1 ~ 2 ~ 7 ~ -13 ~ 255 ~ 1000003 ~ Level.HIGH ~ True",
    large="2**53 + 1 ~ -2**53 - 1 ~ 2**62 + 12345 ~ 9007199254740993 ~ 10**18 ~ -2**62 - 2**62 ~ 2.0**63 ~ 2.0**53 ~ 1e308 ~ 5e-324",
    float="x ~ y ~ 0.0 ~ -0.0 ~ 0.5 ~ 2.5 ~ -1.5 ~ 1e-7 ~ 123456.789 ~ 0.1 ~ 1e16 ~ 3.0 ~ math.inf ~ float('nan')",
    bool="flag ~ True ~ False",
    str="""s ~ '' ~ 'a' ~ 'b' ~ ' a,b  c ' ~ '12' ~ '-3.5e1' ~ "it's\\n" ~ '°→€' ~ 'aXa_a'""",
    ints="xs ~ alias ~ [] ~ [2] ~ [3, 1, 2] ~ [0, 8, 16, 1, 9]",
    floats="ys ~ [0.1, 0.2, 0.3] ~ [1e16, 1.0, -1e16] ~ [2.5]",
    tuple="tup ~ () ~ (1,) ~ (2, 1) ~ Point(1, 2)",
    dict="d ~ {} ~ {'b': 5, 'c': 0} ~ Counter('abca')",
    set="st ~ set() ~ {8, 0, 16} ~ frozenset([5, 2])",
    iter="xs ~ tup ~ range(4) ~ dq ~ st",
    vec="vec ~ Vec(0) ~ Tall(1, 2)",
    vector="v ~ view ~ np.ones(3) ~ np.array([3, -1, 2]) ~ np.array([0.1, 0.0, 7.5])",
    matrix="m ~ np.eye(3) ~ np.arange(9).reshape(3, 3)",
    mask="(v > 0) ~ np.array([True, False, True])",
    scalar="v[0] ~ np.float64(2.5) ~ np.int64(3) ~ np.int64(-2)",
    other="None ~ Phase.A ~ Phase.B ~ ... ~ range(1, 9, 3) ~ dq ~ slice(1, None) ~ int ~ KeyError('k')",
    arith="+ ~ - ~ * ~ // ~ %",
    bit="& ~ | ~ ^",
    cmp="< ~ <= ~ == ~ != ~ > ~ >=",
    slice=": ~ 1: ~ :2 ~ ::-1 ~ -2: ~ ::2 ~ 3:0:-2 ~ 1:-1 ~ 5:",
    spec=".2f ~ 8.3e ~ >7 ~ +g ~ 08.1f ~ , ~ .0% ~ ^9 ~ .3 ~ d ~ #x ~ s",
    verb="%s ~ %r ~ %d ~ %5.2f ~ %-6g ~ %+e ~ %04x ~ %.1s",
    axis="axis=0 ~ axis=1 ~ axis=-1",
    reduce="sum ~ min ~ max ~ mean ~ argmax ~ argmin ~ prod ~ any ~ all ~ std",
    error="ValueError ~ KeyError ~ LookupError ~ ArithmeticError ~ Exception ~ TypeError",
)

BRANCHES = table(
    any="$int ~ $float ~ $bool ~ $str ~ $ints ~ $floats ~ $tuple ~ $dict ~ $set ~ $vec ~ $other ~ $num",
    num="$int ~ $float ~ $small",
    int="""
        ($int $arith $int) ~ ($int $bit $int) ~ ($int ** 2) ~ ($int << $small) ~ ($int >> $small) ~ (-$int) ~ (~$int)
        abs($int) ~ len($str) ~ len($ints) ~ int($float) ~ int($str) ~ round($float) ~ round($int, $small) ~ sum($iter)
        max($iter) ~ min($int, $int) ~ max($iter, key=abs, default=0) ~ $ints[$small] ~ $tuple[$small] ~ $dict[$str]
        $dict.get($str, $int) ~ $ints.index($int) ~ $ints.count($int) ~ $str.find($str) ~ $str.count($str) ~ $str.rfind($str)
        $ints.pop() ~ $dict.pop($str, 0) ~ $dict.setdefault($str, $int) ~ ($int if $any else $int) ~ ($int or $int)
        ($int and $int) ~ (i := $int) ~ seen($int) ~ fn($int) ~ math.floor($num) ~ pow(int($int), 3, 7) ~ ord($str[0])
        $int .bit_length() ~ next(iter($iter)) ~ (lambda a, b=$int: a - b)($int) ~ dq[$small] ~ hash($int) ~ $bool + $bool
    """,
    float="""
        ($float $arith $num) ~ ($num $arith $float) ~ ($num / $num) ~ (-$float) ~ abs($float) ~ ($float ** 2) ~ (2 ** $small)
        float($str) ~ float($int) ~ round($float, $small) ~ sum($floats) ~ max($floats) ~ min($num, $float) ~ $floats[$small]
        math.sqrt($num) ~ math.copysign($num, $num) ~ math.hypot($num, $num) ~ math.fmod($num, $num) ~ $vec.size ~ $vec.x
        ($float if $bool else $float) ~ seen($float) ~ sum($floats, $num) ~ max(-1.0, min(1.0, $float)) ~ divmod($num, $float)[1]
    """,
    bool="""
        ($num $cmp $num) ~ ($num $cmp $num $cmp $num) ~ ($str $cmp $str) ~ ($ints $cmp $ints) ~ ($tuple $cmp $tuple)
        ($set $cmp $set) ~ ($vec $cmp $vec) ~ ($any == $any) ~ (not $any) ~ bool($any) ~ ($bool and $bool) ~ ($bool or $bool)
        ($bool $bit $bool) ~ ($int in $iter) ~ ($str in $str) ~ ($str not in $dict) ~ ($any is None) ~ ($ints is xs)
        any(k > $int for k in $iter) ~ all($iter) ~ isinstance($any, (int, str)) ~ isinstance($any, float | tuple)
        $str.startswith($str) ~ $str.isdigit() ~ $str.isalpha() ~ $str.islower() ~ $set.isdisjoint($iter) ~ $float .is_integer()
    """,
    str="""
        ($str + $str) ~ ($str * $small) ~ $str[$slice] ~ $str[$small] ~ str($any) ~ repr($any) ~ f"{($any)}|{($any)!r:>9}"
        f"{($num):$spec}" ~ format($any, '$spec') ~ f"{($float):{$int % 9}.{$int % 4}f}" ~ ('$verb' % $any) ~ ('$verb $verb' % ($num, $any))
        '{} {k:$spec} {{}}'.format($any, k=$num) ~ '{0[0]}{1.x}'.format($ints, $vec) ~ $str.upper() ~ $str.title() ~ $str.strip()
        $str.lstrip($str) ~ $str.replace($str, $str) ~ $str.join(map(str, $iter)) ~ $str.center(9, '*') ~ $str.zfill(6)
        $str.split()[$small] ~ str($str.split($str)) ~ str($str.rsplit(None, 1)) ~ str($str.partition($str)) ~ $str.capitalize()
        $str.removeprefix($str) ~ str($str.splitlines()) ~ type($any).__name__ ~ hex($int) ~ bin($int) ~ max($str, $str)
    """,
    ints="""
        [$int, $int] ~ [*$iter, $int] ~ list($iter) ~ ($ints + $ints) ~ ($ints * $small) ~ $ints[$slice] ~ sorted($iter)
        sorted($iter, key=lambda k: k % 3, reverse=$bool) ~ [k $arith $int for k in $iter if $bool] ~ $ints.copy()
        [i + k for i in $iter for k in range(2)] ~ [f() for f in [lambda: k for k in $iter]] ~ seen($ints) ~ ($ints or $ints)
    """,
    floats="[$float, $float] ~ [k / 3 for k in $iter] ~ ($floats + $floats) ~ $floats[$slice] ~ sorted($floats)",
    tuple="""
        ($int, $int) ~ tuple($iter) ~ ($tuple + $tuple) ~ $tuple[$slice] ~ divmod($int, $int) ~ (*$tuple, $int)
        Point($int, y=$int) ~ Point(*$iter) ~ max(enumerate($iter), key=lambda p: p[1])
    """,
    dict="""
        {$str: $int, $str: $int} ~ {**$dict, $str: $int} ~ ($dict | $dict) ~ dict(zip($str, $iter)) ~ dict($dict, z=$int)
        {k: w + 1 for k, w in $dict.items() if w} ~ dict.fromkeys($str, $int) ~ Counter($str) ~ defaultdict(int, $dict)
    """,
    set="{$int, $int, $int} ~ set($iter) ~ ($set $bit $set) ~ ($set - $set) ~ {k * 8 for k in $iter} ~ $set.union($iter)",
    iter="""
        $ints ~ $tuple ~ $set ~ range($small, $int % 9) ~ range(7, $small, -2) ~ reversed($ints) ~ $dict.values() ~ map(abs, $iter)
        filter(None, $iter) ~ (k + $int for k in $iter) ~ (a * b for a, b in zip($iter, $iter)) ~ range(9)[$slice]
    """,
    vec="Vec($num, $num) ~ Tall($num) ~ ($vec + $vec) ~ ($num * $vec) ~ (-$vec) ~ max($vec, $vec)",
    other="""
        spread($int, *$iter) ~ spread($any, key=$any, **$dict) ~ spread(*$tuple, r=$int) ~ list($dict.items()) ~ Phase($any)
        (($large) $cmp ($large)) ~ (($large) / ($large)) ~ (($large) % $num) ~ (($large) // ($large)) ~ float($large) ~ hash($large)
        [seen($any) for _ in $iter for _ in seen($ints)] ~ {seen($int): seen($any), **$dict} ~ (seen($num) < seen($num) < seen($num))
        spread(seen($int), key=seen($any), *seen($ints)) ~ (i, (i := $int), i) ~ (j + (j := $int) * j) ~ [(j := k) for k in $iter]
        sorted($dict.items(), key=lambda p: (-p[1], p[0])) ~ ($dict.items() $bit $dict.items()) == set() ~ list(reversed($dict))
        range($small, $int, $small) ~ ($num in range(0, 9, 2)) ~ slice($small, $small, $small).indices(4) ~ $float .as_integer_ratio()
        {$num: 1, $num: 2, $bool: 3} ~ [$any, ($any,)] ~ list(zip($iter, $str)) ~ deque($iter, 2) ~ $dict.keys()
    """,
    array="$vector ~ $matrix ~ $mask ~ $scalar",
    vector="""
        ($vector $arith $vector) ~ ($vector $arith $num) ~ ($num $arith $vector) ~ ($vector / $scalar) ~ (-$vector) ~ abs($vector)
        $matrix[$int % 3] ~ $matrix[:, $int % 3] ~ $matrix.$reduce($axis) ~ np.clip($vector, $num, $num) ~ $vector[::-1]
        np.where($mask, $vector, $num) ~ np.array([$num, $num, $num]) ~ np.cross($vector, $vector) ~ np.cumsum($vector)
        np.maximum($vector, $num) ~ np.sign($vector) ~ np.round($vector, $small) ~ np.sort($vector + 0) ~ $vector[[2, 0, 0]]
        $vector.copy() ~ $vector.astype(float) ~ np.roll($vector, $small) ~ np.diag($matrix) ~ ($vector ** 2) ~ np.sqrt($vector)
        ($vector * $mask) ~ np.full(3, $num) ~ np.linspace($num, $num, 3) ~ np.zeros_like($vector) ~ ($vector + [1, 2, 3])
    """,
    matrix="""
        $matrix.T ~ ($matrix $arith $vector) ~ ($matrix $arith $matrix) ~ ($vector[:, None] $arith $vector) ~ np.diag($vector)
        np.outer($vector, $vector) ~ np.stack([$vector, $vector, $vector], $axis) ~ $matrix[::-1] ~ np.cumsum($matrix, $axis)
    """,
    mask="($vector $cmp $num) ~ ($vector $cmp $vector) ~ ($mask $bit $mask) ~ (~$mask) ~ np.isfinite($vector)",
    scalar="""
        $vector[$small] ~ $matrix[$small, $small] ~ $vector.$reduce() ~ np.$reduce($matrix) ~ $mask.sum() ~ np.median($vector)
        ($scalar $arith $num) ~ ($num $arith $scalar) ~ ($scalar / $scalar) ~ ($scalar $cmp $num) ~ abs($scalar) ~ (-$scalar)
        round($scalar, 1) ~ max($scalar, $num) ~ sum($vector) ~ np.clip($num, -1, 1) ~ np.abs($num) ~ np.sign($num)
    """,
)

SIMPLE = table(statement="""
    print($any) ~ print($any, $any, sep='|') ~ print(repr($any)) ~ print($str) ~ print($int, $float) ~ print($bool, $ints)
    i = $int ~ j $arith= $int ~ j $bit= $int ~ x = $float ~ y $arith= $num ~ x /= $num ~ s = $str ~ s += $str ~ flag = $bool
    xs = $ints ~ alias = xs ~ xs += $iter ~ xs *= $small ~ xs[$small] = $int ~ xs[$small] $arith= $int ~ xs[$slice] = $iter
    del xs[$small] ~ del xs[$slice] ~ xs.append($int) ~ xs.insert($small, $int) ~ xs.remove($int) ~ xs.sort(key=str, reverse=$bool)
    xs.reverse() ~ ys.extend($floats) ~ tup += $tuple ~ d[$str] = $int ~ d[$str] += 1 ~ del d[$str] ~ d.update($dict) ~ d |= $dict
    st.add($int) ~ st.discard($int) ~ st $bit= $set ~ st.update($iter) ~ print(st.pop()) ~ print(d.popitem()) ~ dq.append($int)
    dq.extendleft($ints) ~ vec += $vec ~ vec.x $arith= $num ~ i, j = j, $int ~ i, *xs = $iter ~ *xs, (i, j) = $int, $tuple
    i = xs[i % 2] = $int ~ xs[seen(0)], xs[seen(-1)] = seen($int), seen($int) ~ assert $bool, $any ~ raise $error($any)
""")["statement"]

ARRAYS = table(statement="""
    print($array) ~ print(repr($array)) ~ print($array.tolist()) ~ print(repr($scalar), f"{($scalar):.3f}") ~ v = $vector
    view = $matrix[$int % 3] ~ view = v[:] ~ v $arith= $num ~ view $arith= $vector ~ v /= $num ~ v[$small] = $num ~ v[$mask] = $num
    m[:, $small] = $vector ~ m[$slice] $arith= $num ~ v[$slice] = v[$slice] ~ m += m.T ~ x = float($scalar) ~ i = int($scalar)
    print($vector[$mask]) ~ print($matrix[$slice, $slice]) ~ print(np.concatenate([$vector, $floats])) ~ print(bool($array))
    print($array.shape, $array.dtype) ~ print(np.diff($vector), np.argsort([$int, 0.5, 9.5])) ~ print(np.r_[$vector, $num])
    print(np.arange(3) @ np.array([$int, $int, $int])) ~ print(list($vector)) ~ print(np.flatnonzero($vector))
""")["statement"]

COMPOUND = [
    "if $any:\n$block\nelif $bool:\n$block\nelse:\n$block",
    "for i in list($iter)[:3]:\n$block\n    if $bool: break\n$block\nelse:\n$block",
    "for j, x in enumerate($floats[:3], $small):\n    if $bool: continue\n$block",
    "for _ in range(2):\n    try:\n        if $bool: continue\n        $simple\n        break\n    finally:\n        $simple",
    "turns = iter(range(3))\nwhile next(turns, None) is not None and $bool:\n$block\nelse:\n$block",
    "try:\n$block\nexcept $error as e:\n    print(repr(e))\n$block\nelse:\n$block\nfinally:\n$block",
    "try:\n$block\nexcept ($error, $error) as e:\n    raise $error($any) from e",
    "def inner(i, k=$int):\n    $outer x, y, xs\n$block\n    return i + k\nprint(inner($int))",
    "def inner():\n    $outer $state\n    try:\n        $simple\n        return $any\n    finally:\n        $simple\nprint(inner())",
    "def steps():\n    $outer $state\n    j = yield $any\n    j = 1\n$block\n    yield from $iter\n    return $int\n"
    "for item in steps():\n    print(item)",
    "g = relay($small)\nfor k in list($iter)[:4]:\n    print(next(g) if k == 1 else g.throw($error(k)) if k == 2 else g.send(k % 2 or None))\n"
    "    if $bool: g.close()\nprint(list(g))",
    "def steps():\n    $outer $state\n    for i in range(2):\n        try:\n            print([$int, (yield $any), $int], i + ((yield) or 1))\n"
    "            $simple\n        except $error:\n            yield $any\n            if $bool: raise\n        finally:\n            $simple\n"
    "            yield i if $bool else (yield j)\nprint(list(steps()))",
    "try:\n    try:\n        $simple\n        raise $error($int)\n    except $error:\n        $simple\n        raise\n    finally:\n        $simple\n"
    "except Exception as e:\n    print(type(e).__name__, type(e.__context__).__name__, e.__cause__)",
    "def inner():\n    $outer $state\n    for i in range(3):\n        try:\n            $simple\n            return i\n        finally:\n"
    "            if $bool: continue\n            if $bool: break\n    return $any\nprint(inner())",
    "for k, _ in zip(xs, range(6)):\n    $simple\n    print(k)",
    "for k, _ in zip(d, range(6)):\n    d.pop($str, 0)\n    print(k)",
    "def inner():\n    if $bool: k = $int\n    late = lambda: k\n    if $bool: del k\n    return late()\nprint(inner())",
    "class Logged(dict):\n    def __missing__(self, k): return $any\n    def __setitem__(self, k, w): super().__setitem__(k, seen(w))\n"
    "    def __getattr__(self, k): return self[k]\nown = Logged($dict)\nown[$str] += $int\nown.update(q=1)\nprint(own, own.a, own | $dict)",
    "class Row(list):\n    def __getitem__(self, k): return seen(k)\n    def __iadd__(self, k): return Row([k])\n"
    "own = Row($iter)\nprint(own[$slice], [*own], own + $ints, own $cmp $ints, $int in own)\nown += $int\nprint(own)",
    "def counter(n):\n    def add(k):\n        nonlocal n\n        n += k\n        return n\n    return add\nfn = counter($int)",
    "class Local(Vec):\n    j = $int\n    z = [j for _ in range(j % 3)]\n    def get(self, k=j): return k, j, self.j, $any\n"
    "print(Local($num).get(), Local.z)",
    "class Guard:\n    def __enter__(self): return $int\n    def __exit__(self, kind, e, tb):\n        print(kind and kind.__name__, e)\n"
    "        return $bool\nwith Guard() as i:\n$block",
    "match $any:\n    case 0 | 2.5 | 'a' | None | Phase.A: print('value')\n    case True: print('true')\n"
    "    case Point(1, q) | Vec(y=q) if $bool: print('record', q)\n    case [p, *q]: print('sequence', p, q)\n"
    "    case {'a': p, **q}: print('mapping', p, q)\n    case int(p) | str(p): print('class', p)\n    case _: $simple",
]
