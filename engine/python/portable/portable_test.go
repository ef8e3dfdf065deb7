package portable

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

type function struct {
	name   string // in C
	ours   func(x, y float64) float64
	spread float64 // of its usual arguments
}

func unary(name string, f func(float64) float64, spread float64) function {
	return function{name, func(x, _ float64) float64 { return f(x) }, spread}
}

var functions = []function{
	unary("exp", Exp, 30), unary("exp2", Exp2, 30), unary("expm1", Expm1, 2),
	unary("log", Log, 4), unary("log2", Log2, 4), unary("log10", Log10, 4), unary("log1p", Log1p, 1),
	unary("sin", Sin, 20), unary("cos", Cos, 20), unary("tan", Tan, 20),
	unary("asin", Asin, 1), unary("acos", Acos, 1), unary("atan", Atan, 4),
	unary("sinh", Sinh, 5), unary("cosh", Cosh, 5), unary("tanh", Tanh, 5),
	unary("asinh", Asinh, 5), unary("acosh", Acosh, 5), unary("atanh", Atanh, 1),
	unary("cbrt", Cbrt, 100), unary("erf", Erf, 6), unary("erfc", Erfc, 8),
	{"pow", Pow, 20}, {"atan2", Atan2, 3}, {"hypot", Hypot, 3},
}

// arguments returns pairs: special values, usual ones, and ones of every size.
func arguments(spread float64) (pairs [][2]float64) {
	special := []float64{0, 0.5, 1, 2, 3, 10, 709.7, 710.4, 745, math.Pi, math.Pi / 2, 1 - 0x1p-53, 1 + 0x1p-52,
		math.SmallestNonzeroFloat64, math.MaxFloat64, math.Inf(1), math.NaN()}
	for _, x := range special {
		for _, y := range special {
			pairs = append(pairs, [2]float64{x, y}, [2]float64{-x, y}, [2]float64{x, -y}, [2]float64{-x, -y})
		}
	}
	source := rand.NewPCG(1, 2)
	usual := func() float64 { return float64(float64(int64(source.Uint64())) / (1 << 63) * spread) }
	for range 4000 {
		pairs = append(pairs,
			[2]float64{usual(), usual()},
			[2]float64{math.Ldexp(usual(), int(source.Uint64()%80)-40), usual()},
			[2]float64{math.Float64frombits(source.Uint64()), math.Float64frombits(source.Uint64())})
	}
	return pairs
}

// canonicalBits gives all NaNs the same bits.
func canonicalBits(x float64) uint64 {
	if math.IsNaN(x) {
		return math.Float64bits(math.NaN())
	}
	return math.Float64bits(x)
}

// Recorded programs replay only while this digest holds.
func TestBitsArePinned(t *testing.T) {
	digest := sha256.New()
	for _, f := range functions {
		for _, pair := range arguments(f.spread) {
			digest.Write(binary.LittleEndian.AppendUint64(nil, canonicalBits(f.ours(pair[0], pair[1]))))
		}
	}
	assert.Equal(t, "7ca3e3200159304b3f7314548a6be989e38bdd0d557c52268d550df823887081", fmt.Sprintf("%x", digest.Sum(nil)))
}

func TestTanhRoundsAsTheLongWayDoes(t *testing.T) {
	count := 300_000
	if testkit.Torture() {
		count *= 1000
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		if x := math.Ldexp(20*random.Float64(), -(i % 14)); x >= tiny && Tanh(x) != tanh(x).hi {
			t.Fatalf("tanh(%x) is %x, and not %x", x, tanh(x).hi, Tanh(x))
		}
	}
}

func TestGammaIsPinned(t *testing.T) {
	digest := sha256.New()
	for _, pair := range arguments(40) {
		for _, y := range []float64{Gamma(pair[0]), LogGamma(pair[0])} {
			digest.Write(binary.LittleEndian.AppendUint64(nil, canonicalBits(y)))
		}
	}
	assert.Equal(t, "455d9a220b5316f6ca2752064794684990b88abfa611087043d45844f920a57f", fmt.Sprintf("%x", digest.Sum(nil)))
}

func TestExactCasesAreExact(t *testing.T) {
	for n := -22; n <= 22; n++ {
		assert.Equal(t, math.Pow10(n), Pow(10, float64(n)))
		assert.Equal(t, float64(n), Log10(math.Pow10(n)))
		assert.Equal(t, float64(n), Cbrt(float64(n*n*n)))
		assert.Equal(t, float64(n*n*n*n*n), Pow(float64(n), 5))
	}
	for n := -1074; n <= 1023; n++ {
		assert.Equal(t, math.Ldexp(1, n), Exp2(float64(n)))
		assert.Equal(t, float64(n), Log2(math.Ldexp(1, n)))
	}
	assert.Equal(t, 5.0, Hypot(3, 4))
	assert.Equal(t, math.Pi, Acos(-1))
}

const callLibm = `
import array, ctypes, ctypes.util, sys
f = getattr(ctypes.CDLL(ctypes.util.find_library("m")), sys.argv[1])
f.restype, f.argtypes = ctypes.c_double, [ctypes.c_double] * 2
pairs = array.array("d", sys.stdin.buffer.read())
sys.stdout.buffer.write(array.array("d", map(f, pairs[::2], pairs[1::2])))
`

func TestAgreesWithTheCLibrary(t *testing.T) {
	python := testkit.Python(t)
	// The C library rounds these almost always correctly. It is off by a few units in the others.
	nearlyExact := map[string]bool{"exp": true, "log": true, "pow": true, "sin": true, "cos": true, "atan2": true}
	for _, f := range functions {
		pairs := arguments(f.spread)
		input, err := binary.Append(nil, binary.NativeEndian, pairs)
		require.NoError(t, err)
		command := exec.Command(python, "-c", callLibm, f.name)
		command.Stdin = bytes.NewReader(input)
		output, err := command.Output()
		require.NoError(t, err)
		differing := 0
		for i, pair := range pairs {
			want := math.Float64frombits(binary.NativeEndian.Uint64(output[8*i:]))
			got := f.ours(pair[0], pair[1])
			units := int64(canonicalBits(got) - canonicalBits(want))
			if units != 0 {
				differing++
				require.True(t, -4 <= units && units <= 4, "%s%v is %v, not %v", f.name, pair, got, want)
			}
		}
		t.Logf("%s: %d of %d differ", f.name, differing, len(pairs))
		if nearlyExact[f.name] {
			assert.Less(t, differing, len(pairs)/200, f.name)
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	for _, f := range functions {
		b.Run(f.name, func(b *testing.B) {
			for b.Loop() {
				f.ours(0.4*f.spread, 1.7)
			}
		})
	}
}
