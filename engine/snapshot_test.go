package engine_test

import (
	"math"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

func TestASnapshotThatDoesNotFitIsRefusedByName(t *testing.T) {
	t.Parallel()
	sim := start(t, fixture(t, "sleep"))
	apply(t, sim, steps(60))
	for _, c := range []struct {
		spoil  func(*engine.Snapshot)
		phrase string
	}{
		{func(s *engine.Snapshot) { s.Format = 2 }, "format 2"},
		{func(s *engine.Snapshot) {
			s.MuJoCoVersion, s.Components = "4.0.0", []engine.Component{{Name: "time", Size: 1}}
		}, "MuJoCo 4.0.0"},
		{func(s *engine.Snapshot) { s.ModelSHA256 = "00" }, "the model differs"},
		{func(s *engine.Snapshot) { s.ConfigSHA256, s.Config = "00", args.Object(`{"seed":4}`) }, "seed is 4 in the snapshot and null here"},
		{func(s *engine.Snapshot) { s.State[3] = math.Nextafter(s.State[3], 9) }, "state_hash"},
		{func(s *engine.Snapshot) { s.State = nil }, "changed or damaged"},
		{func(s *engine.Snapshot) { s.Time = new(0.0) }, "its time"},
		{func(s *engine.Snapshot) { s.Steps++ }, "state_hash"},
		{func(s *engine.Snapshot) { s.Guard.Tripped = true }, "state_hash"},
		{func(s *engine.Snapshot) { s.NegativeZeros = []int{1 << 40} }, "negative_zeros"},
		{func(s *engine.Snapshot) { s.Sleep.Derived = s.Sleep.Derived[8:] }, "derived_sha256"},
		{func(s *engine.Snapshot) { s.Sleep = nil }, "state_hash"},
	} {
		snapshot := sim.Snapshot()
		c.spoil(snapshot)
		_ = refuse(t, sim, &engine.Restore{Snapshot: *snapshot}, c.phrase)
	}
}

// Anyone can compute a state hash, so nothing that MuJoCo uses as an index may rest on it.
func TestAStateWithABadIndexIsRefused(t *testing.T) {
	t.Parallel()
	sim := start(t, fixture(t, "sleep"))
	apply(t, sim, steps(60))
	for _, next := range []int32{1 << 30, 2} {
		state := sim.State().Clone()
		state.Physics.TreeAsleep[0] = next
		_ = refuse(t, sim, &engine.Load{State: state}, "sleep state does not fit")
	}
	for _, cursor := range []float64{-1e9, 3, math.NaN()} {
		state := sim.State().Clone()
		state.Physics.Integration[sim.Model.StateParts()[4].Start+1] = cursor
		_ = refuse(t, sim, &engine.Load{State: state}, "delay buffers")
	}
}

func fuzzSims(f *testing.F) (sims []*engine.Sim) {
	for _, name := range []string{"sleep", "delays", "inputs"} {
		sim := start(f, fixture(f, name))
		apply(f, sim, steps(60))
		sims = append(sims, sim)
	}
	return sims
}

// survive requires that a command fails and changes nothing, or gives a state that can be saved and loaded.
func survive(t *testing.T, sim *engine.Sim, command engine.Command, watch *engine.Watch) {
	before := sim.Hash()
	if _, err := sim.Apply(command, watch); err != nil {
		require.Equal(t, before, sim.Hash())
		return
	}
	after := sim.Hash()
	checkpoint, err := engine.UnpackCheckpoint(sim.Checkpoint())
	require.NoError(t, err)
	apply(t, sim, &engine.Load{State: &checkpoint.State})
	require.Equal(t, after, sim.Hash())
}

func FuzzSnapshot(f *testing.F) {
	sims := fuzzSims(f)
	for which, sim := range sims {
		text, err := json.Marshal(&engine.Restore{Snapshot: *sim.Snapshot()})
		require.NoError(f, err)
		f.Add(uint8(which), text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		sim, restore := sims[int(which)%len(sims)], &engine.Restore{}
		if args.Decode(text, restore) == nil {
			before := sim.Hash()
			survive(t, sim, restore, nil)
			require.Equal(t, before, sim.Hash(), "only the snapshot that was taken may be accepted")
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	sims, call := fuzzSims(f), &engine.Step{Segments: []engine.Segment{{NSteps: 60}, {NSteps: 6, Ramp: true}}}
	for which, sim := range sims {
		f.Add(uint8(which), sim.Checkpoint())
		_, err := sim.Apply(call, &engine.Watch{Pause: func(_ int, checkpoint func() []byte) error {
			f.Add(uint8(which), checkpoint())
			return nil
		}})
		require.NoError(f, err)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		if checkpoint, err := engine.UnpackCheckpoint(data); err == nil {
			sim := sims[int(which)%len(sims)]
			survive(t, sim, &engine.Load{State: &checkpoint.State}, nil)
			survive(t, sim, call, &engine.Watch{Resume: checkpoint.Midway})
		}
	})
}

func FuzzCommand(f *testing.F) {
	model := compile(f, bench)
	f.Add(calls.Step.Name, `{"segments":[{"nsteps":3,"ctrl":{"push":"2"},"ramp":true}]}`)
	f.Add(calls.StepGuarded.Name, `{"body_name":"subject","force_limit":1,"nsteps":5.0,"ctrl":"[1]"}`)
	f.Add(calls.SetState.Name, `{"qpos":[0,0,0,1,1,1,0,0,0],"time":1,"mocap":{"target":{"quat":[1,0,0,0]}}}`)
	f.Add(calls.Reset.Name, `{"keyframe":"0"}`)
	f.Add(calls.Playback.Name, `{"spans":[{"nsteps":2,"push":{"body":"subject","wrench":[1,0,0,0,0,0]}}]}`)
	f.Add(calls.Configure.Name, `{"config":{"seed":1,"friction":{"box":[1,0,0]},"joint_noise_std":{"x":1},"ctrl_bias":{"push":1},"metadata":{"a":[1]}}}`)
	f.Fuzz(func(t *testing.T, name, arguments string) {
		tool := calls.Find(name)
		if tool == nil {
			return
		}
		if call := tool.New(); args.DecodeWithout("session_id", []byte(arguments), call) == nil && call.Command() != nil {
			sim := start(t, model)
			survive(t, sim, call.Command(), &engine.Watch{StopAfter: 20})
			config, err := configs.Parse(sim.Config().JSON())
			require.NoError(t, err)
			require.Equal(t, sim.Config().Hash(), config.Hash())
		}
	})
}
