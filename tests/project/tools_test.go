package project

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// A model reads the whole list in every conversation.
func TestToolListIsSmall(t *testing.T) {
	t.Parallel()
	isaac := isaactest.Start(t, isaactest.Options{Dialect: isaactest.Dialects[0]})
	list, err := harness.NewHome(t).Start("--isaac="+isaac.Address).Session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Empty(t, list.NextCursor)
	text, err := json.Marshal(list)
	require.NoError(t, err)
	t.Logf("%d tools in %d bytes", len(list.Tools), len(text))
	require.LessOrEqual(t, len(text), 31_000)
}

// world is all that a client can see of the sessions, and of the runs that were made.
type world struct {
	states map[string]string
	times  map[string]float64
	runs   int
}

func observe(s *harness.Server) world {
	w := world{map[string]string{}, map[string]float64{}, len(s.Call("get_history", harness.Args{"view": "runs"}).Rows())}
	for _, session := range s.Call("list_sessions", nil).Get("sessions").([]any) {
		id := session.(harness.Args)["session_id"].(string)
		state := s.Call("get_state", harness.Args{"session_id": id})
		w.states[id], w.times[id] = state.StateHash, state.Number("time")
	}
	return w
}

// lostFrom reports whether a session is gone, or its time has been set back.
func (w world) lostFrom(before world) bool {
	for id, then := range before.times {
		if now, open := w.times[id]; !open || now < then {
			return true
		}
	}
	return false
}

func TestAnnotationsAreTruthful(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := harness.NewHome(t).Start()
	for _, tool := range declaredTools(t) {
		name, hints := strings.TrimPrefix(tool.Name, "mujoco_"), tool.Annotations
		assert.Equal(t, strings.Contains(name, "isaac"), *hints.OpenWorldHint, name)
		switch name {
		case "check_isaac_connection", "get_isaac_console_errors_warnings":
			assert.True(t, hints.ReadOnlyHint, name)
			continue
		case "execute_isaac_code":
			assert.True(t, !hints.ReadOnlyHint && !hints.IdempotentHint && *hints.DestructiveHint, name)
			continue
		case "open_viewer", "close_viewer", "set_running", "export", "annotate":
			assert.False(t, hints.ReadOnlyHint, name)
			continue
		case "render":
			viewertest.NeedRendering(t)
		}
		arguments := prepareCall(s, name)
		before := observe(s)
		s.Call(name, arguments)
		once := observe(s)
		s.Send(tool.Name, arguments, nil) // the repeat may be refused
		twice := observe(s)

		assert.Equal(t, maps.Equal(before.states, once.states) && before.runs == once.runs, hints.ReadOnlyHint, "%s: read-only", name)
		if hints.IdempotentHint {
			assert.Equal(t, once.states, twice.states, "%s: idempotent", name)
		}
		if once.lostFrom(before) {
			assert.True(t, *hints.DestructiveHint, "%s: destructive", name)
		}
		for id := range twice.states {
			s.Call("close_session", harness.Args{"session_id": id})
		}
	}
}

// prepareCall makes a session with some history, and returns arguments with which the tool has its effect on it.
func prepareCall(s *harness.Server, tool string) harness.Args {
	with := func(more harness.Args) harness.Args {
		arguments := harness.Args{"session_id": "s"}
		maps.Copy(arguments, more)
		return arguments
	}
	run := s.Call("load_model", with(harness.Args{"sample": "box_drop"})).Run
	snapshot := json.RawMessage(s.Call("get_snapshot", with(nil)).Text)
	s.Call("step", with(harness.Args{"nsteps": 5}))
	guard := with(harness.Args{"body_name": "box", "force_limit": 0.1, "nsteps": 2000})
	if tool == "acknowledge_stop" {
		s.Call("step_guarded", guard)
	}
	special := map[string]harness.Args{
		"load_model": {"sample": "pendulum"}, "list_sessions": {}, "fork": {"run": run}, "diff": {"run_a": run, "run_b": run},
		"set_state": with(harness.Args{"time": 0}), "get_wrench": with(harness.Args{"body_name": "box"}), "step_guarded": guard,
		"acknowledge_stop": with(harness.Args{"reason": "test"}), "restore_snapshot": with(harness.Args{"snapshot": snapshot}),
		"ik": with(harness.Args{"frame": "body:box", "pos": []int{0, 0, 1}}), "rerun": {"run": run},
		"run_program":          with(harness.Args{"program": "def run(sim, params): sim.step()"}),
		"configure_experiment": with(harness.Args{"config": harness.Args{"seed": 1}}),
		"run_trials":           with(harness.Args{"seeds": []int{1}, "calls": []harness.Args{{"tool": "mujoco_step"}}}),
		"search": with(harness.Args{
			"trials": 1, "calls": []harness.Args{{"tool": "mujoco_step"}},
			"vary": harness.Args{"set.body:box.mass": []int{1, 2}}, "budget": 20, "minimize": "time.max",
		}),
	}
	if arguments, found := special[tool]; found {
		return arguments
	}
	return with(nil)
}
