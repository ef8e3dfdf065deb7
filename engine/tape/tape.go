// Package tape is the format in which everything that went into the physics during a call is stored, step by step.
// It knows no physics: package engine writes tapes and plays them. docs/log-format.md gives the bytes.
//
// A tape is a list of operations. An operation has a kind, a number of steps, and parts, which are named vectors:
//
//	Steps      2 steps   ctrl [0.1 0.4]   limit of "hand" [20]
//	Mark                 label of "press"
//
// The list is cut into pieces, and each piece is a blob that can be read alone. Its header names the actuators and
// the mocap bodies, and declares each part that the piece uses. Operations refer to a part by its number there, and hold
// only the elements that differ from its last use. Nothing is an address in MuJoCo's memory, so a tape does not
// depend on MuJoCo's version.
//
// # Other writers
//
// A program under another interpreter steps through engine.Driver, and so writes the same operations.
// Whatever else a writer has to say is a new Kind or a new name of a part, and needs no change in the encoding:
//
//   - A recorded script's write is a part such as state of "qpos". It may be the whole array, since only changes are stored.
//
// Writer and Reader hold one piece at a time, so a tape may have any length. A reader that meets a kind
// that it does not know returns ErrNewer.
package tape

import (
	"errors"
	"fmt"
	"math"
)

// Kind says what an operation does. The numbers are stored.
type Kind uint8

// The kinds of operation.
const (
	// Steps takes steps under the inputs in its parts, and measures the state after the last.
	Steps Kind = iota + 1
	// OpenSteps is Steps without that last measurement. It is the share of a command that comes before a Checkpoint.
	OpenSteps
	// Edit overwrites parts of the state.
	Edit
	// Acknowledge clears the guard's latch.
	Acknowledge
	// Mark names the phase that starts here.
	Mark
	// Checkpoint has the state just past a step, and the peaks so far.
	Checkpoint
	// End closes a tape with its peaks, and with its last state if that is small.
	End
	// Fail closes the tape of a call that failed, in the same way.
	Fail
	// Record has the values that a program keeps at this step. It does nothing to the physics.
	Record
	// The raw kinds are a recorded script's. RawSteps writes to the state and the model, and then calls mj_step for each of its steps.
	RawSteps
	// SecondHalf is one call of mj_step2, with the state at which its first half was computed.
	SecondHalf
	// ControlledStep is one call of mj_step, with what a control callback writes during it.
	ControlledStep
)

var kindNames = [...]string{
	Steps: "steps", OpenSteps: "open steps", Edit: "edit", Acknowledge: "acknowledge", Mark: "mark",
	Checkpoint: "checkpoint", End: "end", Fail: "fail", Record: "record",
	RawSteps: "raw steps", SecondHalf: "second half", ControlledStep: "controlled step",
}

func (k Kind) String() string { return kindNames[k] }

// TakesSteps reports whether an operation of this kind may have steps.
func (k Kind) TakesSteps() bool { return k == Steps || k == OpenSteps || k.IsRaw() }

// IsRaw reports whether it is a recorded script's.
func (k Kind) IsRaw() bool { return k == RawSteps || k == SecondHalf || k == ControlledStep }

// Closes reports whether an operation of this kind is its tape's last.
func (k Kind) Closes() bool { return k == End || k == Fail }

// Op is one operation.
type Op struct {
	Kind  Kind
	Steps int
	Parts []Part
}

// Part is a named vector, which may be empty.
type Part struct {
	Name string
	// Of is the object that it belongs to, such as a body, or a text such as a mark's label.
	Of     string
	Values []float64
}

func (p Part) String() string {
	if p.Of == "" {
		return fmt.Sprintf("%.60s", p.Name)
	}
	return fmt.Sprintf("%.60s of %.60q", p.Name, p.Of)
}

// Find returns the first part with a name, or nil.
func (op *Op) Find(name string) *Part {
	for i := range op.Parts {
		if op.Parts[i].Name == name {
			return &op.Parts[i]
		}
	}
	return nil
}

