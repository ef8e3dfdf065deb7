package object

import (
	"errors"
	"math"
	"runtime"
	"runtime/metrics"
)

// The sizes that the memory limit counts. They are near Go's own, but fixed, so that counts are the same everywhere.
const (
	// ValueBytes is the size of one slot of a list or a tuple.
	ValueBytes = 16
	// ObjectBytes is what any object costs, besides what it tells the Meter.
	ObjectBytes = 48
)

const (
	workPerAllocation = 8
	bytesPerWork      = 16
	workPerMeasured   = 32
	// heapBackstop is how many times its memory limit a run may add to Go's heap.
	heapBackstop = 8
)

// ErrHeapExhausted stops a run that holds far more memory than its limit in temporaries that no measurement reaches.
// Unlike the limits, it depends on the process, so it is no verdict on the program.
var ErrHeapExhausted = errors.New("memory limit: the server's heap grew too much while this program ran")

type memoryAccount struct {
	issued    int64 // all the headroom handed out so far
	heapFloor int64 // the least live heap seen at a measurement
	gate      Gate  // nil if the run has none
	admitted  bool  // whether it holds a place in the gate
}

// Alloc charges for bytes that are about to be allocated.
func (t *Thread) Alloc(bytes int) {
	t.headroom -= int64(bytes)
	t.fuel -= int64(workPerAllocation + bytes/bytesPerWork)
	if t.headroom|t.fuel < 0 {
		t.settle(int64(bytes))
	}
}

// AllocItems charges for n items of a size, where the product may overflow.
func (t *Thread) AllocItems(n, size int) {
	if size > 0 && n > math.MaxInt64/4/size {
		panic(t.outOfMemory())
	}
	t.Alloc(max(n, 0) * size)
}

// buffer stands on the stack for memory that only Go code refers to.
type buffer struct{ bytes int }

func (*buffer) Type() *Type        { return ObjectType }
func (b *buffer) Measure(m *Meter) { m.Add(b.bytes) }

// keepBuffer counts bytes as live until the running builtin or statement ends, unless they are few.
func (t *Thread) keepBuffer(bytes int) {
	const negligible = 4 << 10
	if bytes > negligible {
		t.Keep(Of(&buffer{bytes}))
	}
}

func (t *Thread) outOfMemory() *Stop {
	return t.Limitf("memory", "the program's values need more than %d MB", t.limits.MemoryBytes>>20)
}

// settle measures live memory once the headroom is spent. A program close to its allowance still gets a quarter of
// that as headroom, which bounds both the time spent measuring and the overshoot.
func (t *Thread) settle(pending int64) {
	if t.headroom < 0 {
		live := t.liveBytes() + pending
		if live > t.limits.MemoryBytes {
			panic(t.outOfMemory())
		}
		if live > t.allowance() {
			t.awaitAdmission()
		}
		allocated := t.memory.issued - t.headroom
		t.checkHeap(allocated)
		t.headroom = max(t.allowance()-live, t.allowance()/4)
		t.memory.issued = allocated + t.headroom
	}
	t.Work(0)
}

func (t *Thread) checkHeap(allocated int64) {
	most := max(heapBackstop*t.limits.MemoryBytes, 1<<30)
	if min(t.heapGrowth(), allocated) <= most {
		return
	}
	// Go counts as live all that was allocated during its last collection, which on a busy server is mostly garbage.
	runtime.GC()
	if t.heapGrowth() > most {
		panic(t.Abort(ErrHeapExhausted))
	}
}

func (t *Thread) heapGrowth() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	heap := int64(sample[0].Value.Uint64())
	if t.memory.heapFloor == 0 || heap < t.memory.heapFloor {
		t.memory.heapFloor = heap
	}
	return heap - t.memory.heapFloor
}

// liveBytes walks all that the program can reach. It also drops the references that only spare slots, spare frames
// and caches hold, so that Go can free what is not counted.
func (t *Thread) liveBytes() int64 {
	m := &Meter{seen: map[any]struct{}{}}
	for _, stack := range append(t.retired, t.stack) {
		used := min(t.top, len(stack))
		clear(stack[used:])
		m.Values(stack[:used])
	}
	for frame := t.frame; frame != nil; frame = frame.caller {
		m.Once(frame)
		frame.Measure(m)
	}
	for _, frame := range t.frames {
		if m.Once(frame) {
			*frame = Frame{T: t}
		}
	}
	clear(t.inRepr[len(t.inRepr):cap(t.inRepr)])
	for _, module := range t.modules {
		clear(module.Caches)
		m.Visit(Of(module))
	}
	for _, generator := range t.cleanups {
		m.Visit(Of(generator))
	}
	if t.Handling != nil {
		m.Visit(t.Handling.Self)
	}
	for len(m.pending) > 0 && m.bytes <= t.limits.MemoryBytes {
		last := len(m.pending) - 1
		next := m.pending[last]
		m.pending = m.pending[:last]
		next.Measure(m)
	}
	t.fuel -= m.visits + int64(len(m.seen))*workPerMeasured
	return m.bytes
}

// Meter adds up the memory that a program can reach.
type Meter struct {
	bytes   int64
	visits  int64
	seen    map[any]struct{}
	pending []Measurable
}

// Add counts bytes.
func (m *Meter) Add(bytes int) { m.bytes += int64(bytes) }

// Once reports whether this is the first time that the meter meets a pointer, such as one to a shared buffer.
func (m *Meter) Once(pointer any) bool {
	before := len(m.seen)
	m.seen[pointer] = struct{}{}
	return len(m.seen) > before
}

// Visit counts the objects among values, and all that they hold, each once. Absent values are skipped.
func (m *Meter) Visit(values ...Value) {
	m.visits += int64(len(values))
	for _, v := range values {
		o := v.Object()
		if o == nil || !m.Once(o) {
			continue
		}
		m.bytes += ObjectBytes
		if measurable, ok := o.(Measurable); ok {
			m.pending = append(m.pending, measurable)
		}
	}
}

// Values counts a slice of values and visits them.
func (m *Meter) Values(values []Value) {
	m.Add(len(values) * ValueBytes)
	m.Visit(values...)
}
