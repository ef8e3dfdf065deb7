package evidence_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func replayed(t *testing.T, home *harness.Home, status int, arguments ...any) (result replay.Result) {
	t.Helper()
	out := home.Run(append([]any{"replay", "--json"}, arguments...)...)
	refused(t, out, status)
	require.NoError(t, json.Unmarshal([]byte(out.Stdout), &result))
	return result
}

func TestADivergenceNamesTheEventTheFieldAndBothValues(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "a", "pendulum")
	good := s.Call("step", args{"session_id": "a", "nsteps": 10})
	edited := s.Call("step", args{"session_id": "a", "nsteps": 10, "ctrl": []float64{0.5}})
	s.Call("step", args{"session_id": "a", "nsteps": 10})
	load(s, "twin", "pendulum")
	s.Call("step", args{"session_id": "twin", "nsteps": 10})
	twin := s.Call("step", args{"session_id": "twin", "nsteps": 10, "ctrl": []float64{1}})
	jammed := jam(t, s, "jam", nil)
	require.Subset(t, s.Call("replay", args{"session_id": "a"}).Get(), args{"verdict": "identical", "events": 4.0, "steps": 30.0, "first_divergence": nil})
	s.Stop()

	forged := withArguments(t, home.Store, edited.Seq, `{"session_id":"a","nsteps":10,"ctrl":[1]}`)
	home.MustRun("verify", forged)
	result := replayed(t, home, 1, forged)
	require.Equal(t, "diverged", result.Verdict)
	d := result.FirstDivergence
	require.Equal(t, []any{edited.Seq, good.Seq, "qpos[0]", edited.Number("qpos", 0), twin.Number("qpos", 0), ""},
		[]any{d.Seq, d.LastGood, d.Field, *d.Recorded, *d.Replayed, d.EngineChange})
	require.Equal(t, "identical", replayed(t, home, 0, forged, "--session", "twin").Verdict)

	// Nothing that is derived from such a run passes for evidence.
	where := fmt.Sprintf("event %d ", edited.Seq)
	refused(t, home.Run("export", forged, "--run", run, "-o", "a.csv"), 1, where, "altered")
	require.NoFileExists(t, home.Path("a.csv"))
	refused(t, home.Run("diff", forged, run, twin.Run), 1, where)
	refused(t, home.Run("view", forged, "--run", run, "--step", 15, "-o", "a.gif"), 1, where)
	other := harness.NewHome(t)
	other.Store = forged
	s = other.Start()
	s.Fail("get_trace", args{"run": run, "from_step": 11, "to_step": 12}, where)
	s.Fail("fork", args{"run": run, "step": 15}, where)
	require.Equal(t, "diverged", s.Call("replay", args{"run": run}).Get("verdict"))
	s.Stop()

	understated := rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Seq == jammed.Seq {
			e.Guard.PeakN = 7.7
		}
	})
	d = replayed(t, home, 1, understated).FirstDivergence
	require.Equal(t, []any{jammed.Seq, "peak_force_N", 7.7, jammed.Number("guard", "peak_force_N")}, []any{d.Seq, d.Field, *d.Recorded, *d.Replayed})

	for _, claim := range []func(*eventlog.RunStart){
		func(start *eventlog.RunStart) { start.Model[0]++ },
		func(start *eventlog.RunStart) { start.Config = `{"seed":1}` },
	} {
		misnamed := rewrite(t, home.Store, func(e *eventlog.Event) {
			if e.Seq == jammed.Run {
				claim(e.Start)
			}
		})
		require.Equal(t, jammed.Run, replayed(t, home, 1, misnamed).FirstDivergence.Seq)
		refused(t, home.Run("export", misnamed, "--all", "-o", "a.csv"), 1, "the hash that it claims")
	}

	overwrite(t, filepath.Join(understated, "log.db"), `[0.5]`, `[0.6]`)
	require.Equal(t, edited.Seq, replayed(t, home, 1, understated).FirstDivergence.Seq)
}

const chain = `<mujoco><worldbody>
<body euler="0 80 0"><joint axis="0 1 0"/><geom type="capsule" size=".02" fromto="0 0 0 0 0 .3" contype="0"/>
<body pos="0 0 .3"><joint axis="1 1 0"/><geom type="capsule" size=".02" fromto="0 0 0 0 0 .3" contype="0"/>
<body pos="0 0 .3"><joint axis="0 1 1"/><geom type="capsule" size=".02" fromto="0 0 0 0 .1 .3" contype="0"/>
</body></body></body></worldbody></mujoco>`

func TestADifferentEngineIsToldFromAnAlteredLog(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, elsewhere := harness.NewHome(t), harness.NewHome(t)
	// With fused multiply-add hidden from it, the C library's maths gives other last bits, as on an older CPU.
	elsewhere.Env = append(elsewhere.Env, "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA")
	swing := func(home *harness.Home) *harness.Reply {
		s := home.Start()
		defer s.Stop()
		s.Call("load_model", args{"session_id": "a", "xml_string": chain})
		return s.Call("step", args{"session_id": "a", "nsteps": 20_000})
	}
	last := swing(home)
	if last.StateHash == swing(elsewhere).StateHash {
		testkit.Missing(t, "a C library with two kinds of maths", "glibc on an x86-64 CPU with FMA")
	}
	home.Replays()
	elsewhere.MustRun("verify", home.Store)
	result := replayed(t, elsewhere, 0, home.Store)
	require.Equal(t, "consistent", result.Verdict)
	require.Contains(t, result.Deviation.EngineChange, "maths")

	altered := copyStore(t, home.Store)
	overwrite(t, filepath.Join(altered, "log.db"), `"nsteps":20000`, `"nsteps":20001`)
	require.Equal(t, "diverged", replayed(t, elsewhere, 1, altered).Verdict)
}
