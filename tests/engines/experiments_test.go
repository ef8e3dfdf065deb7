package engines_test

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// experiment is a study with contacts, as a program and as plain calls.
type experiment struct {
	load           func(*testing.T) args
	config         args
	program, plain []args
	// trials is how many it takes for the two engines to differ.
	trials int
	// cheats are changes of the model, by name, as entries of a config's set.
	cheats map[string]args
}

func call(tool string, arguments args) args {
	return args{"tool": "mujoco_" + tool, "arguments": arguments}
}

func programIn(path string) []args { return []args{call("run_program", args{"program": read(path)})} }

func scale(by float64) args { return args{"scale": by} }

func uniform(low, high float64) args { return args{"uniform": []float64{low, high}} }

func thirdParty(path string) func(*testing.T) args {
	return func(t *testing.T) args { return args{"file_path": testkit.Model(t, path)} }
}

// cheatsOn makes a body 1% heavier, a geom 5% more slippery, or pushes the body up with 1 N. Its weight is weightN.
func cheatsOn(body, geom string, weightN float64) map[string]args {
	return map[string]args{
		"mass":     {"body:" + body + ".mass": scale(1.01)},
		"friction": {"geom:" + geom + ".friction": scale(0.95)},
		"force":    {"body:" + body + ".gravcomp": args{"add": 1 / weightN}},
	}
}

// turningPeg is the sample, whose rails need no sine and so give the same bits on both engines, with a wrist that turns.
func turningPeg(*testing.T) args {
	const site = `<site name="ft"/>`
	const joint = `<joint axis="0 0 1" springref="90" stiffness="1" damping=".02" armature="1e-4"/>`
	return args{"xml_string": strings.Replace(read("../../samples/peg.xml"), site, joint+site, 1)}
}

var peg = experiment{
	load: turningPeg,
	config: args{
		"mocap": args{"socket": args{"pos": []any{uniform(0.0005, 0.0012), uniform(-0.0008, 0.0008), 0}}},
	},
	program: programIn("../../samples/peg_comply.py"),
	plain:   []args{call("step_guarded", args{"body_name": "peg", "force_limit": 20, "segments": pegstudy.PegDescent()})},
	trials:  3,
	cheats:  cheatsOn("wrist", "peg", 0.5*9.81),
}

var connector = experiment{
	load: thirdParty("connector/scene.xml"),
	config: args{
		"keyframe": "pre",
		"mocap":    args{"socket": args{"pos": []any{uniform(0.5004, 0.5012), uniform(-0.001, 0.001), 0.15}}},
		"set":      args{"actuator:*.kp": args{"scale": uniform(0.7, 1.5)}},
		"params":   args{"strategy": "machine", "latency": args{"choice": []int{0, 2, 4}}},
	},
	program: programIn("../programs/testdata/connector.py"),
	plain: []args{
		call("step", args{"nsteps": 300}),
		call("step_guarded", args{"body_name": "tool", "force_limit": 60, "nsteps": 900, "forces": args{"tool": []float64{3, 2, -70}}}),
	},
	trials: 1,
	cheats: cheatsOn("tool", "plug", 0.31*9.81),
}

var humanoid = experiment{
	load:    thirdParty("mujoco/humanoid/humanoid.xml"),
	config:  args{"joint_noise_std": args{"knee_right": 0.05, "abdomen_y": 0.05}, "params": args{"ticks": 300, "sway": uniform(0.1, 0.5)}},
	program: programIn("testdata/humanoid.py"),
	plain:   []args{call("step_guarded", args{"body_name": "torso", "force_limit": 1e5, "segments": flailing()})},
	trials:  2,
	cheats:  cheatsOn("torso", "floor", 5.85*9.81),
}

func flailing() (segments []args) {
	for stage := range 20 {
		ctrl := make([]float64, 21)
		for i := range ctrl {
			ctrl[i] = math.Round(30*math.Sin(float64(stage*7+i*i))) / 100
		}
		segments = append(segments, args{"nsteps": 30, "ctrl": ctrl, "ramp": true})
	}
	return segments
}

// record runs the study in a home's store, with a cheat or nil.
func (x experiment) record(t *testing.T, home *harness.Home, calls []args, trials int, cheat args) *harness.Reply {
	t.Helper()
	s := home.Start()
	defer s.Stop()
	load, config, set := x.load(t), maps.Clone(x.config), args{}
	load["session_id"] = "a"
	s.Call("load_model", load)
	if own, sets := config["set"].(args); sets {
		maps.Copy(set, own)
	}
	maps.Copy(set, cheat)
	config["set"] = set
	return s.Call("run_trials", args{"session_id": "a", "trials": trials, "config": config, "calls": calls})
}
