package errata

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var sharedModels = strings.Fields(`
	franka_emika_panda/scene.xml franka_emika_panda/panda.xml wonik_allegro/scene_right.xml so_arm100/so100.urdf
	mujoco/humanoid/humanoid.xml dm_control/quadruped.xml gymnasium/ant.xml gymnasium/inverted_double_pendulum.xml
	mujoco/tendon_arm/arm26.xml dm_control/ball_in_cup.xml mujoco/sleep/dominos.xml mujoco/flex/flag.xml
	mujoco/flex/trilinear.xml mujoco/plugin/actuator/pid.xml mujoco/plugin/elasticity/cable.xml
	mujoco/adhesion/active_adhesion.xml mujoco/car/car.xml mujoco/balloons/balloons.xml mujoco/replicate/newton_cradle.xml
	peg/peg.xml connector/scene.xml`)

type motion struct {
	Qpos, Qvel []float64
	Diverged   bool
}

// distance is the largest difference in any position or velocity, relative to its size where that is above 1.
func (m motion) distance(other motion) (largest float64) {
	theirs := slices.Concat(other.Qpos, other.Qvel)
	for i, value := range slices.Concat(m.Qpos, m.Qvel) {
		largest = max(largest, math.Abs(value-theirs[i])/max(1, math.Abs(value)))
	}
	return largest
}

func (s session) move(steps int, ctrl []float64) motion {
	step := object{"nsteps": steps, "precision": 17}
	if len(ctrl) > 0 {
		step["ctrl"] = ctrl
	}
	reply := s.do("step", step)
	return motion{Qpos: reply.Vector("qpos"), Qvel: reply.Vector("qvel")}
}

// checkRandomSets compares set with plain MuJoCo on the edited model. A failure names the seed that repeats it.
func checkRandomSets(t *testing.T, server *harness.Server, oracle *testkit.Peer, path string, cases int) {
	const steps, tolerance = 25, 1e-6
	s := session{server, "s"}
	s.do("load_model", object{"file_path": path, "replace": true, "plain_urdf": filepath.Ext(path) == ".urdf"})
	mattered := 0
	for seed := range cases {
		var expected struct {
			Set           object
			Keyframe      bool
			Ctrl          []float64
			Edited, Plain motion
			Rounded       []motion
			Refusal       string
		}
		oracle.Ask(t, object{"path": path, "seed": fmt.Sprint(filepath.Base(path), seed), "steps": steps}, &expected)
		config := object{"set": expected.Set}
		if expected.Keyframe {
			config["keyframe"] = 0
		}
		switch {
		case expected.Refusal != "":
			s.Fail("configure_experiment", s.with(object{"config": config}), "MuJoCo refuses")
		case !expected.Edited.Diverged:
			s.do("configure_experiment", object{"config": config})
			allowed := tolerance
			for _, rounded := range expected.Rounded {
				allowed = max(allowed, 10*expected.Edited.distance(rounded))
			}
			require.Less(t, expected.Edited.distance(s.move(steps, expected.Ctrl)), allowed, "%s, seed %d: %v", path, seed, config)
			if expected.Edited.distance(expected.Plain) > 10*allowed {
				mattered++
			}
		}
	}
	require.Positive(t, mattered, "%s: no edit changed the motion", path)
}

func startOracle(t *testing.T) *testkit.Peer {
	oracle := exec.Command(testkit.Python(t), "testdata/set/oracle.py")
	oracle.Stderr = t.Output()
	return testkit.StartPeer(t, oracle)
}

func TestRandomSetsGiveTheEditedModel(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	server, oracle := harness.NewHome(t).Start(), startOracle(t)
	for _, path := range []string{"testdata/set/derived.xml", everyField} {
		checkRandomSets(t, server, oracle, testkit.Must(filepath.Abs(path)), harness.Scale(20, 300))
	}
}

func TestRandomSetsGiveTheEditedSharedModel(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	server, oracle := harness.NewHome(t).Start(), startOracle(t)
	for _, name := range sharedModels {
		checkRandomSets(t, server, oracle, harness.Model(t, name), harness.Scale(3, 35))
	}
}
