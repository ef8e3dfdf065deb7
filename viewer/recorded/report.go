package recorded

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay/report"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// ReportPictures draws a report's pictures, at the size that the page has for them.
func ReportPictures(renderer *viewer.Renderer, options viewer.Options) report.DrawFunc {
	options.Width, options.Height = report.FrameWidth, report.FrameHeight
	return func(ctx context.Context, model *engine.Model, state []float64) ([]byte, error) {
		return renderer.PNG(ctx, model, state, options)
	}
}
