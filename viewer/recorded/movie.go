package recorded

import (
	"context"
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// DefaultFPS is a movie's frames in a second.
const DefaultFPS = 25

// maxFrames is more than an hour at DefaultFPS.
const maxFrames = 100_000

// WriteMovie draws the cursor's run from start to its last step.
func WriteMovie(
	ctx context.Context, renderer *viewer.Renderer, cursor *replay.Cursor, start Start, film viewer.Film,
) (*viewer.Movie, error) {
	if err := seek(ctx, cursor, start.Step); err != nil {
		return nil, err
	}
	steps := float64(cursor.Run.Steps - start.Step)
	stepsInFrame := start.Speed / float64(max(film.FPS, 1)) / cursor.Sim.Timestep()
	if steps/stepsInFrame > maxFrames {
		return nil, fmt.Errorf("the movie would have %.0f frames, and the limit is %d; raise the speed",
			steps/stepsInFrame, maxFrames)
	}
	states := func(yield func([]float64, error) bool) {
		for frame, taken := 0, -1.0; taken < steps; frame++ {
			taken = min(math.Round(float64(frame)*stepsInFrame), steps)
			err := forward(ctx, cursor, start.Step+int64(taken))
			if !yield(cursor.Sim.State().Physics.Integration, err) {
				return
			}
		}
	}
	return renderer.Movie(ctx, cursor.Sim.Actual(), states, film)
}
