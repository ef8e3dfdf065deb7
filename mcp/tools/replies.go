package tools

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

// replyWith makes value the call's reply.
func replyWith(c *recorder.Call, value any) error {
	encoded, err := reply.Marshal(value)
	c.Text = string(encoded)
	return err
}

// defaultMaxBytes bounds the text of the tools that read the log.
const defaultMaxBytes = 16_000

// sized is the argument that lifts that bound.
type sized struct {
	MaxBytes *int `json:"max_bytes" min:"1000" max:"8000000" doc:"Bound on the reply. Default 16000."`
}

const mostMaxBytes = 8_000_000

// bound is the limit on the reply. Asking for a number of rows lifts the default.
func (a sized) bound(rowsAsked *int) int {
	switch {
	case a.MaxBytes != nil:
		return *a.MaxBytes
	case rowsAsked != nil:
		return mostMaxBytes
	}
	return defaultMaxBytes
}

func orDefault[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
