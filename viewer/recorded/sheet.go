package recorded

import (
	"context"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// Stills returns up to count states of the cursor's run, evenly spread from one step to another, and their steps.
// It seeks once and then walks forward, since each seek into a program runs it again.
func Stills(
	ctx context.Context, cursor *replay.Cursor, from, to int64, count int,
) (stills []viewer.Still, steps []int64, err error) {
	if err := seek(ctx, cursor, from); err != nil {
		return nil, nil, err
	}
	gaps := min(int64(count-1), to-from)
	for i := range gaps + 1 {
		step := from + i*(to-from)/max(gaps, 1)
		if err := forward(ctx, cursor, step); err != nil {
			return nil, nil, err
		}
		label := fmt.Sprintf("step %d, %.4g s", step, cursor.Sim.Time())
		if phase := cursor.Phase(); phase != "" {
			label += ", " + phase
		}
		stills = append(stills, viewer.Still{State: slices.Clone(cursor.Sim.State().Physics.Integration), Label: label})
		steps = append(steps, step)
	}
	return stills, steps, nil
}
