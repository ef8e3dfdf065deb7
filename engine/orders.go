package engine

import (
	"errors"
	"fmt"
)

// Orders is a set of the orders in which a model lists its objects. A whole vector, such as ctrl or qpos,
// means what its writer meant only in a model that has the same order.
type Orders uint8

// The orders that vectors follow.
const (
	ActuatorOrder Orders = 1 << iota
	JointOrder
)

// RefuseVectors makes every later command fail if it reads or writes a vector in one of these orders.
// It is for a program that was written for another model.
func (s *Sim) RefuseVectors(orders Orders) { s.unknownOrders = orders }

// ErrOtherOrder is in the error of such a command.
var ErrOtherOrder = errors.New("in another order than the recorded one")

func errOrder(misused Orders) error {
	vector, objects := "ctrl", "actuators"
	if misused&JointOrder != 0 {
		vector, objects = "qpos, qvel or the like", "joints"
	}
	return fmt.Errorf("the program uses %s by position, and this model has its %s %w. "+
		"Use names, or give the rerun a program that was written for this model", vector, objects, ErrOtherOrder)
}
