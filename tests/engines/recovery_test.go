package engines_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// swingUntilKilled records a session whose last steps follow its last checkpoint, and returns its last reply.
func swingUntilKilled(t *testing.T, home *harness.Home) (last *harness.Reply) {
	s := home.Start()
	s.Call("load_model", on("a", args{"xml_string": pendulums}))
	s.Call("step", on("a", args{"nsteps": 300}))
	s.Call("get_snapshot", on("a", args{}))
	last = s.Call("step", on("a", args{"nsteps": 45, "precision": 17}))
	s.Kill()
	return last
}

func TestAKilledSessionResumesOnAnotherEngine(t *testing.T) {
	t.Parallel()
	// On a busy machine a checkpoint may fall due at the last step, which leaves nothing to simulate again.
	for range 10 {
		home := elsewhere(t)
		here := onThisEngine(home)
		last := swingUntilKilled(t, home)
		replaysAs(here, "consistent", home.Store)
		s := here.Start()
		resumed := s.Call("get_state", on("a", args{"precision": 17}))
		if resumed.StateHash == last.StateHash {
			continue
		}
		require.Equal(t, last.Run, resumed.Run)
		require.InDeltaSlice(t, last.Vector("qpos"), resumed.Vector("qpos"), 1e-10)
		require.True(t, slices.ContainsFunc(home.Events(), func(e harness.Event) bool { return e.Tool == "engine_change" }))
		last = s.Call("step", on("a", args{"nsteps": 220}))
		s.Kill()
		s = here.Start()
		require.Equal(t, last.StateHash, s.Call("get_state", on("a", args{})).StateHash)
		s.Stop()
		for _, reader := range []*harness.Home{here, home} {
			reader.MustRun("verify", home.Store)
			replaysAs(reader, "consistent", home.Store)
		}
		return
	}
	t.Fatal("every tail gave the same bits")
}

func TestAChangeOfEngineCannotMoveTheState(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", on("a", args{"xml_string": slider}))
	moved := s.Call("set_state", on("a", args{"qpos": []float64{0.001}}))
	s.Stop()
	// The edit passes for the last steps as another engine found them. The checkpoint that ends the run has its state.
	asChange := func(claim func(*record.Build)) string {
		return claiming(t, home.Store, sameEngine, func(log *eventlog.Log, e *eventlog.Event) {
			if e.Seq != moved.Seq {
				return
			}
			build := testkit.Must(record.RecordedBuild(log, testkit.Must(log.Event(e.Run)).Build))
			claim(build)
			saved := testkit.Must(log.Event(e.Seq + 1)).Checkpoints
			e.Attach(testkit.Must(log.Blob(saved[0].Blob)))
			e.Tool, e.Arguments, e.Reply, e.Checkpoints, e.Build = "engine_change", "", "", saved, e.Attach(content.Pack(build))
		})
	}
	require.Contains(t, replaysAs(home, "different_engine", asChange(anotherLibrary)).FirstDivergence.Problem, "qpos[0]")
	sameBits := asChange(func(b *record.Build) { b.Code[0]++ })
	replaysAs(home, "diverged", sameBits)
	require.Equal(t, 1, home.Run("verify", sameBits).Status)
}
