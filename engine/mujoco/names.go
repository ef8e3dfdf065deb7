package mujoco

import (
	"fmt"
	"strings"
)

// InputNames names each element of the control vector.
func (m *Layout) InputNames() []string {
	names := make([]string, m.NU)
	for id, actuator := range m.Actuators.Items {
		for input := range actuator.Ranges {
			names[actuator.CtrlAdr+input] = m.Actuators.Names[id]
			if len(actuator.Ranges) > 1 {
				names[actuator.CtrlAdr+input] += fmt.Sprintf("[%d]", input)
			}
		}
	}
	return names
}

// MocapBodies names the bodies that can be placed directly, in their order.
func (m *Layout) MocapBodies() []string {
	names := []string{}
	for id, body := range m.Bodies.Items {
		if body.Mocap >= 0 {
			names = append(names, m.Bodies.Names[id])
		}
	}
	return names
}

// PositionNames names each element of qpos, as "elbow" or "base.qw".
func (m *Layout) PositionNames() []string {
	return m.jointPartNames(map[string]string{"free": "x y z qw qx qy qz", "ball": "qw qx qy qz"})
}

// VelocityNames names each element of qvel.
func (m *Layout) VelocityNames() []string {
	return m.jointPartNames(map[string]string{"free": "vx vy vz wx wy wz", "ball": "wx wy wz"})
}

func (m *Layout) jointPartNames(partsByType map[string]string) (names []string) {
	for id, joint := range m.Joints.Items {
		if joint.Scalar() {
			names = append(names, m.Joints.Names[id])
		}
		for part := range strings.FieldsSeq(partsByType[joint.Type]) {
			names = append(names, m.Joints.Names[id]+"."+part)
		}
	}
	return names
}
