package tape

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	// A piece ends at the first checkpoint past either of these. Reading one then takes about a millisecond.
	pieceSteps = 10_000
	pieceBytes = 192 << 10
	// bytesWithoutCheckpoint ends a piece where no checkpoint comes, as in a program that edits and does not step.
	bytesWithoutCheckpoint = 1 << 20
)

// Sink takes the operations of a tape, in order. It keeps none of their memory.
type Sink interface {
	// Begin comes first. every is the number of steps from one checkpoint to the next.
	Begin(names Names, every int64) (agreed int64)
	Add(*Op) error
}

// Writer is the Sink that encodes a tape. The same operations always give the same bytes.
type Writer struct {
	// Store keeps a finished piece, and returns its name.
	Store func(data []byte) (content.Hash, error)
	// Index lists the stored pieces. It is whole after the operation that closes the tape.
	Index content.Tape

	*draft
	// step is what the index will say of the piece.
	step int64
}

// draft is the piece that is being written.
type draft struct {
	piece piece
	// numbers gives each declared part's place in the header. Its latest values are in last, from its place in starts.
	numbers map[declaration]int
	starts  []int
	last    []float64
	// previous has for each kind the numbers of its latest operation's parts, which the next is likely to repeat.
	previous [len(kindNames)][]int
	// headerBytes is about the header's size, and checkpointed is what size was after the latest checkpoint.
	headerBytes, checkpointed int
	// packed is the encoding of packedParts, which an earlier piece declared.
	packed      msgpack.RawMessage
	packedParts []declaration
}

// drafts lends the memory of one tape to the next, since a study writes thousands of short ones.
var drafts = sync.Pool{New: func() any { return &draft{numbers: map[declaration]int{}} }}

// empty leaves only the names, and the memory.
func (d *draft) empty() {
	d.piece = piece{0, d.piece.Names, d.piece.Parts[:0], d.piece.Ops[:0], d.piece.Numbers[:0]}
	d.starts, d.last, d.headerBytes, d.checkpointed = d.starts[:0], d.last[:0], 0, 0
	for kind := range d.previous {
		d.previous[kind] = d.previous[kind][:0]
	}
	clear(d.numbers)
}

// Begin implements Sink.
func (w *Writer) Begin(names Names, every int64) int64 {
	w.draft = drafts.Get().(*draft)
	w.piece.Names, w.Index.Every = names, every
	return every
}

func (w *Writer) size() int { return w.headerBytes + len(w.piece.Ops) + len(w.piece.Numbers) }

// Add implements Sink.
func (w *Writer) Add(op *Op) error {
	if w.endsBefore(op) {
		if err := w.storePiece(); err != nil {
			return err
		}
		if op.Kind == Checkpoint {
			w.step = w.Index.Steps
		}
	}
	w.encode(op)
	w.Index.Steps += int64(op.Steps)
	if op.Kind == Checkpoint {
		w.checkpointed = w.size()
	}
	if !op.Kind.Closes() {
		return nil
	}
	if err := w.storePiece(); err != nil {
		return err
	}
	drafts.Put(w.draft)
	w.draft = nil
	return nil
}

func (w *Writer) endsBefore(op *Op) bool {
	if op.Kind != Checkpoint {
		return w.size()-w.checkpointed >= bytesWithoutCheckpoint
	}
	startsWithoutState := w.step == 0 && len(w.Index.Pieces) > 0
	return startsWithoutState || w.size() >= pieceBytes || w.Index.Steps-w.step >= pieceSteps
}

func (w *Writer) encode(op *Op) {
	ops := binary.AppendUvarint(append(w.piece.Ops, byte(op.Kind)), uint64(op.Steps))
	ops = binary.AppendUvarint(ops, uint64(len(op.Parts)))
	numbers := w.piece.Numbers
	for i := range op.Parts {
		part := &op.Parts[i]
		number := w.numberOf(&w.previous[op.Kind], i, declaration{part.Name, part.Of, len(part.Values)})
		ops = binary.AppendUvarint(ops, uint64(number))
		last, changed := w.last[w.starts[number]:], -1
		for n, value := range part.Values {
			if change := math.Float64bits(value) - math.Float64bits(last[n]); change != 0 {
				ops, numbers = binary.AppendUvarint(ops, uint64(n-changed)), binary.AppendVarint(numbers, int64(change))
				last[n], changed = value, n
			}
		}
		ops = append(ops, 0)
	}
	w.piece.Ops, w.piece.Numbers = ops, numbers
}

// numberOf finds or declares the part at a position of an operation.
func (w *Writer) numberOf(previous *[]int, position int, part declaration) int {
	if position < len(*previous) && w.piece.Parts[(*previous)[position]] == part {
		return (*previous)[position]
	}
	number, declared := w.numbers[part]
	if !declared {
		const keyBytes = 24
		number = len(w.starts)
		w.numbers[part], w.starts = number, append(w.starts, len(w.last))
		w.last = append(w.last, make([]float64, part.Size)...)
		w.piece.Parts = append(w.piece.Parts, part)
		w.headerBytes += keyBytes + len(part.Name) + len(part.Of)
	}
	if position == len(*previous) {
		*previous = append(*previous, 0)
	}
	(*previous)[position] = number
	return number
}

func (w *Writer) storePiece() error {
	data := w.pack(len(w.Index.Pieces))
	if _, fits := countNumbers(w.piece.Parts); !fits || len(data) > MaxPieceBytes {
		return fmt.Errorf("the model's vectors are too large for a tape, of which a piece holds %d numbers", maxNumbers)
	}
	name, err := w.Store(data)
	if err != nil {
		return err
	}
	w.Index.Pieces = append(w.Index.Pieces, content.Piece{Step: w.step, Blob: name})
	w.step = 0
	w.empty()
	return nil
}

// pack encodes the piece. The trials of a study mostly declare the same parts, and encoding those costs more than the rest.
func (d *draft) pack(number int) []byte {
	if !slices.Equal(d.packedParts, d.piece.Parts) || d.packed == nil {
		d.packedParts, d.packed = slices.Clone(d.piece.Parts), content.Pack(d.piece.Parts)
	}
	return content.Pack(&pieceOf[msgpack.RawMessage]{number, d.piece.Names, d.packed, d.piece.Ops, d.piece.Numbers})
}

func countNumbers(parts []declaration) (total int, fits bool) {
	for _, part := range parts {
		if part.Size < 0 || part.Size > maxNumbers-total {
			return 0, false
		}
		total += part.Size
	}
	return total, len(parts) <= maxParts
}
