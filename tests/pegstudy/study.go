// Package pegstudy lowers the sample "peg" into misaligned sockets, for the benchmark and the tests.
package pegstudy

import "math/rand/v2"

// PegStageSteps is the length of each stage of PegDescent.
const PegStageSteps = 20

// PegDescent is the segments that lower the peg by 0.5 mm a stage to 23 mm, and hold it there.
func PegDescent() (segments []map[string]any) {
	const stages, stageMetres, holdSteps = 46, 0.0005, 200
	for stage := 1; stage <= stages; stage++ {
		ctrl := map[string]any{"az": -stageMetres * float64(stage)}
		segments = append(segments, map[string]any{"nsteps": PegStageSteps, "ctrl": ctrl})
	}
	return append(segments, map[string]any{"nsteps": holdSteps})
}

// Socket is how far the socket lies off centre, in metres, and the peg's sliding friction.
type Socket struct{ X, Y, Friction float64 }

// DrawSockets draws the study's conditions.
func DrawSockets(random *rand.Rand, count int) []Socket {
	sockets := make([]Socket, count)
	for i := range sockets {
		sockets[i] = Socket{X: 0.0011 * random.NormFloat64(), Y: 0.0007 * random.NormFloat64(), Friction: 0.1 + 0.8*random.Float64()}
	}
	return sockets
}

// Config is the experiment's config for the socket.
func (s Socket) Config() map[string]any {
	return map[string]any{
		"mocap":    map[string]any{"socket": map[string]any{"pos": []float64{s.X, s.Y, 0}}},
		"friction": map[string]any{"peg": []float64{s.Friction, 0.005, 0.0001}},
	}
}
