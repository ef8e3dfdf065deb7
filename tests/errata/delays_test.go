package errata

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// clockWith is a model whose sensor "late" reads the time, with some attributes.
func clockWith(attributes string) string {
	return `<mujoco><worldbody><body><joint/><geom size=".1"/></body></worldbody><sensor><clock name="late" ` + attributes + `/></sensor></mujoco>`
}

func timestep(seconds float64) object {
	return object{"config": object{"set": object{"option.timestep": seconds}}}
}

func TestATimestepThatWouldShortenADelayIsRefusedWithItsCure(t *testing.T) {
	t.Parallel()
	server, e := harness.NewHome(t).Start(), examples(t, "delay_timestep.json")[0]
	s, loaded := load(server, "short", e.XML, nil)
	require.NotContains(t, loaded.Text, "warnings")
	s.Fail("configure_experiment", s.with(timestep(e.Timestep)), `actuator "z"`, `nsample="40"`)
	s.Fail("configure_experiment", s.with(timestep(0.05)), "stretch", "0.02 s or less")
	fork := timestep(e.Timestep)
	fork["run"] = loaded.Run
	s.Fail("fork", fork, `nsample="40"`)

	cured, _ := load(server, "cured", strings.Replace(e.XML, `nsample="10"`, `nsample="40"`, 1), nil)
	cured.do("configure_experiment", timestep(e.Timestep))
	forceAfter := func(nsteps int) any {
		return cured.do("step", object{"nsteps": nsteps, "ctrl": []int{1}, "include": []string{"actuator:z.force"}}).Get("signals", "actuator:z.force")
	}
	require.EqualValues(t, 0, forceAfter(39))
	require.EqualValues(t, 1, forceAfter(1), "20 ms after the command")
}

func TestASensorsDelayHoldsUnderEveryTimestepThatIsAccepted(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	for _, c := range []struct {
		interval float64
		needed   int
	}{{0, 44}, {0.01, 4}} {
		const delay, step = 0.022, 0.0005
		model := func(samples int) string {
			return clockWith(fmt.Sprintf(`delay="%g" interval="%g" nsample="%d"`, delay, c.interval, samples))
		}
		short, _ := load(server, fmt.Sprint("short", c.needed), model(c.needed-1), nil)
		short.Fail("configure_experiment", short.with(timestep(step)), `sensor "late"`, fmt.Sprintf(`nsample="%d"`, c.needed))

		s, _ := load(server, fmt.Sprint("long", c.needed), model(c.needed), nil)
		s.do("configure_experiment", timestep(step))
		s.do("step", object{"nsteps": 200})
		for range 25 {
			reply := s.do("step", object{"nsteps": 1, "include": []string{"sensor:late"}, "precision": 9})
			age := reply.Number("time") - reply.Number("signals", "sensor:late")
			require.True(t, age > delay-1e-8 && age < delay+c.interval+step+1e-8, "a reading is %g s old", age)
		}
	}
	s, _ := load(server, "interval", clockWith(`interval=".004" nsample="1"`), nil)
	s.do("configure_experiment", timestep(0.0001))
	s.Fail("configure_experiment", s.with(timestep(0.005)), "stretch", "0.004 s or less")
}

func TestALoadWarnsOfDelaysThatMuJoCoGetsWrong(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	_, loaded := load(server, "inputs", examples(t, "delay_multi_input.json")[0].XML, nil)
	require.Contains(t, loaded.Get("warnings", 0), `all but the first input`)
	_, loaded = load(server, "history", clockWith(`delay=".02" nsample="9"`), nil)
	require.Contains(t, loaded.Get("warnings", 0), `sensor "late" needs nsample="10"`)
}

func TestAnOldRunWithAShortenedDelayIsForkedOnlyWithACure(t *testing.T) {
	t.Parallel()
	h := openOldStore(t, oldStore)
	fork := object{"run": noticeOf(h, "changed the length of a delay").Runs[0], "new_session_id": "fork"}
	server := h.Start()
	server.Fail("fork", fork, `nsample="40"`)
	fork["config"] = setOf(`"option.timestep":{"scale":1}`)
	server.Call("fork", fork)
	session{server, "fork"}.do("step", nil)
}
