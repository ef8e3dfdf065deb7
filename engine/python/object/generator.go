package object

import "slices"

// GeneratorType is the type of generators.
var GeneratorType = NewType("generator")

const generatorBytes = 192

// Generator is a suspended call. It has no goroutine: its code keeps its place in the frame's slots, and finds its
// way back there while Resuming is set.
type Generator struct {
	// Resuming is set from the start of a step until the code is back at its yield.
	Resuming bool
	// Suspended is set by the code when it yields.
	Suspended bool
	// Sent is the value of the yield that is being resumed, unless it is to raise Thrown.
	Sent   Value
	Thrown *Exception
	// NeedsClose is set by the code when it yields where closing it would run a finally, with or except block.
	NeedsClose bool

	frame     Frame
	bornDepth int
	bornAt    int64 // the work done by then
	running   bool
	finished  bool
	raised    bool // an exception ended it
	listed    bool // in the thread's cleanups
}

func (t *Thread) newGenerator(fn *Function, slots []Value) Value {
	t.Alloc(generatorBytes + len(slots)*ValueBytes)
	g := &Generator{bornDepth: t.depth, bornAt: t.WorkDone()}
	g.frame = Frame{T: t, Slots: slices.Clone(slots), Module: fn.Module, Function: fn, Generator: g}
	return Of(g)
}

// Type implements Object.
func (*Generator) Type() *Type { return GeneratorType }

// Measure implements Measurable.
func (g *Generator) Measure(m *Meter) {
	m.Add(generatorBytes)
	m.Values(g.frame.Slots)
	m.Visit(Of(g.frame.Function), g.Sent, g.frame.Result)
}

// JustMade reports whether the running function's latest call made g, so that nothing else can refer to it yet.
func (g *Generator) JustMade(t *Thread) bool {
	return g.bornDepth == t.depth && g.bornAt == t.WorkDone()
}

// Next implements Iterator.
func (g *Generator) Next(t *Thread) (Value, bool) { return g.Resume(t, None, nil) }

// Resume runs to the next yield, where the last one gives sent or raises thrown. It returns what was yielded and
// true, or what was returned and false.
func (g *Generator) Resume(t *Thread, sent Value, thrown *Exception) (Value, bool) {
	switch {
	case g.running:
		panic(t.ValueErrorf("generator already executing"))
	case !g.Suspended && thrown != nil:
		g.finish(t)
		panic(t.Raise(thrown))
	case g.finished:
		if g.raised && g.frame.Function.Code.Hidden && !t.InVersion1() {
			// CPython's itertools are no generators, and go on.
			panic(t.Refusef("going on with a library's iterator after an exception is not supported; " +
				"catch the exception inside the function or the iterator that raises it"))
		}
		return None, false
	case !g.Suspended && sent != None:
		panic(t.TypeErrorf("can't send non-None value to a just-started generator"))
	}
	t.Work(workPerCall)
	g.Resuming, g.Suspended, g.NeedsClose, g.running = g.Suspended, false, false, true
	g.Sent, g.Thrown = sent, thrown
	t.Enter()
	mark := t.top
	g.frame.caller, t.frame = t.frame, &g.frame
	result := g.frame.Function.Code.Body(&g.frame) // if it raises, Try calls unwind
	t.frame, t.top = g.frame.caller, mark
	t.Leave()
	g.running, g.frame.caller, g.Thrown = false, nil, nil
	if !g.Suspended {
		g.finish(t)
		return result, false
	}
	if g.NeedsClose != g.listed {
		g.list(t, g.NeedsClose)
	}
	return result, true
}

// unwind ends the generators whose frames an exception left on its way to a frame, and returns what it has become.
func (t *Thread) unwind(e *Exception, to *Frame) *Exception {
	for t.frame != to {
		frame := t.frame
		g := frame.Generator
		if g != nil && e.Is(StopIteration) {
			e = t.LeavingGenerator(e)
		}
		t.frame = frame.caller
		if g != nil {
			g.running, g.raised, g.frame.caller, g.Thrown = false, true, nil, nil
			g.finish(t)
		}
	}
	return e
}

// LeavingGenerator returns, for a panic, what an exception becomes when a generator does not catch it.
func (t *Thread) LeavingGenerator(e *Exception) *Exception {
	if !e.Is(StopIteration) {
		return t.Reraise(e)
	}
	if t.inLibrary() && !t.InVersion1() {
		panic(t.Refusef("a StopIteration that passes through a library's iterator is not supported; give next() a default"))
	}
	wrapper := t.Errorf(RuntimeError, "generator raised StopIteration")
	wrapper.Cause, wrapper.Context, wrapper.SuppressContext = e, e, true
	return wrapper
}

func (g *Generator) finish(t *Thread) {
	g.finished, g.Suspended, g.frame.Slots, g.frame.Result = true, false, nil, Value{}
	g.list(t, false)
}

func (g *Generator) list(t *Thread, listed bool) {
	if listed == g.listed {
		return
	}
	g.listed = listed
	if listed {
		t.cleanups = append(t.cleanups, g)
		return
	}
	t.Work(len(t.cleanups))
	t.cleanups = slices.DeleteFunc(t.cleanups, func(other *Generator) bool { return other == g })
}

// Close raises GeneratorExit at the generator's yield.
func (g *Generator) Close(t *Thread) {
	if !g.running && (!g.Suspended || !g.NeedsClose) {
		g.finish(t)
		return
	}
	yielded := false
	t.Catch(GeneratorExit, func() { _, yielded = g.Resume(t, None, t.NewException(GeneratorExit)) })
	if yielded {
		panic(t.Errorf(RuntimeError, "generator ignored GeneratorExit"))
	}
}

// CheckGenerators refuses a finished run that left a generator suspended inside a try or with block. CPython runs
// that block's cleanup when the last reference goes, at a moment that only counting references can tell.
func (t *Thread) CheckGenerators() {
	if len(t.cleanups) == 0 {
		return
	}
	frame := &t.cleanups[0].frame
	stop := t.Refusef("the generator %s was left unfinished inside a try or with block; run it to its end, "+
		"or call its close()", frame.Function.Code.Name)
	if !frame.Function.Code.Hidden {
		stop.Trace = []TraceEntry{{frame.Function.Code.Name, frame.Place}}
	}
	panic(stop)
}
