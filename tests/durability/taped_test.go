package durability

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// This file has something for each writer of tapes to do: a program for either Python, a search over it, and a script.

const (
	slider = `<mujoco><option gravity="0 0 0"/><worldbody><body name="puck"><joint name="x" type="slide"/><geom size=".1" mass="1"/></body></worldbody>
<actuator><motor name="push" joint="x"/></actuator></mujoco>`

	// shove succeeds if the puck's acceleration stays under 2. Its control is noisy, so each step adds to its tape.
	shove = `import numpy as np

def run(sim, params):
    random = np.random.default_rng(1)
    sim.mark("shove")
    for _ in range(params.get("steps", 60)):
        sim.step(1, [params["force"] + 1e-3 * random.random()])
        sim.record("speed", sim.read("qvel[0]"))
    print("at", sim.time)
    sim.metric("seconds", params.get("distance", 1) / sim.read("qvel[0]") / params.get("divisor", 1))
    return bool(sim.read("qvel[0]") < 2 * sim.time)
`

	// episodes takes their number and their length. Each starts elsewhere, and the later ones succeed.
	episodes = `import sys
import mujoco
import numpy as np
from mujoco_mcp import metric, outcome

model = mujoco.MjModel.from_xml_path("slider.xml")
data, random = mujoco.MjData(model), np.random.default_rng(1)
for episode in range(int(sys.argv[1])):
    mujoco.mj_resetData(model, data)
    data.qpos[0], model.dof_damping[0] = episode, random.random()
    for _ in range(int(sys.argv[2])):
        data.ctrl[0] = random.random()
        mujoco.mj_step(model, data)
    metric("episode", episode)
    outcome(episode > 0)
print("done")
`
	scriptOutput = "done\n"
)

// writeSources puts all of that in a home's folder. main.py is shove as a program of two files.
func writeSources(h *harness.Home) {
	h.Write("slider.xml", slider)
	h.Write("shove.py", shove)
	h.Write("main.py", "from shove import run\n")
	h.Write("episodes.py", episodes)
	h.Env = append(h.Env, "MUJOCO_GL=disable") // else importing mujoco starts a second Python
}

func with(base, more args) args {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func builtIn(params args) args { return args{"program": shove, "params": params} }

func underPython(params args) args {
	return args{"python": true, "file_path": "main.py", "params": params}
}

var drawnMass = args{"set": args{"body:puck.mass": args{"uniform": []float64{0.9, 1.1}}}}

// shoves is a study of a program.
func shoves(program args, trials int) args {
	return args{"config": drawnMass, "trials": trials, "calls": []args{{"tool": "mujoco_run_program", "arguments": program}}}
}

// quickestShove is the question of a search.
func quickestShove(budget int) args {
	return args{
		"vary": args{"params.force": []float64{0.5, 4}}, "budget": budget, "minimize": "seconds.mean", "require": args{"errors": "== 0"},
	}
}

// recordCommand has the arguments with which the binary records the script.
func recordCommand(h *harness.Home, count, steps int) []string {
	return []string{"record", "--store", h.Store, "--", testkit.Python(h.T), "episodes.py", fmt.Sprint(count), fmt.Sprint(steps)}
}

// trialEndings lists how each trial in a store ended, in the order of the log.
func trialEndings(store string) (endings []string) {
	if !eventlog.IsStore(store) {
		return nil
	}
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	for e, err := range log.Events(eventlog.EventQuery{}) {
		if testkit.Must(e, err).Final && strings.HasPrefix(e.Session, "trial-") {
			endings = append(endings, fmt.Sprintf("%s %s %s", e.State, testkit.Must(json.Marshal(e.Program)), e.Reply))
		}
	}
	return endings
}

// requireRecorded holds what is left of a recording that may have been cut short to the endings of a whole one.
// It returns the number of episodes that were kept.
func requireRecorded(t *testing.T, h *harness.Home, out harness.Output, whole []string) int {
	t.Helper()
	require.NotRegexp(t, `panic|fatal error|internal error|DATA RACE|Traceback`, out.Stderr)
	require.Contains(t, []string{"", scriptOutput}, out.Stdout)
	requireKept(t, h.Store, nil)
	kept := trialEndings(h.Store)
	require.LessOrEqual(t, len(kept), len(whole))
	require.True(t, slices.Equal(whole[:len(kept)], kept), "%q", kept)
	if out.Status == 0 {
		require.Len(t, kept, len(whole), out.Stderr)
	}
	if len(kept) == 0 {
		return 0
	}
	require.Equal(t, scriptOutput, out.Stdout, "the script must go on: %s", out.Stderr)
	verified := h.Run("verify", h.Store, "--whole")
	require.NotContains(t, verified.Stdout, "damaged")
	if len(kept) < len(whole) {
		require.Equal(t, 1, verified.Status, "a part passes for the whole: %s%s", out.Stderr, verified.Stdout)
	}
	h.Replays()
	return len(kept)
}
