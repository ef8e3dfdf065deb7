// Package signals says what can be measured on a model: how each quantity is named, and which of MuJoCo's numbers it is.
// A simulation does the measuring. Thinner cuts a long series of measurements down to the rows worth showing.
package signals

import (
	"fmt"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// MaxNumbers bounds the numbers that one measurement takes.
const MaxNumbers = 250_000

// Signal is a quantity that can be measured at any state of one model. It is immutable.
// State replies, trial rows, traces, exports, plots, conditions and programs all get theirs from Sim.Signal.
type Signal struct {
	Name string
	// Width is how many numbers it has. They are one number, a list, or if RowLength is set, the rows of a matrix.
	Width     int
	IsNumber  bool
	RowLength int
	// Groups divides the numbers by unit. The first is the one whose peak is the signal's.
	Groups []Group
	// Gauge is set for a load or a wrench, and Body is then the body's name.
	Gauge Gauge
	Body  string

	// Channel is what MuJoCo measures for it.
	Channel mujoco.Channel
	// Skip is how many of the channel's numbers come before the signal's.
	Skip int
	// Observed says that the channel is a reading of Sensor, to which its noise and bias are added.
	Observed bool
	Sensor   int
	// Series is set for a record, and gives the numbers in place of the channel.
	Series *Series
	// Orders are those that a reader relies on: the joints' for "qpos" or "qpos[2]", and none for "qpos.elbow".
	Orders lookup.Orders
	// parts names the numbers, if they have fixed names. labels does so in the model's words.
	parts  []string
	labels func() []string
}

// Group is some numbers of a signal that share a unit, and so a plot.
type Group struct {
	Title, Unit string
	Width       int
}

// Gauge tells the signals that measure contact from the others.
type Gauge int

// The kinds of Gauge.
const (
	NoGauge Gauge = iota
	LoadGauge
	WrenchGauge
)

// Cost is how many numbers are computed to measure it.
func (s *Signal) Cost() int { return s.Channel.Width }

// Columns names each number, as "qpos[2]" or "body:hand.x".
func (s *Signal) Columns() []string { return s.names(s.parts) }

// Labels is Columns, but after the joints and the actuators where the numbers are theirs, as "qpos.elbow".
func (s *Signal) Labels() []string { return s.names(s.partLabels()) }

func (s *Signal) partLabels() []string {
	if s.labels == nil {
		return s.parts
	}
	return s.labels()
}

func (s *Signal) names(parts []string) []string {
	names := make([]string, s.Width)
	for i := range names {
		switch {
		case s.IsNumber:
			names[i] = s.Name
		case parts != nil:
			names[i] = s.Name + "." + parts[i]
		case s.RowLength > 0:
			names[i] = fmt.Sprintf("%s[%d,%d]", s.Name, i/s.RowLength, i%s.RowLength)
		default:
			names[i] = s.Name + "[" + strconv.Itoa(i) + "]"
		}
	}
	return names
}
