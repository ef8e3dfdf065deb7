package scene

// #include <mujoco/mujoco.h>
import "C"

import "math"

// ControlRanges gives each element of ctrl the range that a slider should cover:
// its own limits, else the travel of the joint that it positions, else -1 to 1.
func (s *Scene) ControlRanges() [][2]float64 {
	m := s.model
	ranges := make([][2]float64, m.nu)
	for actuator := range int(m.nactuator) {
		for input := range int(at(m.actuator_ctrlnum, actuator)) {
			control := int(at(m.actuator_ctrladr, actuator)) + input
			switch {
			case bool(at(m.actuator_ctrllimited, control)):
				ranges[control] = [2]float64(row(m.actuator_ctrlrange, 2, control))
			case at(m.actuator_trntype, actuator) == C.mjTRN_JOINT && row(m.actuator_biasprm, C.mjNBIAS, actuator)[1] < 0:
				ranges[control] = s.travel(int(at(m.actuator_trnid, 2*actuator)))
			default:
				ranges[control] = [2]float64{-1, 1}
			}
		}
	}
	return ranges
}

func (s *Scene) travel(joint int) [2]float64 {
	if at(s.model.jnt_limited, joint) {
		return [2]float64(row(s.model.jnt_range, 2, joint))
	}
	if at(s.model.jnt_type, joint) == C.mjJNT_SLIDE {
		reach := math.Pow(10, math.Round(math.Log10(s.home.diagonal()))) / 2
		return [2]float64{-reach, reach}
	}
	return [2]float64{-math.Pi, math.Pi}
}
