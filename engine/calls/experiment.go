package calls

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// Configure sets an experiment's conditions.
var Configure = declare[configureArguments](Tool{
	Name: "mujoco_configure_experiment", Effect: Replaces, NeedsNoWindow: true,
	Description: "Set an experiment's conditions, whole or not at all, and reset. " +
		"Later resets return to the same seeded start.",
})

type configureArguments struct {
	InSession
	engine.Configure
}

func (a *configureArguments) Command() engine.Command { return &a.Configure }

func (a *configureArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, Showing{}, func() error {
		config := c.known().Config
		t.Key("config").Raw(string(config.JSON())).Key("config_sha256").Quote(config.Hash().String())
		if c.Sim == nil {
			return nil
		}
		t.Key("realised").Value(c.Sim.Realised())
		WriteWarnings(t, c.Sim.Warnings())
		return nil
	})
}

// GetSnapshot gives the exact state.
var GetSnapshot = declare[snapshotArguments](Tool{
	Name: "mujoco_get_snapshot", Effect: Reads, NeedsPause: true,
	Description: "The exact state, which mujoco_restore_snapshot takes on any server. On this server, mujoco_fork needs none.",
})

type snapshotArguments struct {
	InSession
	reading
}

func (a *snapshotArguments) Answer(t *reply.Text, c *Context) error {
	snapshot := c.Sim.Snapshot()
	snapshot.SessionID = c.SessionID
	t.Reset(reply.Unrounded).Value(snapshot)
	return nil
}

// Restore starts a new run from a snapshot.
var Restore = declare[RestoreArguments](Tool{
	Name: "mujoco_restore_snapshot", Effect: Replaces, NeedsPause: true,
	Description: "Start a new run from a snapshot. The session must have the same model and config.",
})

// RestoreArguments are those of Restore.
type RestoreArguments struct {
	InSession
	engine.Restore
	plainState
}

// Command implements Arguments.
func (a *RestoreArguments) Command() engine.Command { return &a.Restore }
