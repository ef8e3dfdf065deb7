package recorder

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// fitModelTo prepares for restoring a snapshot that an earlier release took of the session's files. If that release built
// another model from them, the session goes on with that one, so that the snapshot's future is what it was.
func (c *Call) fitModelTo(command engine.Command) error {
	s := c.session
	restore, isRestore := command.(*engine.Restore)
	if !isRestore || restore.Snapshot.ModelSHA256 == s.Model.Hash.String() {
		return nil
	}
	sources, err := c.Sessions().Files(s).Sources()
	if err != nil {
		return err
	}
	former, err := c.client.models.AsEarlierRelease(c.Context(), sources,
		restore.Snapshot.ModelSHA256, c.recorder.store.Committed().Blob)
	if former == nil || err != nil {
		return err // if no release built that model, the restore itself reports the mismatch
	}
	// Whichever of the two models and simulations the session does not hold in the end is freed.
	spare := record.Writer{Model: record.Model{Lease: former.Lease, Source: s.Model.Source, Sources: c.event.Attach(content.Pack(&former.Sources))}}
	c.cleanup = append(c.cleanup, func() {
		if spare.Sim != nil {
			spare.Sim.Close()
		}
		spare.Model.Release()
	})
	if s.ViewerOpen() {
		return errors.New("this snapshot needs the model as an earlier release built it; close the viewer first")
	}
	if spare.Sim, err = engine.NewSim(former.Model, configs.Config{}); err == nil {
		err = spare.Sim.Amend(*s.Sim.Config())
	}
	if err != nil {
		return err
	}
	swap := func() {
		s.Sim, spare.Sim = spare.Sim, s.Sim
		s.Model, spare.Model = spare.Model, s.Model
	}
	swap()
	c.undo = append(c.undo, swap)
	return nil
}