// Names says what the elements of the vectors of controls and of mocap poses belong to.
type Names struct {
	Actuators []string `msgpack:"actuators,omitempty"`
	Mocap     []string `msgpack:"mocap,omitempty"`
}

// Limits on one piece. They bound a reader's memory.
const (
	MaxPieceBytes = 48 << 20
	// maxNumbers is for all the parts that a header declares.
	maxNumbers = 1 << 22
	maxParts   = 1 << 18
)

// piece is the stored form of some operations.
type piece = pieceOf[[]declaration]

// pieceOf lets the writer give declarations that are encoded already.
type pieceOf[Declarations any] struct {
	// Number is its place in the tape. So no piece can stand twice, and reading costs no more than the stored bytes do.
	Number int `msgpack:"number,omitempty"`
	Names
	Parts Declarations `msgpack:"parts"`
	// Ops repeats itself and Numbers does not, so they compress better apart.
	Ops     []byte `msgpack:"ops"`
	Numbers []byte `msgpack:"numbers"`
}

type declaration struct {
	Name string `msgpack:"name"`
	Of   string `msgpack:"of,omitempty"`
	Size int    `msgpack:"size,omitempty"`
}

var (
	// ErrInvalid is in the error for a tape that no writer can have made.
	ErrInvalid = errors.New("its tape is invalid")
	// ErrNewer is in the error for something recorded that only a later release can have written.
	ErrNewer = errors.New("which this release does not know; upgrade mujoco-mcp")
)

// Invalidf returns an error that has ErrInvalid.
func Invalidf(format string, values ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, values...))
}

// Mismatch is the error for a tape that does not have what was just done or computed.
type Mismatch struct {
	// Step counts from the tape's start.
	Step int64
	// Field and its two values are set if it is a number that differs, and otherwise Problem is.
	Field              string
	Recorded, Replayed float64
	Problem            string
}

func (m *Mismatch) Error() string {
	if m.Field == "" {
		return fmt.Sprintf("at step %d of the call, %s", m.Step, m.Problem)
	}
	return fmt.Sprintf("at step %d of the call, %s is %v where its tape has %v", m.Step, m.Field, m.Replayed, m.Recorded)
}

// Compare returns the first difference between two operations, bit for bit, or nil. step is where they start.
func Compare(step int64, recorded, replayed *Op) *Mismatch {
	differs := func(ours, theirs any) *Mismatch {
		return &Mismatch{Step: step, Problem: fmt.Sprintf("it gives %v where its tape has %v", ours, theirs)}
	}
	if recorded.Kind != replayed.Kind {
		return differs(replayed.Kind, recorded.Kind)
	}
	if recorded.Steps != replayed.Steps {
		return &Mismatch{Step: step, Field: "nsteps", Recorded: float64(recorded.Steps), Replayed: float64(replayed.Steps)}
	}
	for i := range max(len(recorded.Parts), len(replayed.Parts)) {
		a, b := partAt(recorded, i), partAt(replayed, i)
		if a.Name != b.Name || a.Of != b.Of {
			return differs(b, a)
		}
		if len(a.Values) != len(b.Values) {
			return differs(fmt.Sprintf("%d numbers for %v", len(b.Values), b), len(a.Values))
		}
		for n, value := range a.Values {
			if !same(value, b.Values[n]) {
				return &Mismatch{Step: step, Field: a.element(n), Recorded: value, Replayed: b.Values[n]}
			}
		}
	}
	if len(recorded.Parts) != len(replayed.Parts) {
		return differs(fmt.Sprintf("%d parts", len(replayed.Parts)), len(recorded.Parts))
	}
	return nil
}

func partAt(op *Op, i int) Part {
	if i < len(op.Parts) {
		return op.Parts[i]
	}
	return Part{Name: "nothing more"}
}

func (p Part) element(n int) string {
	if len(p.Values) == 1 {
		return p.String()
	}
	return fmt.Sprintf("%v[%d]", p, n)
}

func same(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
