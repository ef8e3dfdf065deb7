package engine

import (
	"fmt"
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
	instrument := s.Model.NewInstrument(mujoco.NoGuard, 0, []mujoco.Channel{{Kind: mujoco.Wrench, ID: body}})
	values, err := s.mj.Sample(&instrument)
	wrench := Wrench{LoadN: values[0], ForceN: [3]float64(values[1:]), TorqueNm: [3]float64(values[4:]), ObservedN: [3]float64(values[1:])}
	s.observeForce(body, s.steps, wrench.ObservedN[:])
	return wrench, err
}

// measurableBody finds a body on which a guard could trip.
func (s *Sim) measurableBody(name string) (int, error) {
	body, err := find(&s.Model.Bodies, name)
	if err != nil || s.scratch.touchable[body] {
		return body, err
	}
	if body == 0 {
		return 0, fmt.Errorf("%q holds every body, so no contact has just one side on it; name the body that you want to measure", name)
	}
	if !s.Model.CanTouch(s.Model.Subtree(body)) {
		return 0, fmt.Errorf("body %q and its descendants can touch nothing else, so its force is always 0 and a guard on it could never trip. "+
			"Choose a body with a colliding geom, and check contype, conaffinity and that the model has something for it to hit", name)
	}
	if s.scratch.touchable == nil {
		s.scratch.touchable = map[int]bool{}
	}
	s.scratch.touchable[body] = true
	return body, nil
}
