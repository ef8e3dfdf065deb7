package recorded

import (
	"context"
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// maxFrames is more than an hour at 25 frames a second.
const maxFrames = 100_000

// WriteMovie draws the cursor's run from start to its last step, and returns the number of frames.
func WriteMovie(ctx context.Context, cursor *replay.Cursor, path string, start Start, fps int, options viewer.Options) (frames int, err error) {
	if err := seek(ctx, cursor, start.Step); err != nil {
		return 0, err
	}
	steps, stepsInFrame := float64(cursor.Run.Steps-start.Step), start.Speed/float64(max(fps, 1))/cursor.Sim.Timestep()
	if steps/stepsInFrame > maxFrames {
		return 0, fmt.Errorf("the movie would have %.0f frames, and the limit is %d; raise the speed, or start later", steps/stepsInFrame, maxFrames)
	}
	states := func(yield func([]float64, error) bool) {
		for taken := -1.0; taken < steps; frames++ {
			taken = min(math.Round(float64(frames)*stepsInFrame), steps)
			if err := forward(ctx, cursor, start.Step+int64(taken)); !yield(cursor.Sim.State().Physics.Integration, err) {
				return
			}
		}
	}
	renderer := viewer.NewRenderer(nil)
	defer renderer.Close()
	err = renderer.Movie(ctx, path, cursor.Sim.Actual(), fps, states, options)
	return frames, err
}
