package errata

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

const (
	armWithFrame = `<mujoco><option gravity="0 0 0"/><worldbody><geom size=".1" pos="0 0 -9"/><body name="arm"><joint axis="0 1 0"/><geom size=".1" mass="25"/>` +
		`<body name="tool" pos=".4 0 0"/></body></worldbody></mujoco>`
	pushingProgram = "def run(sim, params):\n    for _ in range(200):\n        sim.step(forces={\"tool\": [0, 0, -10, 0, 1, 0]})\n"
)

func TestAForceOnAMasslessFrameActsAtItsOrigin(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	server := h.Start()
	// The arm has an inertia of 0.1. The force's lever shortens as it turns, and the torque of 1 stays.
	var angle, speed float64
	for range 200 {
		speed += 0.002 * (10*0.4*math.Cos(angle) + 1) / 0.1
		angle += 0.002 * speed
	}
	forces := object{"tool": []float64{0, 0, -10, 0, 1, 0}}
	sleepy := strings.Replace(armWithFrame, `0 0 0"/>`, `0 0 0"><flag sleep="enable"/></option>`, 1)
	for model, xml := range map[string]string{"awake": armWithFrame, "asleep": sleepy} {
		for tool, arguments := range map[string]object{
			"step":         {"forces": forces, "segments": []object{{"nsteps": 50}, {"nsteps": 150}}},
			"step_guarded": {"forces": forces, "nsteps": 200, "body_name": "arm", "force_limit": 1},
			"run_program":  {"program": pushingProgram},
		} {
			s, _ := load(server, model+"_"+tool, xml, nil)
			s.do("step", object{"nsteps": 50})
			s.do(tool, arguments)
			require.InDelta(t, angle, s.read("qpos")[0], 1e-9, s.id)
			require.InDelta(t, speed, s.do("step", object{"nsteps": 10, "precision": 17}).Number("qvel", 0), 1e-9, "the push is over")
		}
	}

	e := exampleNamed(t, "force_on_frame.json")
	s, _ := load(server, "urdf", e.XML, nil)
	s.do("step", object{"forces": object{e.Body: e.Force}})
	require.InDelta(t, 4+9.81*0.2, s.read("qvel")[0]/0.002*s.read("mass_matrix")[0], 1e-9)
	server.Stop()
	h.Replays()
}

func TestTheCentreOfAMasslessFrameIsItsOrigin(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s, _ := load(server, "frame", armWithFrame, nil)
	require.Equal(t, []float64{0.4, 0, 0}, s.read("body:tool.com"))
	s, _ = load(server, "holder", strings.Replace(armWithFrame, `.4 0 0"/>`, `.4 0 0"><body pos=".1 0 0"><geom size=".01"/></body></body>`, 1), nil)
	require.InDeltaSlice(t, []float64{0.5, 0, 0}, s.read("body:tool.com"), 1e-12)
}

func TestAFrameWithOnlyTheLeastMassIsPushedAtItsOrigin(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	bounded := strings.Replace(armWithFrame, "<option", `<compiler boundmass=".001" boundinertia="1e-6"/><option`, 1)
	weighted := strings.Replace(bounded, `.4 0 0"/>`, `.4 0 0"><inertial pos=".4 0 0" mass="1" diaginertia="1 1 1"/></body>`, 1)
	for id, lever := range map[string]float64{"frame": 0.4, "weight": 0.8} {
		s, _ := load(server, id, map[string]string{"frame": bounded, "weight": weighted}[id], nil)
		require.InDelta(t, lever, s.read("body:tool.com")[0], 1e-12, id)
		s.do("step", object{"forces": object{"tool": []float64{0, 0, -10}}})
		require.InDelta(t, 10*lever, s.read("qvel")[0]/0.002*s.read("mass_matrix")[0], 1e-9, id)
	}
}
