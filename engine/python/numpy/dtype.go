package numpy

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// dataType is a numpy.dtype. There is one for each supported type.
type dataType struct {
	of       ndarray.DType
	scalar   *object.Type
	kind     string
	itemSize int
}

var dataTypes = [...]dataType{
	{ndarray.Bool, object.NpBoolType, "b", 1},
	{ndarray.Int, object.NpIntType, "i", 8},
	{ndarray.Float, object.NpFloatType, "f", 8},
}

var (
	dtypeType    = object.NewType("numpy.dtype")
	genericType  = object.NewType("numpy.generic")
	numberType   = object.NewType("numpy.number")
	integerType  = object.NewType("numpy.integer")
	floatingType = object.NewType("numpy.floating")
)

func init() {
	numberType.Inherit(genericType)
	integerType.Inherit(numberType)
	floatingType.Inherit(numberType)
	object.NpBoolType.Inherit(genericType)
	object.NpIntType.Inherit(integerType)
	object.NpFloatType.Inherit(floatingType, object.FloatType)
	dtypeType.Generic, numberType.Generic, floatingType.Generic, integerType.Generic = true, true, true, true
	numberType.Lacks, floatingType.Lacks, integerType.Lacks = "-", "-", "bit_count denominator numerator"

	for _, d := range dataTypes {
		d.scalar.Lacks = "-"
		d.scalar.Constructor(d.scalar.Name+"(value=, /)", func(t *thread, args []value) value {
			v := args[0].Or(object.False)
			if _, isText := v.Object().(*object.Str); isText {
				v = t.Call(object.Of([...]*object.Type{object.BoolType, object.IntType, object.FloatType}[d.of]), v)
			}
			return result(build(t, v, d.of, 0))
		})
	}
	dtypeType.Constructor("dtype(dtype, ...)", func(t *thread, args []value) value {
		return dtypeValue(toDType(t, args[0], ndarray.Float))
	})
	getter := func(name string, get func(d *dataType) value) {
		dtypeType.Getter(name, func(_ *thread, self value) value { return get(self.Object().(*dataType)) })
	}
	getter("name", func(d *dataType) value { return object.Text(d.of.String()) })
	getter("kind", func(d *dataType) value { return object.Text(d.kind) })
	getter("type", func(d *dataType) value { return object.Of(d.scalar) })
	getter("itemsize", func(d *dataType) value { return object.Int(int64(d.itemSize)) })
}

func typeMembers() map[string]value {
	all := map[string]value{}
	for name, typ := range map[string]*object.Type{
		"ndarray": arrayType, "dtype": dtypeType, "generic": genericType, "number": numberType,
		"integer": integerType, "floating": floatingType, "float64": object.NpFloatType, "double": object.NpFloatType,
		"int64": object.NpIntType, "int_": object.NpIntType, "intp": object.NpIntType,
		"bool": object.NpBoolType, "bool_": object.NpBoolType,
	} {
		all[name] = object.Of(typ)
	}
	return all
}

func dtypeValue(dtype ndarray.DType) value { return object.Of(&dataTypes[dtype]) }

func (*dataType) Type() *object.Type       { return dtypeType }
func (d *dataType) Repr(*thread) string    { return "dtype('" + d.of.String() + "')" }
func (d *dataType) Display(*thread) string { return d.of.String() }

func (d *dataType) Compare(t *thread, op object.Op, other value) value {
	return object.Bool(object.Holds(op, int(d.of), int(toDType(t, other, ndarray.Float))))
}

// toDType reads a dtype argument.
func toDType(t *thread, v value, fallback ndarray.DType) ndarray.DType {
	if !v.Given() {
		return fallback
	}
	switch named := v.Object().(type) {
	case *dataType:
		return named.of
	case *object.Type:
		switch named {
		case object.FloatType, object.NpFloatType:
			return ndarray.Float
		case object.IntType, object.NpIntType:
			return ndarray.Int
		case object.BoolType, object.NpBoolType:
			return ndarray.Bool
		}
	case *object.Str:
		switch named.String() {
		case "float", "float64", "double", "f8", "d":
			return ndarray.Float
		case "int", "int64", "i8":
			return ndarray.Int
		case "bool", "?":
			return ndarray.Bool
		}
	case *object.List, *object.Tuple, *object.Dict: // the fields of a structured array
		if t.InVersion1() {
			panic(notADType(t, v))
		}
	default:
		panic(notADType(t, v))
	}
	panic(t.Refusef("the dtype %s is not supported; use float, int or bool", t.Repr(v)))
}

func notADType(t *thread, v value) *object.Exception {
	return t.TypeErrorf("Cannot interpret '%s' as a data type", t.Repr(v))
}
