package compiler

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

func shortHistoryWarning(m *mujoco.Model) string {
	var cures []string
	for _, delay := range m.Delays() {
		if needed := delay.SamplesNeeded(m.Timestep); delay.Samples < needed {
			cures = append(cures, fmt.Sprintf(`%s needs nsample="%d"`, delay.Of, needed))
		}
	}
	if cures == nil {
		return ""
	}
	return "MuJoCo cuts a delay short where the history does not reach back that far: " + firstFew(cures)
}

// delayedInputsWarning is for a fault of mj_fwdActuation, which fills in only the first input of an actuator with a delay.
func delayedInputsWarning(m *mujoco.Model) string {
	var names []string
	for _, delay := range m.Delays() {
		if delay.Inputs > 1 {
			names = append(names, delay.Of)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("MuJoCo drops all but the first input of an actuator with a delay, and reads leftover memory in their place: %s. "+
		`Give it one input, as with input="pos", or no delay`, firstFew(names))
}
