package engine

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Reads are in this file. None changes the simulation.

// Time is the simulation time, in seconds.
func (s *Sim) Time() float64 { return *s.mj.Time() }

// Qpos is the position vector. It is valid until the next Apply and must not be changed.
func (s *Sim) Qpos() []float64 { return s.mj.Qpos() }

// Qvel is the velocity vector, on the same terms as Qpos.
func (s *Sim) Qvel() []float64 { return s.mj.Qvel() }

// Observe gives the poses, contacts and exact sensor readings of the current state.
func (s *Sim) Observe() (mujoco.View, error) { return s.mj.Observe() }

// NoisySensors returns the sensor data with the configured noise.
func (s *Sim) NoisySensors(view mujoco.View) []float64 {
	data := view.SensorData()
	if len(s.conditions.sensorNoise)+len(s.conditions.sensorBias) == 0 {
		return data
	}
	data = slices.Clone(data)
	for id, sensor := range s.Model.Sensors.Items {
		s.observeSensor(id, s.steps, data[sensor.Adr:sensor.Adr+sensor.Dim])
	}
	return data
}

// Read measures a signal at the present state. The numbers are valid until the next read.
func (s *Sim) Read(signal *Signal) ([]float64, error) {
	values, err := s.sample(signal.channel)
	return s.pick(signal, s.steps, values), err
}

// pick takes a signal's numbers, as they are observed, from those of its channel, which it may change.
func (s *Sim) pick(signal *Signal, steps int64, channel []float64) []float64 {
	if signal.observed {
		s.observeSensor(signal.sensor, steps, channel[:signal.channel.Width])
	}
	return channel[signal.skip : signal.skip+signal.Width]
}

func (s *Sim) sample(channel mujoco.Channel) ([]float64, error) {
	if values, ready := s.mj.Ready(channel, &s.scratch.reading); ready {
		return values, nil
	}
	s.scratch.reading.Clear()
	s.addChannel(&s.scratch.reading, channel)
	return s.mj.Sample(&s.scratch.reading)
}

// addChannel returns where the channel's numbers start in the instrument's row.
func (s *Sim) addChannel(instrument *mujoco.Instrument, channel mujoco.Channel) int {
	if channel.Kind == mujoco.Wrench {
		return instrument.Add(channel, s.bodyGroup(channel.ID))
	}
	if channel.Kind == mujoco.SubtreeCOM && s.rules.MasslessCenterIsOrigin && s.mj.Actual().HasStraySubtreeCenter(channel.ID/3) {
		channel.Kind = mujoco.BodyOrigin
	}
	return instrument.Add(channel, nil)
}

// Wrench is the contact load on a body and its descendants, in world axes.
type Wrench struct {
	// LoadN is the sum of the contacts' force magnitudes, so a pinch does not cancel.
	LoadN float64
	// TorqueNm is about the body's origin. ObservedN is ForceN with the configured noise.
	ForceN, TorqueNm, ObservedN [3]float64
}

// Wrench measures a body.
func (s *Sim) Wrench(bodyName string) (Wrench, error) {
	body, err := s.measurableBody(bodyName)
	if err != nil {
		return Wrench{}, err
	}
	values, err := s.sample(wrenchChannel(body))
	force, torque := [3]float64(values[1:]), [3]float64(values[4:])
	wrench := Wrench{LoadN: values[0], ForceN: force, TorqueNm: torque, ObservedN: force}
	s.observeForce(body, s.steps, wrench.ObservedN[:])
	return wrench, err
}
