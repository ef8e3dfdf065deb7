package tape

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// stored is a tape in memory. reads counts the pieces that were asked for.
type stored struct {
	index  content.Tape
	pieces map[content.Hash][]byte
	reads  int
}

func (s *stored) reader() *Reader {
	return NewReader(&s.index, func(name content.Hash) ([]byte, error) {
		s.reads++
		return s.pieces[name], nil
	})
}

func (s *stored) put(data []byte) (content.Hash, error) {
	s.pieces[content.Sum(data)] = data
	return content.Sum(data), nil
}

const every = 50

func write(t testing.TB, ops []Op) *stored {
	s := &stored{pieces: map[content.Hash][]byte{}}
	w := &Writer{Store: s.put}
	w.Begin(Names{Actuators: []string{"a", "b"}}, every)
	for i := range ops {
		require.NoError(t, w.Add(&ops[i]))
	}
	s.index = w.Index
	return s
}

// randomOps has awkward numbers, and after its first checkpoint, edits of many numbers with no step between them.
func randomOps(steps, edits int) (ops []Op) {
	random := rand.New(rand.NewPCG(1, 2))
	awkward := []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), math.SmallestNonzeroFloat64, 1}
	vector := func(size int) []float64 {
		values := make([]float64, size)
		for i := range values {
			if values[i] = random.NormFloat64(); random.IntN(3) == 0 {
				values[i] = awkward[random.IntN(len(awkward))]
			}
		}
		return values
	}
	for step := 0; step < steps; {
		count := min(random.IntN(9), every-step%every)
		ops = append(ops, Op{Steps, count, []Part{{"ctrl", "", vector(2)}, {"force", fmt.Sprint("body", count), vector(6)}}[:1+count%2]})
		if step += count; count > 0 && step%every == 0 {
			ops = append(ops, Op{Checkpoint, 0, []Part{{"qpos", "", vector(7)}}}, Op{Mark, 0, []Part{{"text", "é\x00", nil}}})
			for ; edits > 0; edits-- {
				ops = append(ops, Op{Edit, 0, []Part{{"qvel", "", vector(1000)}}})
			}
		}
	}
	return append(ops, Op{Kind: End})
}

func TestEveryBitComesBackFromAnyPlace(t *testing.T) {
	t.Parallel()
	ops := randomOps(25_000, 400)
	s := write(t, ops)
	require.Equal(t, s.index, write(t, ops).index)
	require.Zero(t, s.index.Pieces[1].Step, "the edits fill pieces that start with no checkpoint")
	for _, data := range s.pieces {
		require.Less(t, len(data), bytesWithoutCheckpoint+pieceBytes)
	}

	r, places := s.reader(), make([]Place, len(ops))
	require.NoError(t, r.MoveTo(Place{}))
	requireNext := func(i int) {
		op, err := r.Next()
		require.NoError(t, err)
		require.Nil(t, Compare(0, &ops[i], op), "operation %d", i)
	}
	for i := range ops {
		places[i] = r.Place()
		requireNext(i)
	}
	for i := len(ops) - 2; i >= 0; i -= 251 {
		for _, at := range []int{i, i, i + 1} {
			require.NoError(t, r.MoveTo(places[at]))
			requireNext(at)
		}
	}
}

func TestACheckpointIsFoundInOnePiece(t *testing.T) {
	t.Parallel()
	s := write(t, randomOps(45_010, 0))
	require.Greater(t, len(s.index.Pieces), 4)
	for _, step := range []int64{51, s.index.Pieces[2].Step, s.index.Pieces[2].Step + 1, 1e9} {
		r, before := s.reader(), CheckpointBefore(&s.index, step)
		s.reads = 0
		require.NoError(t, r.MoveToCheckpoint(before))
		op, err := r.Next()
		require.NoError(t, err)
		require.Equal(t, []any{Checkpoint, min(step-1, 45_000) / every * every, 1}, []any{op.Kind, r.Step(), s.reads})
	}
	require.ErrorIs(t, s.reader().MoveToCheckpoint(75), ErrInvalid)
}

func readAll(r *Reader) (ops []Op, err error) {
	for err = r.MoveTo(Place{}); err == nil; {
		var op *Op
		if op, err = r.Next(); err == nil {
			ops = append(ops, Op{op.Kind, op.Steps, nil})
			if op.Kind.Closes() {
				break
			}
		}
	}
	return ops, err
}

func TestABadTapeIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	inPiece := func(edit func(*piece)) func(*stored) {
		return func(s *stored) {
			var p piece
			require.NoError(t, content.Unpack(s.pieces[s.index.Pieces[0].Blob], &p))
			edit(&p)
			s.index.Pieces[0].Blob, _ = s.put(content.Pack(&p))
		}
	}
	withBytes := func(data []byte) func(*stored) {
		return func(s *stored) { s.index.Pieces[0].Blob, _ = s.put(data) }
	}
	for says, forge := range map[string]func(*stored){
		"has no start":           func(s *stored) { s.index.Pieces = nil },
		"no count":               func(s *stored) { s.index.Every = 0 },
		"out of order":           func(s *stored) { s.index.Pieces[2].Step = s.index.Pieces[1].Step },
		"does not start with a":  func(s *stored) { s.index.Pieces[1].Step += every },
		"2 was written as piece": func(s *stored) { s.index.Pieces[2].Blob = s.index.Pieces[1].Blob },
		"has no end":             func(s *stored) { s.index.Pieces = s.index.Pieces[:2] },
		"before its 25":          func(s *stored) { s.index.Steps++ },
		"not every 25 steps":     func(s *stored) { s.index.Every = 25 },
		"cannot be read":         withBytes([]byte("\xdd\xff\xff\xff\xff")),
		"declares more than":     inPiece(func(p *piece) { p.Parts[0].Size = math.MaxInt }),
		"or 262144 parts":        inPiece(func(p *piece) { p.Parts = make([]declaration, maxParts+1) }),
		"is cut short":           inPiece(func(p *piece) { p.Numbers = p.Numbers[:9] }),
		"out of bounds":          inPiece(func(p *piece) { p.Parts[0].Size = 1 }),
		"numbers left over":      inPiece(func(p *piece) { p.Numbers = append(p.Numbers, 1) }),
		"kind 99, which this":    inPiece(func(p *piece) { p.Ops[0] = 99 }),
		`key "more", which this`: withBytes(content.Pack(map[string]int{"more": 1})),
	} {
		s := write(t, randomOps(25_010, 0))
		forge(s)
		_, err := readAll(s.reader())
		require.ErrorContains(t, err, says)
		require.NotEqual(t, errors.Is(err, ErrInvalid), errors.Is(err, ErrNewer), says)
	}
}

func TestTheCheckerNamesTheFirstDifference(t *testing.T) {
	t.Parallel()
	step := func(ctrl ...float64) Op { return Op{Steps, 2, []Part{{"ctrl", "", ctrl}}} }
	s := write(t, []Op{step(1, 2), step(3, 0), {Kind: End}})
	for says, second := range map[string]Op{
		"ctrl[1] is -0 where its tape has 0":           step(3, math.Copysign(0, -1)),
		"it gives 1 numbers for ctrl":                  step(3),
		"it gives end where its tape has steps":        {Kind: End},
		"nsteps is 1 where its tape has 2":             {Steps, 1, step(3, 0).Parts},
		`limit of "a" where its tape has nothing more`: {Steps, 2, append(step(3, 0).Parts, Part{"limit", "a", nil})},
	} {
		checker := NewChecker(s.reader())
		require.EqualValues(t, every, checker.Begin(Names{Actuators: []string{"a", "b"}}, 7))
		require.NoError(t, checker.Add(new(step(1, 2))))
		err := checker.Add(&second)
		require.ErrorContains(t, err, "at step 2 of the call")
		require.ErrorContains(t, err, says)
	}
	require.ErrorContains(t, NewChecker(s.reader()).Add(new(step(1, 2))), "other actuators")
}

// FuzzReader requires that any piece is refused, or has the steps that its index claims and can be entered at its checkpoints.
func FuzzReader(f *testing.F) {
	for _, steps := range []int{0, 7, 120} {
		s := write(f, randomOps(steps, 0))
		f.Add(s.pieces[s.index.Pieces[0].Blob], s.index.Steps, s.index.Every)
	}
	f.Fuzz(func(t *testing.T, data []byte, steps, spacing int64) {
		s := &stored{index: content.Tape{Steps: steps, Every: spacing, Pieces: make([]content.Piece, 1)}}
		s.pieces = map[content.Hash][]byte{{}: data}
		ops, err := readAll(s.reader())
		if err != nil {
			require.True(t, errors.Is(err, ErrInvalid) || errors.Is(err, ErrNewer), err)
			return
		}
		for _, op := range ops {
			steps -= int64(op.Steps)
		}
		require.Zero(t, steps)
		if slices.ContainsFunc(ops, func(op Op) bool { return op.Kind == Checkpoint }) {
			require.NoError(t, s.reader().MoveToCheckpoint(CheckpointBefore(&s.index, math.MaxInt64)))
		}
	})
}
