// Package calls declares the tools whose effect and reply follow from their arguments and a
// session's state alone. One declaration gives the MCP tool, its replay and its use in trials.
package calls

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// Effect is what a tool does to the world. Appending to the log does not count.
type Effect int

// The effects.
const (
	Reads Effect = iota
	// Adds makes something new or moves time on, and discards nothing.
	Adds
	// Sets brings about a state, whatever the one before, and discards nothing.
	Sets
	// Replaces discards a session's present state, though its history keeps it.
	Replaces
)

// Tool is one declaration.
type Tool struct {
	// Name is what calls are recorded under. A tool with no Description is the server's own, and not offered to clients.
	Name, Description string
	Effect            Effect
	// NeedsPause refuses the call during playback, and NeedsNoWindow while the window is open.
	NeedsPause, NeedsNoWindow bool
	// InTrials lets a trial make the call: as its first, if it starts a run.
	InTrials bool
	// New returns empty arguments to decode into.
	New func() Arguments
}

// Arguments is a struct that package args can read.
type Arguments interface {
	// Session is the id of the session that the call names.
	Session() string
	// Command is the change of state, or nil for a read. It leaves out whatever only shapes the reply.
	Command() engine.Command
	// Answer writes the reply, after the command has been applied.
	Answer(t *reply.Text, c *Context) error
}

// Context is what a reply is made from.
type Context struct {
	SessionID string
	Sim       *engine.Sim
	// Recorded stands in for a Sim of nil. A reply that shows the state then leaves out the members that need physics.
	Recorded Recorded
	// StartSteps is the simulation's step count at the start of the run.
	StartSteps int64
	// Files is needed only by the replies that describe the model. AsFormat1 writes those as that
	// release did: with whole lists, and of the model without its config.
	Files     ModelFiles
	AsFormat1 bool
	// These three are the only part of a reply that the log does not determine.
	ViewerOpen, Running bool
	RuntimeError        string

	// Probe, if Prepare has set it, must watch the command. Outcome is what the command did.
	Probe   *engine.Probe
	Outcome engine.Outcome
	trace   *signals.Thinner
	// Derived is set by a reply that the log holds already, and so keeps only as a hash.
	Derived bool
}

// Recorded is what a log tells of the state after a call, without a simulation.
type Recorded struct {
	Steps  int64
	Latch  *engine.Latch
	Config *configs.Config
}

// known is the Recorded, or the same of the Sim.
func (c *Context) known() Recorded {
	if c.Sim == nil {
		return c.Recorded
	}
	state := c.Sim.State()
	return Recorded{state.Steps, state.Latch, c.Sim.Config()}
}

// preparer is for arguments that need something done before their command.
type preparer interface{ prepare(*Context) error }

// Prepare checks what the reply will need, before the command is applied.
func (c *Context) Prepare(a Arguments) error {
	if p, ok := a.(preparer); ok {
		return p.prepare(c)
	}
	return nil
}

// InSession is the argument of every tool that works on a session.
type InSession struct {
	SessionID string `json:"session_id" required:"true"`
}

// Session implements Arguments.
func (a InSession) Session() string { return a.SessionID }

// reading is embedded in the arguments of a tool that changes nothing.
type reading struct{}

func (reading) Command() engine.Command { return nil }

// Tools has every declaration.
var Tools []*Tool

func declare[A any, P interface {
	*A
	Arguments
}](tool Tool) *Tool {
	tool.New = func() Arguments { return P(new(A)) }
	Tools = append(Tools, &tool)
	return &tool
}

// Find returns the tool of a name, or nil.
func Find(name string) *Tool {
	if i := slices.IndexFunc(Tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return Tools[i]
	}
	return nil
}

// Recorded reads the arguments of a call that was once accepted.
func (t *Tool) Recorded(arguments []byte) (Arguments, error) {
	decoded := t.New()
	return decoded, DecodeRecorded(t.Name, arguments, decoded)
}

// DecodeRecorded is Recorded for any tool's struct.
func DecodeRecorded(tool string, arguments []byte, into any) error {
	err := args.DecodeRecorded(arguments, into)
	if errors.Is(err, args.ErrUnknownArgument) {
		return fmt.Errorf("%s has an argument (%s) %w", tool, args.Clip(err.Error()), engine.ErrNewer)
	}
	return err
}
