package tape

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Blobs returns a stored piece. It must refuse one of more than MaxPieceBytes without expanding it.
type Blobs func(content.Hash) ([]byte, error)

// Place is where an operation lies in a tape. The zero Place is the tape's start.
type Place struct{ piece, op int }

// Reader gives the operations of a tape, and is safe on any input. It checks the encoding, and that the operations
// agree with the index. What their parts mean is for its caller to check. After an error it must be moved before use.
type Reader struct {
	index *content.Tape
	blobs Blobs

	// loaded is the number of the piece in header, or -1.
	loaded int
	header piece
	// named says that CheckNames has passed that piece.
	named bool
	// values has the latest values of each declared part. They share one array, all.
	values [][]float64
	all    []float64

	position
	// other is the position before op, or if op is to be given again, the one after it.
	other position
	again bool

	ops, numbers []byte
	op           Op
	// failed says that the reader's place is lost.
	failed bool
}

type position struct {
	next Place
	step int64
	// due says that the last step was one that a checkpoint must follow.
	due bool
}

// NewReader returns a reader that is at no place yet. It reads nothing.
func NewReader(index *content.Tape, blobs Blobs) *Reader {
	return &Reader{index: index, blobs: blobs, loaded: -1, failed: true}
}

// Place is that of the next operation.
func (r *Reader) Place() Place { return r.next }

// Step is the number of steps before the next operation.
func (r *Reader) Step() int64 { return r.step }

// MoveTo goes to a place that a reader of this tape has been at. It costs nothing for the next operation, or the last one read.
func (r *Reader) MoveTo(place Place) error {
	if !r.failed && r.next == place {
		return nil
	}
	if !r.failed && r.other.next == place {
		r.position, r.other, r.again = r.other, r.position, !r.again
		return nil
	}
	if err := r.rewind(place.piece); err != nil {
		return err
	}
	for r.next.piece < place.piece || r.next.op < place.op {
		if _, err := r.Next(); err != nil {
			return err
		}
	}
	return nil
}

// rewind goes to the start of a piece, or of the last one before it whose step the index tells.
func (r *Reader) rewind(number int) error {
	r.failed = true
	if err := CheckIndex(r.index); err != nil {
		return err
	}
	for number > 0 && r.index.Pieces[number].Step == 0 {
		number--
	}
	r.step, r.due = r.index.Pieces[number].Step, number > 0
	err := r.enter(number)
	r.other, r.again, r.failed = r.position, false, err != nil
	return err
}

// CheckIndex checks what can be checked of a tape without its pieces.
func CheckIndex(index *content.Tape) error {
	if len(index.Pieces) == 0 || index.Pieces[0].Step != 0 || index.Steps < 0 || index.Every <= 0 || index.Every > math.MaxInt32 {
		return Invalidf("it has no start, or its steps are no count")
	}
	last := int64(0)
	for i, piece := range index.Pieces {
		if piece.Step != 0 && (piece.Step <= last || piece.Step > index.Steps || piece.Step%index.Every != 0) {
			return Invalidf("its piece %d is out of order", i)
		}
		last = max(last, piece.Step)
	}
	return nil
}

// CheckpointBefore is the step of a tape's last checkpoint before a step, or 0 if it has none.
func CheckpointBefore(index *content.Tape, step int64) int64 {
	every := max(index.Every, 1)
	return max(min(step-1, index.Steps), 0) / every * every
}

func (r *Reader) enter(number int) error {
	if number != r.loaded {
		r.loaded = -1
		data, err := r.blobs(r.index.Pieces[number].Blob)
		if err == nil {
			err = r.parseHeader(data)
		}
		if err != nil {
			return err
		}
		if r.header.Number != number {
			return Invalidf("its piece %d was written as piece %d", number, r.header.Number)
		}
		r.loaded = number
	}
	clear(r.all)
	r.next, r.ops, r.numbers = Place{number, 0}, r.header.Ops, r.header.Numbers
	return nil
}

func (r *Reader) parseHeader(data []byte) error {
	r.header, r.named = piece{}, false
	err := content.UnpackKnown(data, &r.header)
	if unknown, isNewer := errors.AsType[*content.UnknownFieldError](err); isNewer {
		return fmt.Errorf("its tape has the key %.60s, %w", unknown.Quoted, ErrNewer)
	}
	if err != nil {
		return Invalidf("a piece cannot be read (%v)", err)
	}
	total, fits := countNumbers(r.header.Parts)
	if !fits {
		return Invalidf("a piece declares more than %d numbers or %d parts", maxNumbers, maxParts)
	}
	r.all, r.values = slices.Grow(r.all[:0], total)[:total], r.values[:0]
	rest := r.all
	for _, part := range r.header.Parts {
		r.values, rest = append(r.values, rest[:part.Size:part.Size]), rest[part.Size:]
	}
	return nil
}

