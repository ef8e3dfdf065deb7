package viewer_test

import (
	"math"
	"os"
	"os/exec"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

const nearlyBalancedWheel = `<mujoco><worldbody><body>
	<joint damping="0.01"/><geom type="cylinder" size=".1 .01" pos="1e-6 0 0"/>
</body></worldbody></mujoco>`

// MuJoCo has the centre of the handle, which has no mass, at twice its offset.
const sliderWithHandle = `<mujoco><worldbody><body>
	<joint type="slide" axis="1 0 0"/><geom size=".1"/><body pos=".4 0 0"><geom size=".02" mass="0"/></body>
</body></worldbody></mujoco>`

// Each wrench is held, and is also worked out from a state that is half a hold old.
func TestHeldPushesComeToRest(t *testing.T) {
	const role = "VIEWER_TEST_SCENE"
	if os.Getenv(role) == "" { // a scene takes over its process's handling of MuJoCo's errors
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), role+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	for _, test := range []struct {
		model       string
		grip        scene.Grip
		qpos        int
		least, most float64
	}{
		{"box_drop", scene.Grip{Body: 1, Position: scene.Vector{0.3, 0, 0.6}}, 2, 0.59, 0.61},
		{"box_drop", scene.Grip{Body: 1, Twist: true, Orientation: [4]float64{0.8, 0, 0, 0.6}}, 6, 0.59, 0.61},
		{"peg", scene.Grip{Body: 3, Position: scene.Vector{0.05, 0, 0.04}}, 0, 0.0001, 0.05},
		{"wheel", scene.Grip{Body: 1, Position: scene.Vector{0, 0.5, 0}}, 0, 0, math.Pi / 2},
		{"slider", scene.Grip{Body: 2, Position: scene.Vector{0.5, 0, 0}}, 0, 0.099, 0.101},
		{"peg", scene.Grip{Body: 3, Twist: true, Orientation: [4]float64{0.8, 0, 0, 0.6}}, 0, 0, 0},
		{"pendulum", scene.Grip{Body: 1, Position: scene.Vector{-0.5, 0, 0.8}}, 0, 0.1, math.Pi / 2},
	} {
		for _, holdSeconds := range []float64{0.032, 0.1} {
			text, notSample := samples.XML(test.model)
			if notSample != nil {
				text = []byte(map[string]string{"wheel": nearlyBalancedWheel, "slider": sliderWithHandle}[test.model])
			}
			sim := load(t, compiler.Input{Path: test.model + ".xml", Text: text})
			spring := testkit.Must(scene.Open(sim.Model.MJB())).NewSpring()
			const weight = 9.81 // keeps a twisted box off the floor
			push := &engine.Push{Body: sim.Model.Bodies.Names[test.grip.Body], Wrench: [6]float64{2: weight}}
			for halfHold := int(holdSeconds / 2 / sim.Model.Timestep); stateOf(sim)[0] < 10; {
				wrench := spring.Wrench(stateOf(sim), test.grip, holdSeconds)
				if test.grip.Twist {
					wrench[2] = weight
				}
				advance(sim, halfHold, push)
				push.Wrench = wrench
				advance(sim, halfHold, push)
			}
			qpos, qvel := stateOf(sim)[1:], stateOf(sim)[1+sim.Model.NQ:][:sim.Model.NV]
			if got := qpos[test.qpos]; got < test.least || got > test.most {
				t.Errorf("%+v held for %v s: qpos is %v", test, holdSeconds, got)
			}
			for dof, speed := range qvel {
				if math.Abs(speed) > 0.01 {
					t.Errorf("%+v held for %v s: qvel[%d] is still %v", test, holdSeconds, dof, speed)
				}
			}
		}
	}
}
