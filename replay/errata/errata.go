// Package errata tells which recorded runs met a fault of the release that recorded them.
//
// Such a run replays as it did, so its record is sound and its numbers are still wrong.
package errata

import (
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// erratum is one fault.
type erratum struct {
	// says completes "runs 3 and 7: ", with what came out wrong.
	says string
	// isOfModel says that the model alone decides, so that met is asked once for each model.
	isOfModel bool
	// met is asked about every run, so it must return at once for one that this release started.
	met func(context.Context, *subject) (bool, error)
}

// all lists the faults by their subject. Each list is in the file of that name.
var all = slices.Concat[[]erratum](
// setErrata,

// urdfErrata,

// ikErrata,

// rerunErrata,
)

// subject is a run to examine.
type subject struct {
	*replay.Replayer
	run     *eventlog.Run
	first   *eventlog.Event
	rules   engine.Rules
	config  engine.Config
	sources *content.Sources
}

// model compiles the run's model as it was recorded. The caller releases it.
func (s *subject) model(ctx context.Context) (*compiler.Lease, error) {
	return s.Models.Rebuild(ctx, s.sources, s.Log.Blob)
}
