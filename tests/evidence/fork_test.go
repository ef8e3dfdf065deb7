package evidence_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// sharedModels are the paths in the first column of the corpus's own table.
func sharedModels(t *testing.T) (paths []string) {
	listing, err := os.ReadFile(harness.Model(t, "SOURCES.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?m)^\\| `([^`]+\\.(?:xml|urdf))` \\|").FindAllSubmatch(listing, -1) {
		paths = append(paths, string(match[1]))
	}
	require.NotEmpty(t, paths)
	return paths
}

// forksContinueIdentically forks after a call, inside one, and at the start.
func forksContinueIdentically(t *testing.T, s *harness.Server, source args) {
	source["session_id"] = "origin"
	loaded := s.Call("load_model", source)
	ctrl := make([]float64, int(loaded.Number("nu")))
	for i := range ctrl {
		ctrl[i] = 0.1
	}
	first := s.Call("step", args{"session_id": "origin", "nsteps": 130, "ctrl": ctrl})
	last := s.Call("step", args{"session_id": "origin", "nsteps": 90})
	for _, fork := range []struct {
		at   args
		left int
	}{{args{"seq": first.Seq}, 90}, {args{"run": loaded.Run, "step": 201}, 19}, {args{"run": loaded.Run, "step": 0}, 220}} {
		forked := s.Call("fork", fork.at)
		id := forked.Get("session_id")
		require.Equal(t, last.StateHash, s.Call("step", args{"session_id": id, "nsteps": fork.left, "ctrl": ctrl}).StateHash, fork.at)
		if s.Call("close_session", args{"session_id": id}); fork.left == 19 {
			require.Equal(t, "identical", s.Call("replay", args{"run": forked.Run}).Get("verdict"))
		}
	}
	require.Equal(t, last.StateHash, s.Call("get_state", args{"session_id": "origin"}).StateHash)
}

func TestAnUnchangedForkContinuesIdenticallyOnTheSamples(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	for _, sample := range []string{"pendulum", "cartpole", "arm2", "box_drop", "peg"} {
		forksContinueIdentically(t, s, args{"sample": sample})
		s.Call("close_session", args{"session_id": "origin"})
	}
	home.Replays()
}

func TestAnUnchangedForkContinuesIdenticallyOnEverySharedModel(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, path := range sharedModels(t) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			forksContinueIdentically(t, harness.NewHome(t).Start(), args{"file_path": harness.Model(t, path)})
		})
	}
}

func TestAForkInsideALongRampedCall(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "a", "peg")
	schedule := func(hold int) []args {
		return []args{{"nsteps": 100, "ctrl": args{"az": -0.02}, "ramp": true}, {"nsteps": hold}}
	}
	s.Call("step", args{"session_id": "a", "segments": schedule(60_000)})
	for _, hold := range []int{1, 59_999} {
		load(s, "twin", "peg")
		twin := s.Call("step", args{"session_id": "twin", "segments": schedule(hold)})
		require.Equal(t, twin.StateHash, s.Call("fork", args{"run": run, "step": 100 + hold}).StateHash)
		s.Call("close_session", args{"session_id": "twin"})
	}
	home.Replays()
}

