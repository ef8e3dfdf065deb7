package durability

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// study is a store with something of everything, from the samples alone. The session "arm" is left open.
type study struct {
	Seal, Snapshot string
}

var (
	pegConfig = args{"seed": 7, "mocap": args{"socket": args{"pos": []float64{0.004, 0, 0}}}, "force_noise_std": 0.1, "metadata": args{"trial_id": "t1"}}
	armConfig = args{"seed": -3, "joint_noise_std": args{"shoulder": 0.1}}
	readArm   = args{"session_id": "arm", "precision": 17}
)

// recordStudy returns the running server. longSteps is the length of its longest call.
func recordStudy(h *harness.Home, longSteps int) (*harness.Server, study) {
	s := h.Start()
	pruned := s.Call("load_model", args{"session_id": "gone", "sample": "box_drop"}).Run
	s.Call("close_session", args{"session_id": "gone"})

	s.Call("load_model", args{"session_id": "peg", "sample": "peg"})
	run := s.Call("configure_experiment", args{"session_id": "peg", "config": pegConfig}).Run
	push := args{"body_name": "peg", "force_limit": 20, "nsteps": 400, "ctrl": args{"az": -0.05}}
	s.Call("run_trials", args{"session_id": "peg", "config": pegConfig, "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step_guarded", "arguments": push}}})
	push["session_id"] = "peg"
	require.Equal(h.T, true, s.Send("step_guarded", push, harness.Key("push")).Get("guard", "tripped"))
	s.Send("step_guarded", push, harness.Key("push"))
	s.Fail("step", args{"session_id": "peg"})
	s.Call("get_snapshot", args{"session_id": "peg"})
	s.Call("fork", args{"run": run, "step": 2, "new_session_id": "branch", "config": args{"sensor_noise_std": args{"force": 0.5}}})
	s.Call("step", args{"session_id": "branch", "nsteps": longSteps, "include": []string{"sensors", "sensors_raw"}, "precision": 17})
	s.Call("close_session", args{"session_id": "branch"})
	seal := h.MustRun("seal", h.Store)
	s.Stop()
	h.MustRun("prune", h.Store, "--run", pruned)

	s = h.Start()
	s.Call("load_model", args{"session_id": "arm", "sample": "arm2"})
	s.Call("configure_experiment", args{"session_id": "arm", "config": armConfig})
	s.Call("step", args{"session_id": "arm", "segments": []args{{"nsteps": 20, "ctrl": []float64{0.5, -0.5}, "ramp": true}}})
	snapshot := s.Call("get_snapshot", args{"session_id": "arm"}).Text
	s.Call("step", args{"session_id": "arm", "nsteps": 5})
	s.Call("get_state", readArm)
	return s, study{seal, snapshot}
}

// readFiles returns the files of a store that hold its events.
func readFiles(store string) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range []string{"log.db", "journal.0", "journal.1"} {
		if data, err := os.ReadFile(filepath.Join(store, name)); err == nil {
			files[name] = data
		}
	}
	return files
}
