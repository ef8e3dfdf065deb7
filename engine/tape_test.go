package engine_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// shover pushes a body differently in each of its commands, which take two steps.
type shover struct {
	commands int
	// issued follows the commands of its latest run.
	issued []weak.Pointer[engine.Step]
}

func (*shover) Check(engine.Rules) error { return nil }

func (r *shover) Run(d *engine.Driver) error {
	r.issued = nil
	for i := range r.commands {
		step := &engine.Step{NSteps: new(2), Forces: engine.Forces{"subject": {float64(i%7 - 3), 0, 0}}}
		r.issued = append(r.issued, weak.Make(step))
		if _, err := d.Do(step); err != nil {
			return err
		}
	}
	d.Result.Outcome = "done"
	return nil
}

func (r *shover) kept() (count int) {
	runtime.GC()
	for _, command := range r.issued {
		if command.Value() != nil {
			count++
		}
	}
	return count
}

func TestALongScriptCanBeWalkedThroughInBoundedMemory(t *testing.T) {
	t.Parallel()
	// Its many inputs make a tape short.
	motors := ""
	for range 400 {
		motors += `<motor joint="j"/>`
	}
	model := compile(t, `<mujoco><worldbody><body name="subject"><joint name="j" type="slide" axis="1 0 0"/><geom size=".1"/></body>
		</worldbody><actuator>`+motors+`</actuator></mujoco>`)
	runner := &shover{commands: 2000}
	script := &engine.Script{Runner: runner}
	whole := start(t, model)
	apply(t, whole, script)

	walked := start(t, model)
	var midway *engine.Midway
	for _, step := range []int{1, 2, 7, 1296, 1297, 3001, 4000} {
		midway = testkit.Must(walked.Apply(script, &engine.Watch{Resume: midway, StopAfter: step})).Midway
		require.Less(t, runner.kept(), runner.commands/2)
		direct := start(t, model)
		testkit.Must(direct.Apply(script, &engine.Watch{StopAfter: step}))
		requireSame(t, model, direct.State(), walked.State(), step)
		require.EqualValues(t, step, walked.State().Steps)

		there := walked.Savepoint()
		probe := testkit.Must(walked.NewProbe([]string{"time"}))
		probe.Visit = func(*engine.Measurement) {}
		for _, probe := range []*engine.Probe{nil, probe} {
			outcome := testkit.Must(walked.Apply(script, &engine.Watch{Resume: midway, Probe: probe}))
			require.Equal(t, []any{4000, "done"}, []any{outcome.Taken, outcome.Result.Outcome})
			requireSame(t, model, whole.State(), walked.State(), step)
			walked.RollBack(there)
		}
	}
}
