package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// scriptOps has each kind of write that a recorded script can make to rigXML.
func scriptOps() []tape.Op {
	part := func(name, of string, values ...float64) tape.Part {
		return tape.Part{Name: name, Of: of, Values: values}
	}
	qpos := []float64{-0.2, 0.05, 0, 0.04, 1, 0.1, 0, 0}
	return []tape.Op{
		{Kind: tape.RawSteps, Steps: 3, Parts: []tape.Part{
			part("model", "geom_type", 4, 3, 6), part("model", "geom_size", 12, 10, 0.04, 11, 0.03), part("model", "geom_condim", 4, 3, 6),
			part("model", "eq_obj1id", 1, 0, 3), part("model", "opt.solver", 1, 0, 1), part("model", "disable.gravity", 1, 0, 1),
			part("state", "qpos", qpos...), part("state", "eq_active", 1), part("ctrl", "", 0.1), part("crc", "", 7),
		}},
		{Kind: tape.Mark, Parts: []tape.Part{part("text", "halves")}},
		{Kind: tape.SecondHalf, Steps: 1, Parts: []tape.Part{
			part("model", "opt.cone", 1, 0, 1), part("model", "body_mass", 5, 4, 2), part("first_half", "qpos", qpos...),
		}},
		{Kind: tape.ControlledStep, Steps: 1, Parts: []tape.Part{
			part("model", "opt.integrator", 1, 0, 1), part("control_2", "applied_ctrl", 0.3), part("control_3", "qvel", 1, 0, 0, 0, 0, 0, 2),
		}},
		{Kind: tape.End},
	}
}

// FuzzScript gives MuJoCo whatever the player lets through of a recorded script's tape, and has the other readers read it.
// A changed byte seldom makes another valid number, so one number of the seed is an argument too.
func FuzzScript(f *testing.F) {
	model := compile(f, rigXML)
	sim := start(f, model)
	begin, first := sim.Savepoint(), testkit.Must(engine.UnpackCheckpoint(sim.Checkpoint()))
	write := func(t testing.TB, ops []tape.Op) *memoryTape {
		taped := newMemoryTape()
		taped.Begin(tape.Names{Actuators: []string{"lift"}, Mocap: []string{"target"}}, 50)
		for _, op := range ops {
			require.NoError(t, taped.Add(&op))
		}
		return taped
	}
	seed := write(f, scriptOps())
	require.Equal(f, 5, apply(f, sim, seed.play()).Taken)
	f.Add(seed.pieces[seed.Index.Pieces[0].Blob], uint8(0), 4.0)
	f.Fuzz(func(t *testing.T, piece []byte, place uint8, number float64) {
		ops, numbers := scriptOps(), []*float64{}
		for _, op := range ops {
			for _, part := range op.Parts {
				for i := range part.Values {
					numbers = append(numbers, &part.Values[i])
				}
			}
		}
		*numbers[int(place)%len(numbers)] = number
		changed := write(t, ops)
		for _, piece := range [][]byte{piece, changed.pieces[changed.Index.Pieces[0].Blob]} {
			blob := func(content.Hash) ([]byte, error) { return piece, nil }
			sim.RollBack(begin)
			if outcome, err := sim.Apply(engine.NewPlay(&seed.Index, blob), nil); err == nil {
				require.EqualValues(t, seed.Index.Steps, outcome.Taken)
			} else {
				require.Equal(t, first.Hash(), sim.Hash())
			}
			inputs := engine.ScriptInputs{Model: model, Start: first, Index: &seed.Index, Blobs: blob}
			difference, _ := engine.FirstInputDifference(inputs, inputs)
			require.Nil(t, difference)
			_, _ = engine.SummarizeTape(&seed.Index, blob, 0, program.MaxMarks)
		}
	})
}
