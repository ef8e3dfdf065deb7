package builtin

import (
	"math"
	"math/big"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/format"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

const (
	comparisons = " lt le eq ne gt ge"
	arithmetic  = "add radd sub rsub mul rmul truediv rtruediv floordiv rfloordiv mod rmod pow rpow divmod rdivmod " +
		"neg pos abs bool int float hash repr format" + comparisons
	workPerRound = 150
)

var nameRound = object.NewName("__round__")

func defineNumbers() {
	object.NoneType.Lacks = "-"
	object.BoolType.Lacks = "-"
	object.BoolType.Constructor("bool(x=, /)", func(t *thread, a []value) value { return object.Bool(flag(t, a[0])) })
	defineInt(object.IntType)
	defineFloat(object.FloatType)
}

func defineInt(c *object.Type) {
	c.Lacks = "to_bytes from_bytes"
	c.Constructor("int(x=, /, base=)", newInt)
	c.AllowSubclasses(true)
	c.Expose(arithmetic + " index invert and rand or ror xor rxor lshift rlshift rshift rrshift")
	itself := func(_ *thread, self value) value { return object.Int(self.Int()) }
	c.Getter("real", itself)
	c.Getter("numerator", itself)
	c.Getter("imag", func(*thread, value) value { return object.Int(0) })
	c.Getter("denominator", func(*thread, value) value { return object.Int(1) })
	for _, name := range []string{"conjugate", "__trunc__", "__floor__", "__ceil__"} {
		c.Method(name+"()", func(t *thread, a []value) value { return itself(t, a[0]) })
	}
	c.Method("bit_length()", func(_ *thread, a []value) value { return integer(bits.Len64(magnitude(a[0].Int()))) })
	c.Method("bit_count()", func(_ *thread, a []value) value { return integer(bits.OnesCount64(magnitude(a[0].Int()))) })
	c.Method("is_integer()", func(*thread, []value) value { return object.True })
	c.Method("as_integer_ratio()", func(t *thread, a []value) value { return t.Pair(itself(t, a[0]), object.Int(1)) })
	c.Method("__round__(ndigits=, /)", func(t *thread, a []value) value {
		if !a[1].Given() {
			return itself(t, a[0])
		}
		t.Work(workPerRound)
		rounded, err := format.RoundInt(a[0].Int(), t.ToInt(a[1]))
		t.Check(err)
		return object.Int(rounded)
	})
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func newInt(t *thread, args []value) value {
	x, base := args[0], args[1]
	if x.IsAbsent() && base.IsAbsent() {
		return object.Int(0)
	}
	if base.IsAbsent() {
		if n, ok := t.TryTruncate(x); ok {
			return object.Int(n)
		}
	}
	radix := index(t, base, 10)
	text, isText := x.AsString()
	switch {
	case radix < 0 || radix == 1 || radix > 36:
		panic(t.ValueErrorf("int() base must be >= 2 and <= 36, or 0"))
	case isText:
	case base.IsAbsent():
		panic(t.TypeErrorf("int() argument must be a string, a bytes-like object or a real number, not '%s'", x.TypeName()))
	default:
		panic(t.TypeErrorf("int() can't convert non-string with explicit base"))
	}
	t.Work(workPerRound + 4*len(text))
	n, err := format.ParseInt(text, radix)
	t.Check(err)
	return object.Int(n)
}

func defineFloat(c *object.Type) {
	c.Lacks = "hex fromhex"
	c.Constructor("float(x=, /)", newFloat)
	c.AllowSubclasses(true)
	c.Expose(arithmetic)
	c.Getter("real", func(_ *thread, self value) value { return self })
	c.Getter("imag", func(*thread, value) value { return object.Float(0) })
	c.Method("conjugate()", func(_ *thread, a []value) value { return a[0] })
	c.Method("is_integer()", func(_ *thread, a []value) value {
		x := a[0].Float()
		return object.Bool(x == math.Trunc(x) && !math.IsInf(x, 0))
	})
	for name, round := range map[string]func(float64) float64{"trunc": math.Trunc, "floor": math.Floor, "ceil": math.Ceil} {
		c.Method("__"+name+"__()", func(t *thread, a []value) value { return object.Int(t.FloatToInt(round(a[0].Float()))) })
	}
	c.Method("__round__(ndigits=, /)", func(t *thread, a []value) value { return roundFloat(t, a[0].Float(), a[1]) })
	c.Method("as_integer_ratio()", func(t *thread, a []value) value {
		t.Work(workPerRound)
		ratio := new(big.Rat).SetFloat64(a[0].Float())
		if ratio == nil {
			t.FloatToInt(a[0].Float())
		}
		if !ratio.Num().IsInt64() || !ratio.Denom().IsInt64() {
			panic(t.Overflow())
		}
		return t.Pair(object.Int(ratio.Num().Int64()), object.Int(ratio.Denom().Int64()))
	})
}

func newFloat(t *thread, args []value) value {
	if x, ok := t.TryFloat(args[0].Or(object.Int(0))); ok {
		return object.Float(x)
	}
	text, ok := args[0].AsString()
	if !ok {
		panic(t.TypeErrorf("float() argument must be a string or a real number, not '%s'", args[0].TypeName()))
	}
	t.Work(workPerRound + 4*len(text))
	x, err := format.ParseFloat(text)
	t.Check(err)
	if math.IsNaN(x) && strings.Contains(text, "-") && !t.InVersion1() {
		x = math.Copysign(x, -1)
	}
	return object.Float(x)
}

func roundFloat(t *thread, x float64, digits value) value {
	if !digits.Given() {
		return object.Int(t.FloatToInt(math.RoundToEven(x)))
	}
	n := t.ToInt(digits)
	t.Work(workPerRound + 4*(int(min(magnitude(n), 400))+int(magnitude(int64(math.Ilogb(x)))%1100)))
	rounded, err := format.Round(x, n)
	t.Check(err)
	return object.Float(rounded)
}

func numberFunctions() []*object.Builtin {
	inBase := func(name, spec string) *object.Builtin {
		return object.NewBuiltin(name+"(number, /)", func(t *thread, a []value) value {
			return t.Str(t.Formatted(format.Int(t.ToInt(a[0]), spec)))
		})
	}
	return []*object.Builtin{
		inBase("bin", "#b"),
		inBase("oct", "#o"),
		inBase("hex", "#x"),
		object.NewBuiltin("abs(x, /)", func(t *thread, a []value) value { return t.Unary(object.Abs, a[0]) }),
		object.NewBuiltin("divmod(x, y, /)", func(t *thread, a []value) value { return t.Binary(object.DivMod, a[0], a[1]) }),
		object.NewBuiltin("pow(base, exp, mod=)", power),
		object.NewBuiltin("round(number, ndigits=)", round),
		object.NewBuiltin("chr(i, /)", character),
		object.NewBuiltin("ord(c, /)", func(t *thread, a []value) value {
			text, ok := a[0].AsString()
			if !ok {
				panic(t.TypeErrorf("ord() expected string of length 1, but %s found", a[0].TypeName()))
			}
			if n := t.Len(a[0].Plain()); n != 1 {
				panic(t.TypeErrorf("ord() expected a character, but string of length %d found", n))
			}
			r, _ := utf8.DecodeRuneInString(text)
			return object.Int(int64(r))
		}),
	}
}

func round(t *thread, args []value) value {
	if args[0].IsFloat() {
		return roundFloat(t, args[0].Float(), args[1])
	}
	digits := args[1:]
	if !args[1].Given() {
		digits = nil
	}
	rounded, ok := t.CallSpecial(args[0], nameRound, digits...)
	if !ok {
		panic(t.TypeErrorf("type %s doesn't define __round__ method", args[0].TypeName()))
	}
	return rounded
}

func power(t *thread, args []value) value {
	if !args[2].Given() {
		return t.Binary(object.Pow, args[0], args[1])
	}
	if !args[0].IsInt() || !args[1].IsInt() || !args[2].IsInt() || args[2].Int() < 1 {
		panic(t.Refusef("pow() with a modulus takes three ints, the last positive; write base ** exp %% mod"))
	}
	t.Work(20 * workPerRound)
	modulus := big.NewInt(args[2].Int())
	base := new(big.Int).Mod(big.NewInt(args[0].Int()), modulus)
	result := base.Exp(base, big.NewInt(args[1].Int()), modulus)
	if result == nil {
		panic(t.ValueErrorf("base is not invertible for the given modulus"))
	}
	return object.Int(result.Int64())
}

func character(t *thread, args []value) value {
	code := t.ToInt(args[0])
	switch {
	case code != int64(int32(code)):
		panic(t.Errorf(object.OverflowError, "Python int too large to convert to C int"))
	case code < 0 || code > utf8.MaxRune:
		panic(t.ValueErrorf("chr() arg not in range(0x110000)"))
	case !utf8.ValidRune(rune(code)):
		panic(t.Refusef("surrogate code points are not supported; use the whole character's code"))
	}
	return t.Str(string(rune(code)))
}
