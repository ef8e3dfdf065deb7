package errata

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// oldIKStore has further runs of IK and of delays. The name of each session that met a fault starts with "wrong".
const oldIKStore = "testdata/format-2-ik.zip"

const reachingProgram = `
def run(sim, params):
    pose = sim.ik("site:t", params["pos"])
    sim.step(2000, ctrl=pose.ctrl)
    x, y, z = sim.read("site:t.pos")
    sim.metric("miss", abs(x - params["pos"][0]) + abs(y - params["pos"][1]))
    return "reached" if pose.reached else "short"
`

var bentTarget = []float64{0.35, 0.35, 0}

func meetFaultsOfIKAndDelays(server *harness.Server) {
	for _, c := range []struct {
		name, xml string
		pos       []float64
	}{
		{"wrong_follower", mechanisms["servo_on_follower"].xml, bentTarget},
		{"wrong_loop", mechanisms["closed_loop"].xml, []float64{0.17, 0.38, 0}},
		{"wrong_loop_without_servos", weightless(fiveBar, closesFiveBar), []float64{0.17, 0.38, 0}},
		{"wrong_ctrlrange", weightless(planarArm("", ""), servos("a b", `<position name="c" joint="c" ctrlrange="-.01 .01"/>`)), bentTarget},
		{"right_plain", weightless(planarArm("", ""), servos("a b c", "")), bentTarget},
		{"right_follower", weightless(planarArm("", ""), cFollowsB+servos("a b", "")), bentTarget},
		{"right_out_of_reach", mechanisms["servo_on_follower"].xml, []float64{2, 0, 0}},
	} {
		s, _ := load(server, c.name, c.xml, nil)
		s.do("ik", object{"frame": "site:t", "pos": c.pos})
		s, _ = load(server, c.name+"_program", c.xml, nil)
		s.do("run_program", object{"program": reachingProgram, "params": object{"pos": c.pos}})
	}
	for name, seconds := range map[string]float64{"wrong_delay": 0.0005, "right_delay": 0.004} {
		s, _ := load(server, name, clockWith(`delay=".02" nsample="10"`), nil)
		s.do("configure_experiment", timestep(seconds))
		s.do("step", object{"nsteps": 100, "include": []string{"sensor:late"}})
	}
}

// sessionsThatMet names those of which the replay of a run says that it met a fault with a phrase.
func sessionsThatMet(h *harness.Home, phrase string) (sessions []string) {
	runs := noticeOf(h, phrase).Runs
	for _, e := range h.Events() {
		if e.Seq == e.Run && slices.Contains(runs, e.Run) {
			sessions = append(sessions, e.SessionID)
		}
	}
	return sessions
}

func TestOldRunsSayWhereIKOrADelayWasWrong(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	recordOldStore(t, oldIKStore, meetFaultsOfIKAndDelays)
	h := openOldStore(t, oldIKStore)
	require.Positive(t, h.Replays())
	require.ElementsMatch(t, []string{
		"wrong_follower", "wrong_follower_program", "wrong_loop", "wrong_loop_program", "wrong_loop_without_servos",
		"wrong_loop_without_servos_program", "wrong_ctrlrange", "wrong_ctrlrange_program",
	}, sessionsThatMet(h, "IK said"))
	require.Equal(t, []string{"wrong_delay"}, sessionsThatMet(h, "length of a delay"))

	h = openOldStore(t, oldStore)
	require.ElementsMatch(t, []string{"ik_coupled", "ik_coupled.c", "ik_undriven", "ik_undriven.c"}, sessionsThatMet(h, "IK said"))
	require.Equal(t, []string{"delay_timestep"}, sessionsThatMet(h, "length of a delay"))
	require.Equal(t, []string{"delay_multi_input"}, sessionsThatMet(h, "first of its inputs"))
}

func TestAProgramStepsWithTheCtrlOfAServoWithSeveralInputs(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	s, _ := load(server, "pid", examples(t, "ik_undriven.c.json")[0].XML, nil)
	reply := s.do("run_program", object{"program": reachingProgram, "params": object{"pos": bentTarget}})
	require.Equal(t, "reached", reply.Get("outcome"))
	require.Less(t, reply.Number("metrics", "miss"), 1e-5)
	server.Stop()
	require.EqualValues(t, 2000, home.Replays())
}
