package engine

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// RefuseVectors makes every later command fail if it reads or writes a vector in one of these orders.
// It is for a program that was written for another model.
func (s *Sim) RefuseVectors(orders lookup.Orders) { s.unknownOrders = orders }

// ErrOtherOrder is in the error of such a command.
var ErrOtherOrder = errors.New("in another order than the recorded one")

func errOrder(misused lookup.Orders) error {
	vector, objects := "ctrl", "actuators"
	if misused&lookup.JointOrder != 0 {
		vector, objects = "qpos, qvel or the like", "joints"
	}
	return fmt.Errorf("the program uses %s by position, and this model has its %s %w. "+
		"Use names, or give the rerun a program that was written for this model", vector, objects, ErrOtherOrder)
}
