package object

import (
	"fmt"
	"strings"
)

// Limits bound one run. Each is counted by the interpreter, so a program meets it at the same point on any machine.
type Limits struct {
	// Work is in units of about one operator or one element copied. Thread.Grant adds to it.
	Work int64
	// MemoryBytes bounds the values that are reachable at one time.
	MemoryBytes int64
	// Recursion bounds nested calls, and nested containers and iterators where an operation descends into them.
	Recursion int
	// PrintedBytes bounds all that is printed.
	PrintedBytes int
}

// workBetweenPolls is how much work passes between two looks at the budget and at cancellation.
const workBetweenPolls = 1 << 16

// initialStackSlots is enough for most programs.
const initialStackSlots = 256

// Thread is the state of one run. It is used by one goroutine at a time.
type Thread struct {
	fuel     int64 // the work left until the next poll
	headroom int64 // the bytes that may be allocated until live memory is next measured
	depth    int
	limits   Limits

	stack   []Value // locals, arguments and kept temporaries, up to top
	top     int
	retired [][]Value // smaller stacks that running frames may still use
	frame   *Frame
	frames  []*Frame // one to reuse for each depth

	// Version is that of the language.
	Version Version
	// Handling is the exception that the running except or finally block is handling, or nil.
	Handling *Exception
	// Cancelled, if set, is polled while the program works. An error from it stops the program.
	Cancelled func() error
	// Importer runs a library's source. The compiler provides it.
	Importer func(t *Thread, module *Module)
	// Libraries are the modules that can be imported, by dotted name.
	Libraries map[string]*Library

	// NewResult says whether the latest operator on objects was an ArrayBinary, whose result nothing else can reach yet.
	NewResult bool

	// UnorderedReads counts the comprehensions that have read a set in an order that may not be CPython's.
	UnorderedReads int

	workIssued int64 // all the fuel handed out so far
	memory     memoryAccount
	printed    strings.Builder
	modules    []*Module
	state      map[any]any
	classEpoch uint64 // rises when a class changes, which voids every AttrCache
	identities int64  // how many objects have been given an identity hash
	hashVaries bool   // whether the latest hash would differ between two runs of CPython
	hashing    int    // how many __hash__ methods are running
	inRepr     []Object
	cleanups   []*Generator // generators suspended where CPython would run code on discarding them
}

// NewThread returns the state for a new run.
func NewThread(limits Limits) *Thread {
	return &Thread{
		Version:    Latest,
		limits:     limits,
		headroom:   limits.MemoryBytes,
		memory:     memoryAccount{issued: limits.MemoryBytes},
		stack:      make([]Value, initialStackSlots),
		classEpoch: 1,
	}
}

// Work charges n units of work, and stops the program if it is past its limit or cancelled.
func (t *Thread) Work(n int) {
	t.fuel -= int64(n)
	if t.fuel < 0 {
		t.refuel()
	}
}

func (t *Thread) refuel() {
	done := t.WorkDone()
	if done > t.limits.Work || done < 0 {
		panic(t.Limitf("work", "the program computed too much between steps. Is a loop endless?"))
	}
	t.checkCancelled()
	t.fuel = min(workBetweenPolls, t.limits.Work-done)
	t.workIssued = done + t.fuel
}

// WorkDone returns the work charged so far.
func (t *Thread) WorkDone() int64 { return t.workIssued - t.fuel }

// Grant raises the limit on work, as a host does for each step of physics.
func (t *Thread) Grant(work int64) { t.limits.Work += work }

// Enter counts one level of recursion, until Leave. Catching an exception restores the count, so Leave needs no defer.
func (t *Thread) Enter() {
	t.depth++
	if t.depth > t.limits.Recursion {
		panic(t.tooDeep())
	}
}

//go:noinline
func (t *Thread) tooDeep() *Stop {
	return t.Limitf("recursion", "calls or values are nested more than %d deep", t.limits.Recursion)
}

