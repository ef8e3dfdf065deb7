// Package numpy is the numpy module of the Python subset, with its common submodules.
//
// It gives numpy 2's answers, to rounding, for arrays of float64, int64 and bool, and refuses the rest. What a
// controller calls at every step is written in Go, on package ndarray. The rest is in source/, in the subset itself.
package numpy

import (
	"embed"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

type (
	thread = object.Thread
	value  = object.Value
)

//go:embed source/*/*.py
var sources embed.FS

// source joins the files of a module.
func source(folder string) string {
	var text strings.Builder
	paths, _ := fs.Glob(sources, "source/"+folder+"/*.py")
	for _, path := range paths {
		content, _ := sources.ReadFile(path) // it is embedded
		text.Write(content)
	}
	return text.String()
}

// Libraries returns numpy and its submodules.
func Libraries() []*object.Library {
	return []*object.Library{
		{
			Name: "numpy", Members: members, Source: source("numpy"), Incomplete: true, Instead: instead(),
			AlsoInWildcard: "exceptions fft linalg polynomial random testing typing frexp gcd lcm ldexp modf",
		},
		{Name: "numpy.fft", Members: fftMembers, Source: source("fft"), Incomplete: true},
		{Name: "numpy.testing", Source: source("testing"), Incomplete: true},
		{Name: "numpy.polynomial", Instead: polynomialInstead},
		{Name: "numpy.polynomial.polynomial", Source: source("polynomial"), Incomplete: true, Instead: polynomialInstead},
		{Name: "numpy.linalg", Members: linalgMembers, Source: source("linalg"), Incomplete: true, Instead: linalgInstead},
		{Name: "numpy.random", Members: randomMembers, Source: source("random"), Incomplete: true, Instead: randomInstead},
		{Name: "numpy.exceptions", Members: func() map[string]value {
			return map[string]value{"AxisError": object.Of(axisError)}
		}},
		{Name: "numpy.typing", Members: func() map[string]value {
			hints := map[string]value{}
			for _, name := range []string{"NDArray", "ArrayLike", "DTypeLike"} {
				hints[name] = object.NewHint("numpy.typing." + name)
			}
			return hints
		}},
	}
}

var polynomialInstead = map[string]string{"Polynomial": "use np.poly1d, or numpy.polynomial.polynomial's functions"}

func members() map[string]value {
	all := object.Functions(slices.Concat(
		creationFunctions(), shapeFunctions(), reductionFunctions(), mathFunctions(), printFunctions())...)
	maps.Copy(all, ufuncs())
	maps.Copy(all, typeMembers())
	maps.Copy(all, complexFunctions())
	maps.Copy(all, map[string]value{
		"pi": object.Float(math.Pi), "e": object.Float(math.E), "inf": object.Float(math.Inf(1)),
		"nan": object.Float(math.NaN()), "newaxis": object.None,
		"True_": object.NpBool(true), "False_": object.NpBool(false),
	})
	for alias, name := range map[string]string{
		"abs": "absolute", "mod": "remainder", "true_divide": "divide", "pow": "power", "bitwise_not": "invert",
		"radians": "deg2rad", "degrees": "rad2deg", "asin": "arcsin", "acos": "arccos", "atan": "arctan",
		"atan2": "arctan2", "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh", "fix": "trunc",
		"amax": "max", "amin": "min", "around": "round", "concat": "concatenate", "asanyarray": "asarray",
		"empty": "zeros", "empty_like": "zeros_like", "permute_dims": "transpose",
	} {
		all[alias] = all[name]
	}
	return all
}

func instead() map[string]string {
	advice := map[string]string{}
	for names, text := range map[string]string{
		"float16 float32 half single longdouble":                      "use float, which is np.float64",
		"int8 int16 int32 intc short uint uint8 uint16 uint32 uint64": "use int, which is np.int64",
		"complex64 complex128 cdouble conj conjugate":                 "keep real and imaginary parts in two arrays",
		"matrix asmatrix mat bmat":                                    "use np.array, np.block and the @ operator",
		"ma":                                                          "use a bool array as a mask",
		"trapz":                                                       "write np.trapezoid",
		"float float_ Inf NaN int":                                    "write float, int, np.inf or np.nan",
		"seterr":                                                      "test results with np.isfinite; warnings are never raised",
		"mgrid ogrid":                                                 "use np.meshgrid with indexing='ij'",
		"load loadtxt genfromtxt save savez savetxt fromfile": "a program has no files; pass data in params, " +
			"and report with sim.metric",
	} {
		for name := range strings.FieldsSeq(names) {
			advice[name] = text
		}
	}
	return advice
}

var (
	linAlgError = object.NewExceptionType("numpy.linalg.LinAlgError", object.ValueError)
	axisError   = object.NewExceptionType("numpy.exceptions.AxisError", object.ValueError)
)

func init() { axisError.Inherit(object.ValueError, object.IndexError) }

// threadHost is a thread as package ndarray sees it.
type threadHost thread

func host(t *thread) ndarray.Host { return (*threadHost)(t) }

func (h *threadHost) Work(units int)  { (*thread)(h).Work(units) }
func (h *threadHost) Alloc(bytes int) { (*thread)(h).Alloc(bytes) }

func (h *threadHost) Errorf(fault ndarray.Fault, format string, values ...any) any {
	t := (*thread)(h)
	if fault == ndarray.Unsupported {
		return t.Refusef(format, values...)
	}
	classes := [...]*object.Type{
		ndarray.ValueError: object.ValueError, ndarray.TypeError: object.TypeError, ndarray.IndexError: object.IndexError,
		ndarray.AxisError: axisError, ndarray.LinAlgError: linAlgError,
	}
	return t.Errorf(classes[fault], format, values...)
}

// inSource returns a name that a module defines in the subset.
func inSource(t *thread, module, name string) value {
	m := t.Import(module).Object().(*object.Module)
	if m.Index == nil {
		t.Importer(t, m)
	}
	return m.Global(t, name)
}
