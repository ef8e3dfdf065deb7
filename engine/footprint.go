package engine

import "github.com/mujoco-mcp/mujoco-mcp/engine/cores"

const (
	// stateCopies is about how often a busy simulation holds its state:
	// in MuJoCo, saved, hashed, as checkpoints, and as much again in garbage.
	stateCopies = 16
	// simulationsBytes is what the simulations of one job, such as a batch or a replay, may take together.
	simulationsBytes = 256 << 20
)

// StateBytes is the size of the model's state, as limits and budgets count it.
// MuJoCo's working arrays are held only once, unless bodies can sleep, which makes them part of the state.
func (m *Model) StateBytes() int64 {
	saved := 8 * int64(m.StateSize)
	if m.Sleeps {
		return saved + m.DataBytes()
	}
	return max(saved, m.DataBytes()/stateCopies)
}

// SimsAtOnce is how many simulations with states of a size one job may run side by side. It is at least 1.
func SimsAtOnce(stateBytes int64) int {
	return int(max(simulationsBytes/(stateCopies*max(stateBytes, 1)), 1))
}

// JobBytes is about what a job takes that runs as many such simulations as it may.
func JobBytes(stateBytes int64) int64 {
	return stateCopies * stateBytes * int64(min(SimsAtOnce(stateBytes), cores.Count()))
}
