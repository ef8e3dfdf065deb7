package engine

import "fmt"

// CheckDelays reports a delay or a sensor's interval that does not hold under the timestep that the config has set.
// A longer history is no cure that set could apply, since it would change the size of the state.
func (s *Sim) CheckDelays() error {
	timestep, own := s.Timestep(), s.Model.Timestep
	if timestep == own {
		return nil
	}
	for _, delay := range s.mj.Actual().Delays() {
		if needed := delay.SamplesNeeded(timestep); delay.Samples < needed {
			return fmt.Errorf(`set option.timestep: at %g s, the history of %s is too short for its delay of %g s; `+
				`give it nsample="%d" or more in the model`, timestep, delay.Of, delay.Seconds, needed)
		}
		for _, seconds := range []float64{delay.Seconds, delay.Interval} {
			if seconds > 0 && timestep > max(seconds, own) {
				return fmt.Errorf("set option.timestep: a step of %g s would stretch the delay or interval of %s; keep it to %g s or less",
					timestep, delay.Of, max(seconds, own))
			}
		}
	}
	return nil
}
