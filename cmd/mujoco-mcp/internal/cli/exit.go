package cli

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// The exit statuses.
const (
	ExitDamaged         = 1
	ExitFailed          = 1 // trials missed their criteria, crashed or changed
	ExitUsage           = 2
	ExitDifferentEngine = 3
)

// Reported is an error that the command has already printed, in its own form.
type Reported struct{ Status int }

func (r Reported) Error() string { return fmt.Sprintf("exit status %d", r.Status) }

// ExitStatus implements withStatus.
func (r Reported) ExitStatus() int { return r.Status }

// withStatus is an error that chooses its own exit status.
type withStatus interface {
	error
	ExitStatus() int
}

// ExitStatus is the status with which a command that returned err ends.
func ExitStatus(err error) int {
	if own, ok := errors.AsType[withStatus](err); ok {
		return own.ExitStatus()
	}
	if d, ok := errors.AsType[*replay.Divergence](err); ok {
		return DivergenceStatus(d)
	}
	if errors.As(err, new(*eventlog.Damage)) {
		return ExitDamaged
	}
	return ExitUsage
}

// DivergenceStatus is the status for a replay that diverged.
func DivergenceStatus(d *replay.Divergence) int {
	if d.EngineChange != "" {
		return ExitDifferentEngine
	}
	return ExitDamaged
}
