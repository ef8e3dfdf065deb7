package engine

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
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
	if len(s.conditions.SensorNoise)+len(s.conditions.SensorBias) == 0 {
		return data
	}
	data = slices.Clone(data)
	for id, sensor := range s.Model.Sensors.Items {
		s.observeSensor(id, s.steps, data[sensor.Adr:sensor.Adr+sensor.Dim])
	}
	return data
}

// Read measures a signal at the present state. The numbers are valid until the next read.
func (s *Sim) Read(signal *signals.Signal) ([]float64, error) {
	values, err := s.sample(signal.Channel)
	return s.pick(signal, s.steps, values), err
}

// pick takes a signal's numbers, as they are observed, from those of its channel, which it may change.
func (s *Sim) pick(signal *signals.Signal, steps int64, channel []float64) []float64 {
	if signal.Series != nil {
		channel = signal.Series.At(steps)
	}
	if signal.Observed {
		s.observeSensor(signal.Sensor, steps, channel[:signal.Channel.Width])
	}
	return channel[signal.Skip : signal.Skip+signal.Width]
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
	if channel.Kind == mujoco.SubtreeCOM && s.rules.MasslessCenterIsOrigin && s.actual().HasStraySubtreeCenter(channel.ID/3) {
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
	values, err := s.sample(signals.WrenchChannel(body))
	force, torque := [3]float64(values[1:]), [3]float64(values[4:])
	wrench := Wrench{LoadN: values[0], ForceN: force, TorqueNm: torque, ObservedN: force}
	s.observeForce(body, s.steps, wrench.ObservedN[:])
	return wrench, err
}

// noise is what is added at a step count to one of the numbers of a joint, a sensor or a body.
func (s *Sim) noise(std float64, steps int64, stream noise.Stream, id, element int) float64 {
	name, first := noise.Source(&s.Model.Layout, stream, id)
	if !s.rules.NoiseByName {
		name, element = "", first+element
	}
	bits := noise.At(s.conditions.Config.Seed, steps, stream, element, name)
	if s.rules.PortableNoise {
		return float64(std * bits.Gaussian())
	}
	return float64(std * bits.UnportableGaussian())
}

// sensorIsDistorted reports whether observeSensor changes a sensor's reading.
func (s *Sim) sensorIsDistorted(sensor int) bool {
	return s.conditions.SensorNoise[sensor] > 0 || s.conditions.SensorBias[sensor] != nil
}

// observeSensor turns one sensor's whole, exact reading into what is observed at the step count.
func (s *Sim) observeSensor(sensor int, steps int64, reading []float64) {
	for i, bias := range s.conditions.SensorBias[sensor] {
		reading[i] += bias
	}
	std := s.conditions.SensorNoise[sensor]
	for i := 0; std > 0 && i < len(reading); i++ {
		reading[i] += s.noise(std, steps, noise.Sensors, sensor, i)
	}
}

// observeForce turns the exact contact force on a body into what is observed at the step count.
func (s *Sim) observeForce(body int, steps int64, force []float64) {
	std := s.conditions.Config.ForceNoiseStd
	for axis := 0; std > 0 && axis < len(force); axis++ {
		force[axis] += s.noise(std, steps, noise.Forces, body, axis)
	}
}

// Signal finds a signal by its name, such as "site:tip.pos[2]".
func (s *Sim) Signal(name string) (signal *signals.Signal, err error) {
	const mostRemembered = 4096
	if inVersion1 := s.rules.Language() == 1; inVersion1 != s.signalsInVersion1 {
		s.signals, s.signalsInVersion1 = nil, inVersion1
	}
	if signal = s.signals[name]; signal == nil {
		finder := signals.Finder{Model: &s.Model.Layout, MeasurableBody: s.measurableBody, Records: s.records, AsInVersion1: s.signalsInVersion1}
		if signal, err = finder.Find(name); err != nil {
			return nil, err
		}
		if s.signals == nil || len(s.signals) >= mostRemembered {
			s.signals = map[string]*signals.Signal{}
		}
		s.signals[name] = signal
	}
	s.usedOrders |= signal.Orders
	return signal, nil
}

// UseRecords makes signals of what the programs of a past run recorded, for a simulation that plays that run.
func (s *Sim) UseRecords(records signals.Records) { s.records, s.signals = records, nil }
