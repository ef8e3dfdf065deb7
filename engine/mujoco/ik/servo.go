package ik

// #include "kinematics.h"
import "C"

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// servoAxis is one axis of an actuator that pulls its length toward a setpoint. Only an orientation servo has several.
type servoAxis struct {
	actuator, output int
	// gain is the force for each unit by which the length falls short.
	gain float64
	// integrates says that it builds up whatever force the setpoint needs.
	integrates bool
	// isPure says that, with no load, it rests exactly at its setpoint.
	isPure bool
	// The input for a setpoint is setpoint*scale - shift.
	scale, shift float64
	// low and high bound the setpoint.
	low, high float64
}

func (s servoAxis) inputFor(setpoint float64) float64 { return float64(setpoint*s.scale) - s.shift }

// keepInputWithin narrows the setpoints to those whose input lies in a range, if there is one.
func (s *servoAxis) keepInputWithin(limits *[2]float64) {
	if limits != nil {
		a, b := (limits[0]+s.shift)/s.scale, (limits[1]+s.shift)/s.scale
		s.low, s.high = max(s.low, min(a, b)), min(s.high, max(a, b))
	}
}

func (m *model) newServo(actuator int, gain float64) servoAxis {
	return servoAxis{
		actuator: actuator, output: m.Actuators.Items[actuator].ForceAdr, gain: gain,
		scale: 1, low: math.Inf(-1), high: math.Inf(1),
	}
}

// affineServo describes a <position>, or a <general> of that form.
func (m *model) affineServo(id int) (s servoAxis, isServo bool) {
	gain, bias := mem.Row(m.c.actuator_gainprm, C.mjNGAIN, id)[0], mem.Row(m.c.actuator_biasprm, C.mjNBIAS, id)
	s = m.newServo(id, -bias[1])
	s.isPure, s.scale, s.shift = true, -bias[1]/gain, bias[0]/gain
	return s, m.Actuators.Items[id].Controls == "position" && gain != 0
}

// servosOf returns the axes of an actuator whose first inputs set a position, and nothing for any other.
func (m *model) servosOf(id int) (axes []servoAxis) {
	c, inputs := m.c, m.Actuators.Items[id].Ranges
	gains, bias := mem.Row(c.actuator_gainprm, C.mjNGAIN, id), mem.Row(c.actuator_biasprm, C.mjNBIAS, id)
	kind, dynamics := mem.At(c.actuator_gaintype, id), mem.At(c.actuator_dyntype, id)
	takesPosition := mem.At(c.actuator_ctrlspec, id)&C.mjINPUT_POS != 0
	s, isAffine := m.affineServo(id)
	switch {
	case dynamics == C.mjDYN_INTEGRATOR:
		return nil
	case isAffine:
		s.keepInputWithin(mem.Limit(c.actuator_actlimited, c.actuator_actrange, id))
	case mem.At(c.actuator_plugin, id) >= 0:
		s = m.newServo(id, m.pluginNumber(id, "kp"))
		s.integrates = m.pluginNumber(id, "ki") > 0
	case kind == C.mjGAIN_PID && takesPosition:
		s = m.newServo(id, -bias[1])
		s.integrates, s.isPure = gains[0] > 0, bias[0] == 0
	case kind == C.mjGAIN_DCMOTOR && takesPosition:
		s = m.newServo(id, gains[4])
		s.integrates = gains[5] > 0
	case kind == C.mjGAIN_SO3:
		s = m.newServo(id, gains[0])
	default:
		return nil
	}
	if !(s.gain > 0) {
		return nil
	}
	for axis := range m.Actuators.Items[id].Forces {
		axes = append(axes, s)
		axes[axis].output += axis
		if !m.takesQuaternion(id) {
			axes[axis].keepInputWithin(inputs[axis])
		}
	}
	return axes
}

func (m *model) takesQuaternion(actuator int) bool {
	return mem.At(m.c.actuator_gaintype, actuator) == C.mjGAIN_SO3 && mem.At(m.c.actuator_ctrlspec, actuator) == C.mjCHART_QUAT
}

// pluginNumber reads a setting of an actuator's plugin, or gives 0. Of the bundled plugins, only mujoco.pid drives actuators.
func (m *model) pluginNumber(actuator int, key string) float64 {
	name := C.CString(key)
	defer C.free(unsafe.Pointer(name))
	number, _ := strconv.ParseFloat(C.GoString(C.mj_getPluginConfig(m.c, mem.At(m.c.actuator_plugin, actuator), name)), 64)
	return number
}

// inputsFor gives each servo's actuator all of its inputs. Those for a velocity or a force are 0.
func (m *model) inputsFor(servos []servoAxis, setpoints []float64) map[int][]float64 {
	inputs := map[int][]float64{}
	for i, s := range servos {
		actuator := m.Actuators.Items[s.actuator]
		axis := s.output - actuator.ForceAdr
		if axis == 0 {
			inputs[s.actuator] = make([]float64, len(actuator.Ranges))
		}
		own := inputs[s.actuator]
		own[axis] = s.inputFor(setpoints[i])
		if axis == 2 && m.takesQuaternion(s.actuator) {
			turn := [3]float64(own)
			copy(own, []float64{1, 0, 0, 0})
			C.mju_quatIntegrate(firstReal(own), firstReal(turn[:]), 1)
		}
	}
	return inputs
}