func TestAForkBeforeTheTripWithLessFriction(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	jammed := jam(t, s, "a", args{"trial_id": 1})
	step := jammed.Number("steps_taken") - 50
	same := s.Call("fork", args{"run": jammed.Run, "step": step, "new_session_id": "same"})
	changes := args{"friction": args{"peg": []float64{0.05, 0.005, 0.0001}}, "metadata": args{"what_if": true}}
	slippery := s.Call("fork", args{"run": jammed.Run, "step": step, "new_session_id": "slippery", "config": changes})
	require.Equal(t, same.StateHash, slippery.StateHash)
	for id, trips := range map[string]bool{"same": true, "slippery": false} {
		reply := s.Call("step_guarded", args{"session_id": id, "body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent()[int(step)/20:]})
		require.Equal(t, trips, reply.Get("guard", "tripped"), id)
	}
	provenance := s.Call("get_provenance", args{"session_id": "slippery"})
	require.Equal(t, args{"run": float64(jammed.Run), "seq": float64(jammed.Seq), "step": step}, provenance.Get("forked_from"))
	require.Equal(t, args{"trial_id": 1.0, "what_if": true}, provenance.Get("config", "metadata"))
	require.Equal(t, 0.0012, provenance.Get("config", "mocap", "socket", "pos", 0))
	require.Equal(t, jammed.StateHash, s.Call("get_state", args{"session_id": "a"}).StateHash)

	diff := s.Call("diff", args{"run_a": jammed.Run, "run_b": slippery.Run})
	require.Equal(t, "friction.peg", diff.Get("config", 0, "key"))
	require.Equal(t, step+diff.Number("first_difference", "step_b"), diff.Get("first_difference", "step"))
	require.InDelta(t, 3, diff.Get("first_difference", "step_b"), 2, "they part at the next contact")

	s.Call("fork", args{"seq": jammed.Seq, "new_session_id": "latched"})
	s.Fail("step", args{"session_id": "latched"}, "latched")
	s.Call("fork", args{"run": jammed.Run, "step": 7, "new_session_id": "biased", "config": args{"ctrl_bias": args{"ax": 0.001}, "seed": 3}})
	s.Call("step", args{"session_id": "biased", "nsteps": 5})
	home.Replays()

	s.Fail("fork", args{"run": jammed.Run, "step": 100_000}, "outside run")
	s.Fail("fork", args{"seq": diff.Seq}, "belongs to no run")
	s.Fail("fork", args{"seq": jammed.Seq, "step": 1}, "either seq")
	s.Fail("fork", args{"seq": jammed.Seq, "new_session_id": "a"}, "already exists")
	s.Fail("fork", args{"seq": jammed.Seq, "config": args{"joint_offsets": args{"x": 1}}}, "start position")
}

func TestDiff(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	swing := func(id string, calls ...args) uint64 {
		run := load(s, id, "pendulum")
		for _, call := range calls {
			call["session_id"] = id
			s.Call("step", call)
			s.Call("get_state", args{"session_id": id})
		}
		return run
	}
	push := func(steps int, torque float64) args { return args{"nsteps": steps, "ctrl": []float64{torque}} }
	a, twin := swing("a", push(40, 0.5), push(40, 0.25)), swing("twin", push(40, 0.5), push(40, 0.25))
	split, other := swing("split", push(15, 0.5), push(25, 0.5), push(10, 0.25)), swing("other", push(40, 0.5), push(40, 0.75))
	diff := func(b uint64) *harness.Reply { return s.Call("diff", args{"run_a": a, "run_b": b}) }

	require.Subset(t, diff(twin).Get(), args{"model": nil, "config": []any{}, "calls": []any{}, "first_difference": nil})
	require.Nil(t, diff(split).Get("first_difference"), "how steps are split into calls changes no state")
	require.Len(t, diff(split).Get("calls"), 3)
	require.Equal(t, args{"step": 40.0, "step_b": 40.0, "field": "ctrl[0]", "a": 0.25, "b": 0.75}, diff(other).Get("first_difference"))
	require.Len(t, diff(other).Get("calls"), 1)
	models := diff(load(s, "cart", "cartpole"))
	require.NotEqual(t, models.Get("model", "a"), models.Get("model", "b"))
	require.Equal(t, "length of qpos", models.Get("first_difference", "field"))

	schedule := func(id string, last float64) uint64 {
		return swing(id, args{"segments": append(slices.Repeat([]args{push(1, 0.5)}, 50), push(1, last))})
	}
	long := s.Call("diff", args{"run_a": schedule("x", 0.125), "run_b": schedule("y", 0.375)})
	require.Contains(t, long.Get("calls", 0, "a", "arguments"), "0.125")
	require.Contains(t, long.Get("calls", 0, "b", "arguments"), "0.375")
	tagged := func(letter string) uint64 {
		return s.Call("configure_experiment", args{"session_id": "x", "config": args{"metadata": args{"note": strings.Repeat(letter, 8000)}}}).Run
	}
	require.Less(t, len(s.Call("diff", args{"run_a": tagged("a"), "run_b": tagged("b")}).Text), 1000)

	var printed any
	require.NoError(t, json.Unmarshal([]byte(home.MustRun("diff", home.Store, a, other, "--json")), &printed))
	require.Equal(t, diff(other).Get(), printed)
	require.Contains(t, home.MustRun("diff", home.Store, a, other), "part at step 40")
	refused(t, home.Run("diff", home.Store, a, 9999), 2, "run 9999 is not in this log")
}
