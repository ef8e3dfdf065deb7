package numpy

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy/draw"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var randomInstead = map[string]string{
	"SeedSequence": "pass a list of whole numbers to np.random.default_rng",
	"PCG64":        "write np.random.default_rng(seed)",
}

var streamType = object.NewType("numpy.random._Stream")

// streamBytes is about the size of the larger generator.
const streamBytes = 2560

// workPerDraw is the cost of one random number.
const workPerDraw = 6

// stream is the state behind a Generator or a RandomState, which are written in the subset.
type stream struct{ *draw.Stream }

func (*stream) Type() *object.Type      { return streamType }
func (*stream) Measure(m *object.Meter) { m.Add(streamBytes) }

func randomMembers() map[string]value {
	newStream := func(t *thread, s *draw.Stream) value {
		t.Alloc(streamBytes)
		return object.Of(&stream{s})
	}
	return object.Functions(
		object.NewBuiltin("_pcg64(seeds)", func(t *thread, args []value) value {
			seeds := toInts(t, args[0], nil)
			t.Work(20 * len(seeds))
			return newStream(t, draw.NewPCG64(seeds))
		}),
		object.NewBuiltin("_mt19937(seed)", func(t *thread, args []value) value {
			seed := t.ToIndex(args[0])
			if seed < 0 || seed > math.MaxUint32 {
				panic(t.ValueErrorf("Seed must be between 0 and 2**32 - 1"))
			}
			t.Work(streamBytes / 4)
			return newStream(t, draw.NewMT19937(uint32(seed)))
		}),
	)
}

// sample returns one of Python's numbers if size is None, and otherwise an array of that shape.
func sample(t *thread, size value, dtype ndarray.DType, next func() ndarray.Cell) value {
	if !size.Given() {
		t.Work(workPerDraw)
		return pythonValue(ndarray.Scalar{Cell: next(), DType: dtype})
	}
	a := ndarray.New(host(t), dtype, toInts(t, size, make([]int, 0, 4))...)
	t.Work(workPerDraw * a.Size())
	for i := range a.Buffer() {
		a.Buffer()[i] = next()
	}
	return wrap(a)
}

func init() {
	streamType.Method("uniform(size)", func(t *thread, args []value) value {
		return sample(t, args[1], ndarray.Float, args[0].Object().(*stream).Uniform)
	})
	streamType.Method("normal(size)", func(t *thread, args []value) value {
		return sample(t, args[1], ndarray.Float, args[0].Object().(*stream).Normal)
	})
	streamType.Method("between(low, high, size)", func(t *thread, args []value) value {
		s, low, high := args[0].Object().(*stream), t.ToInt(args[1]), t.ToInt(args[2])
		return sample(t, args[3], ndarray.Int, func() ndarray.Cell {
			return ndarray.IntCell(low + int64(s.UpTo(uint64(high-low))))
		})
	})
	streamType.Method("swap_with(i)", func(t *thread, args []value) value {
		return object.Int(int64(args[0].Object().(*stream).MaskedUpTo(uint64(t.ToInt(args[1])))))
	})
	streamType.Method("refuse(name)", func(t *thread, args []value) value {
		panic(t.Refusef("the random method %s is not supported; draw with random, uniform, normal, choice or "+
			"permutation", t.ToString(args[1])))
	})
}