// Next returns the next operation, which is valid until the reader's next use and must not be changed.
// It must not be called past one that closes the tape.
func (r *Reader) Next() (*Op, error) {
	if r.again {
		r.position, r.other, r.again = r.other, r.position, false
		return &r.op, nil
	}
	r.other = r.position
	err := r.read()
	r.failed = r.failed || err != nil
	return &r.op, err
}

func (r *Reader) read() error {
	if len(r.ops) == 0 {
		if err := r.nextPiece(); err != nil {
			return err
		}
	}
	if err := r.decode(); err != nil {
		return err
	}
	op := &r.op
	if claimed := r.index.Pieces[r.next.piece].Step; r.next.op == 0 && claimed != 0 && (op.Kind != Checkpoint || claimed != r.step) {
		return Invalidf("its piece %d does not start with a checkpoint at step %d", r.next.piece, claimed)
	}
	r.next.op++
	if (op.Kind == Checkpoint) != r.due || int64(op.Steps) > r.index.Every-r.step%r.index.Every {
		return Invalidf("its checkpoints are not every %d steps, near step %d", r.index.Every, r.step)
	}
	r.step += int64(op.Steps)
	r.due = op.Steps > 0 && r.step%r.index.Every == 0
	isLast := len(r.ops)+len(r.numbers) == 0 && r.next.piece == len(r.index.Pieces)-1
	if op.Kind.Closes() && (!isLast || r.step != r.index.Steps) {
		return Invalidf("it ends at step %d, before its %d steps or its pieces do", r.step, r.index.Steps)
	}
	return nil
}

func (r *Reader) nextPiece() error {
	if len(r.numbers) > 0 {
		return Invalidf("its piece %d has numbers left over", r.next.piece)
	}
	if r.next.piece+1 == len(r.index.Pieces) {
		return Invalidf("it has no end")
	}
	return r.enter(r.next.piece + 1)
}

func (r *Reader) decode() error {
	kind := r.count(math.MaxUint8)
	if kind >= len(kindNames) {
		return fmt.Errorf("its tape has an operation of kind %d, %w", kind, ErrNewer)
	}
	op, stepsLeft := &r.op, int64(0)
	if op.Kind = Kind(max(kind, 0)); op.Kind.TakesSteps() {
		stepsLeft = min(r.index.Steps-r.step, math.MaxInt32)
	}
	op.Steps, op.Parts = r.count(int(stepsLeft)), op.Parts[:0]
	parts := r.count(len(r.values))
	intact := kind > 0 && op.Steps >= 0 && parts >= 0
	for i := 0; intact && i < parts; i++ {
		number := r.count(len(r.values) - 1)
		if intact = number >= 0 && r.patch(r.values[number]); intact {
			declared := &r.header.Parts[number]
			op.Parts = append(op.Parts, Part{declared.Name, declared.Of, r.values[number]})
		}
	}
	if !intact {
		return Invalidf("operation %d of its piece %d is cut short, or has a number that is out of bounds", r.next.op, r.next.piece)
	}
	return nil
}

// count reads an unsigned number from the operations. It is -1 if there is none, or if it is above most.
func (r *Reader) count(most int) int {
	value, width := binary.Uvarint(r.ops)
	if width <= 0 || value > uint64(most) {
		return -1
	}
	r.ops = r.ops[width:]
	return int(value)
}

// patch reads the elements of a part that have changed, and reports whether they fit it.
func (r *Reader) patch(values []float64) bool {
	for n := -1; ; {
		gap := r.count(len(values) - 1 - n)
		if gap <= 0 {
			return gap == 0
		}
		change, width := binary.Varint(r.numbers)
		if width <= 0 {
			return false
		}
		n, r.numbers = n+gap, r.numbers[width:]
		values[n] = math.Float64frombits(math.Float64bits(values[n]) + uint64(change))
	}
}

// MoveToCheckpoint goes to the checkpoint at a step, so that Next returns it. It reads one piece.
func (r *Reader) MoveToCheckpoint(step int64) error {
	number := 0
	for i, piece := range r.index.Pieces {
		if piece.Step != 0 && piece.Step <= step {
			number = i
		}
	}
	if err := r.rewind(number); err != nil {
		return err
	}
	for r.step < step {
		op, err := r.Next()
		if err != nil {
			return err
		}
		if op.Kind.Closes() {
			break
		}
	}
	if r.step != step || !r.due {
		r.failed = true
		return Invalidf("it has no checkpoint at step %d", step)
	}
	return nil
}

// AtCheckpoint reports whether the next operation is a checkpoint.
func (r *Reader) AtCheckpoint() bool { return r.due }

// CheckNames checks the present piece against its model. It is cheap enough to follow each Next.
func (r *Reader) CheckNames(model Names) error {
	r.named = r.named || slices.Equal(r.header.Actuators, model.Actuators) && slices.Equal(r.header.Mocap, model.Mocap)
	if !r.named {
		return Invalidf("it names other actuators or mocap bodies than its model has")
	}
	return nil
}
