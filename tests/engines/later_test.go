package engines_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/later"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func onLaterMuJoCo(t *testing.T, changes ...string) *harness.Home {
	home := harness.NewHome(t)
	home.Env = append(home.Env, later.MuJoCo(t, changes...))
	return home
}

func TestALibraryOfAnotherVersionThanTheHeadersIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	refusal := onLaterMuJoCo(t, "OTHER_HEADERS").Run("--sample", "pendulum")
	require.Equal(t, 2, refusal.Status)
	require.Regexp(t, `compiled for MuJoCo `+mujoco.Version()+`, but has loaded \d+\.\d+\.0 from /.*make`, refusal.Stderr)
}

// Under the stand-in, RK4 is an integrator that the loop does not know. Its results must be those of the loop that does.
func TestAnUnknownIntegratorStepsThroughMjStep(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	known, unknown := onLaterMuJoCo(t).Start(), onLaterMuJoCo(t, "INTEGRATOR")
	forced := unknown.Start()
	for _, name := range []string{"sleep", "delays", "flex", "touch"} {
		xml := read(filepath.Join("../../engine/testdata", name+".xml"))
		load := args{"session_id": name, "xml_string": strings.Replace(xml, "</mujoco>", `<option integrator="RK4"/></mujoco>`, 1)}
		ctrl := make([]float64, int(known.Call("load_model", load).Number("nu")))
		forced.Call("load_model", load)
		require.Equal(t, "discrete", forced.Call("model_info", args{"session_id": name}).Get("options", "integrator"))
		for i := range ctrl {
			ctrl[i] = 0.2
		}
		for _, call := range []struct {
			tool      string
			arguments args
		}{
			{"step", args{"nsteps": 70}},
			{"step", args{"nsteps": 30, "until": []args{{"signal": "body:subject.pos[2]", "above": 9}}, "ctrl": ctrl, "ramp": true}},
			{"step_guarded", args{"nsteps": 30, "body_name": "subject", "force_limit": 1e9, "forces": args{"subject": []int{0, 0, -9}}}},
			{"step_guarded", args{"nsteps": 30, "body_name": "subject", "force_limit": 1e-3}},
		} {
			call.arguments["session_id"], call.arguments["precision"] = name, 17
			want, got := known.Call(call.tool, call.arguments), forced.Call(call.tool, call.arguments)
			require.Equal(t, want.Text, got.Text, "%s: %v", name, call)
			require.Equal(t, want.StateHash, got.StateHash, "%s: %v", name, call)
		}
	}
	forced.Call("load_model", args{"session_id": "wild", "xml_string": `<mujoco><option integrator="RK4"/><worldbody><body>
		<joint name="j" type="slide" stiffness="1e9" springref="1e-6"/><geom size=".1"/></body></worldbody></mujoco>`})
	forced.Fail("step", args{"session_id": "wild", "nsteps": 1000}, "diverged")
	forced.Stop()
	replaysAs(unknown, "identical", unknown.Store)
}

func TestDoctorSaysWhetherALaterMuJoCoIsSound(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for change, finding := range map[string]string{
		"INTEGRATOR":     `ok +physics`,
		"STEP_DOES_MORE": `FAIL +physics +on the sample pendulum: the server steps to .* and mj_step to`,
		"FORCE_REVERSED": `FAIL +physics +on the sample box_drop.*: wrench:box reads .*-9\.8.* and MuJoCo's sensor`,
	} {
		home := onLaterMuJoCo(t, change)
		output := home.Run("doctor")
		require.Regexp(t, `warn +version +MuJoCo \d+\.\d+\.0 is untested`, output.Stdout)
		require.Regexp(t, finding, output.Stdout)
		require.Equal(t, strings.HasPrefix(finding, "FAIL"), output.Status == 1, output.Stdout)
	}
}
