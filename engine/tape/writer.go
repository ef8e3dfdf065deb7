package tape

import (
	"encoding/binary"
	"fmt"
	"math"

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

	piece piece
	// step is what the index will say of the piece.
	step int64
	// numbers gives each declared part's place in the header, and last has its latest values.
	numbers map[declaration]int
	last    [][]float64
	// previous has the numbers of the parts of the latest operation, which the next is likely to repeat.
	previous []int
	// headerBytes is about the header's size, and checkpointed is what size was after the latest checkpoint.
	headerBytes, checkpointed int
}

// Begin implements Sink.
func (w *Writer) Begin(names Names, every int64) int64 {
	w.piece.Names, w.Index.Every, w.numbers = names, every, map[declaration]int{}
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
	if op.Kind.Closes() {
		return w.storePiece()
	}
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
		number := w.numberOf(i, declaration{part.Name, part.Of, len(part.Values)})
		ops = binary.AppendUvarint(ops, uint64(number))
		last, changed := w.last[number], -1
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
func (w *Writer) numberOf(position int, part declaration) int {
	if position < len(w.previous) && w.piece.Parts[w.previous[position]] == part {
		return w.previous[position]
	}
	number, declared := w.numbers[part]
	if !declared {
		const keyBytes = 24
		number = len(w.last)
		w.numbers[part], w.last = number, append(w.last, make([]float64, part.Size))
		w.piece.Parts = append(w.piece.Parts, part)
		w.headerBytes += keyBytes + len(part.Name) + len(part.Of)
	}
	if position == len(w.previous) {
		w.previous = append(w.previous, 0)
	}
	w.previous[position] = number
	return number
}

func (w *Writer) storePiece() error {
	w.piece.Number = len(w.Index.Pieces)
	data := content.Pack(&w.piece)
	if _, fits := countNumbers(w.piece.Parts); !fits || len(data) > MaxPieceBytes {
		return fmt.Errorf("the model's vectors are too large for a tape, of which a piece holds %d numbers", maxNumbers)
	}
	name, err := w.Store(data)
	if err != nil {
		return err
	}
	w.Index.Pieces = append(w.Index.Pieces, content.Piece{Step: w.step, Blob: name})
	w.piece = piece{Names: w.piece.Names, Ops: w.piece.Ops[:0], Numbers: w.piece.Numbers[:0]}
	w.step, w.last, w.previous, w.headerBytes, w.checkpointed = 0, nil, nil, 0, 0
	clear(w.numbers)
	return nil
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
