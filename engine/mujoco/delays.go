package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Delay is the timing of an actuator or a sensor that keeps a history. Times are in seconds, and may be 0.
type Delay struct {
	// Of names it, as `sensor "gyro"`.
	Of string
	// Interval is the time between a sensor's readings.
	Seconds, Interval float64
	// Samples is its nsample. Inputs is 0 for a sensor.
	Samples, Inputs int
}

// Delays lists the actuators and sensors that have a delay or an interval.
func (m *Model) Delays() (delays []Delay) {
	c := m.c
	if c.nhistory == 0 {
		return nil
	}
	for id, seconds := range mem.Reals(c.actuator_delay, c.nactuator) {
		if seconds > 0 {
			of := fmt.Sprintf("actuator %q", m.Actuators.Names[id])
			delays = append(delays, Delay{of, seconds, 0, int(mem.At(c.actuator_history, 2*id)), len(m.Actuators.Items[id].Ranges)})
		}
	}
	for id, seconds := range mem.Reals(c.sensor_delay, c.nsensor) {
		samples, interval := int(mem.At(c.sensor_history, 2*id)), mem.Row(c.sensor_interval, 2, id)[0]
		if samples > 0 && (seconds > 0 || interval > 0) {
			delays = append(delays, Delay{fmt.Sprintf("sensor %q", m.Sensors.Names[id]), seconds, interval, samples, 0})
		}
	}
	return delays
}

// SamplesNeeded is the least nsample that reaches back over the delay. With fewer, MuJoCo reads the oldest that it has.
// The newest sample can be as young as one step, and the others lie a step or an interval apart.
func (d Delay) SamplesNeeded(timestep float64) int {
	const rounding = 1e-9
	return 1 + int(math.Ceil((d.Seconds-timestep)/max(d.Interval, timestep)-rounding))
}