// Leave ends a level of recursion.
func (t *Thread) Leave() { t.depth-- }

// inLibrary reports whether the running code is a library's.
func (t *Thread) inLibrary() bool { return t.frame != nil && t.frame.Function.Code.Hidden }

// Mark returns the height of the stack, for Release.
func (t *Thread) Mark() int { return t.top }

// Release drops all that was reserved or kept since Mark.
func (t *Thread) Release(mark int) { t.top = mark }

// Reserve returns n absent slots on the stack, where the memory limit sees what they hold.
func (t *Thread) Reserve(n int) []Value {
	if t.top+n > len(t.stack) {
		t.growStack(n)
	}
	slots := t.stack[t.top : t.top+n : t.top+n]
	t.top += n
	for i := n - 1; i >= 0; i-- { // quicker than clear for a few slots
		slots[i] = Value{}
	}
	return slots
}

func (t *Thread) growStack(n int) {
	size := 2 * (t.top + n)
	t.AllocItems(size, ValueBytes)
	t.retired = append(t.retired, t.stack)
	t.stack = make([]Value, size)
}

// Keep counts v as live memory until the running builtin or statement ends.
func (t *Thread) Keep(v Value) {
	if t.top >= len(t.stack) {
		t.growStack(1)
	}
	t.stack[t.top] = v
	t.top++
}

// Print adds to the printed text.
func (t *Thread) Print(text string) {
	if t.printed.Len()+len(text) > t.limits.PrintedBytes {
		panic(t.Limitf("printed text", "the program printed more than %d bytes", t.limits.PrintedBytes))
	}
	t.printed.WriteString(text)
}

// Printed returns all that the program has printed.
func (t *Thread) Printed() string { return t.printed.String() }

// State returns what this run keeps under key, which create makes at the first call. It is not measured.
func (t *Thread) State(key any, create func() any) any {
	if state, ok := t.state[key]; ok {
		return state
	}
	if t.state == nil {
		t.state = map[any]any{}
	}
	state := create()
	t.state[key] = state
	return state
}

// Try runs body, and returns the exception that it raised, or nil. A Stop passes through.
func (t *Thread) Try(body func()) *Exception {
	top, depth, frame, handling, hashing, inRepr := t.top, t.depth, t.frame, t.Handling, t.hashing, len(t.inRepr)
	switch thrown := recovered(body).(type) {
	case nil:
		return nil
	case *Exception:
		thrown = t.unwind(thrown, frame)
		t.top, t.depth, t.Handling, t.hashing = top, depth, handling, hashing
		t.inRepr = t.inRepr[:inRepr]
		return thrown
	default:
		panic(thrown)
	}
}

// Interrupted runs body, which calls no function that is still running when it panics with signal, and reports
// whether it did.
func (t *Thread) Interrupted(signal any, body func()) bool {
	top := t.top
	thrown := recovered(body)
	if thrown != nil && thrown != signal {
		panic(thrown)
	}
	t.top = top
	t.Work(workPerRaise)
	return thrown != nil
}

// recovered lets the stack unwind before its caller panics again. Panicking inside a deferred call would take
// time quadratic in the depth.
func recovered(body func()) (thrown any) {
	defer func() { thrown = recover() }()
	body()
	return nil
}

// Guard runs body and returns what ended it early, or nil. No panic escapes. After a Stop that is not Raised, the
// thread must not run anything more.
func (t *Thread) Guard(body func()) *Stop {
	var stop *Stop
	thrown := recovered(func() {
		if exception := t.Try(body); exception != nil {
			stop = t.uncaught(exception)
		}
	})
	switch thrown := thrown.(type) {
	case nil:
		return stop
	case *Stop:
		return thrown
	default:
		return t.stop(Internal, "InternalError", fmt.Sprintf("a fault in the interpreter: %v", thrown))
	}
}
