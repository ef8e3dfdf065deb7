package engine

import (
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// This file is the registry of signals. A new one is an entry here, and if MuJoCo has to compute
// it, a case in mujoco/channels.c.

// signalKind is what a signal's name starts with.
type signalKind struct {
	name string
	// find looks up the object that is named after the colon. It is nil for a signal of the whole model.
	find        func(s *Sim, name string) (id int, err error)
	placeholder string
	// fields has first the one that is meant when none is named.
	fields []signalField
}

type signalField struct {
	name  string
	build func(m *Model, id int) Signal
}

func (k signalKind) fieldNames() (names []string) {
	for _, field := range k.fields {
		if field.name != "" {
			names = append(names, field.name)
		}
	}
	return names
}

var signalKinds = []signalKind{
	wholeModel("time", func(*Model) Signal { return list(mujoco.Time, 0, 1, mujoco.StateOnly).named().titled("Time", "s") }),
	wholeModel("qpos", func(m *Model) Signal {
		return list(mujoco.Qpos, 0, m.NQ, mujoco.StateOnly).titled("Joint positions (qpos)", "").labelled(m.positionNames, JointOrder)
	}),
	wholeModel("qvel", func(m *Model) Signal {
		return list(mujoco.Qvel, 0, m.NV, mujoco.StateOnly).titled("Joint velocities (qvel)", "").labelled(m.velocityNames, JointOrder)
	}),
	wholeModel("qacc", func(m *Model) Signal {
		return list(mujoco.Qacc, 0, m.NV, mujoco.Acceleration).titled("Joint accelerations (qacc)", "").labelled(m.velocityNames, JointOrder)
	}),
	wholeModel("ctrl", func(m *Model) Signal {
		return list(mujoco.Ctrl, 0, m.NU, mujoco.StateOnly).titled("Controls (ctrl)", "").labelled(m.InputNames, ActuatorOrder)
	}),
	wholeModel("qfrc_bias", func(m *Model) Signal {
		return list(mujoco.BiasForce, 0, m.NV, mujoco.Kinematics).labelled(m.velocityNames, JointOrder)
	}),
	wholeModel("mass_matrix", func(m *Model) Signal {
		return list(mujoco.MassMatrix, 0, m.NV*m.NV, mujoco.Kinematics).inRowsOfJoints(m)
	}),
	wholeModel("contacts", func(*Model) Signal {
		return list(mujoco.ContactCount, 0, 1, mujoco.Kinematics).named().titled("Number of contacts", "")
	}),
	{name: "joint", find: findJoint, fields: []signalField{
		{"qpos", func(m *Model, id int) Signal {
			positions, _ := m.Joints.Items[id].Sizes()
			return list(mujoco.Qpos, m.Joints.Items[id].QposAdr, positions, mujoco.StateOnly).named()
		}},
		{"qvel", func(m *Model, id int) Signal {
			_, velocities := m.Joints.Items[id].Sizes()
			return list(mujoco.Qvel, m.Joints.Items[id].DofAdr, velocities, mujoco.StateOnly).named()
		}},
	}},
	{name: "actuator", find: findActuator, fields: []signalField{
		{"force", func(m *Model, id int) Signal {
			actuator := m.Actuators.Items[id]
			return list(mujoco.ActuatorForce, actuator.ForceAdr, actuator.Forces, mujoco.Acceleration).named()
		}},
	}},
	{name: "sensor", find: findSensor, fields: []signalField{
		{"", func(m *Model, id int) Signal {
			signal := exactReading(m, id)
			signal.observed, signal.sensor = true, id
			return signal
		}},
		{"raw", exactReading},
	}},
	{
		name: "body", find: findBody,
		fields: append(frameFields(mujoco.BodyFrame), signalField{"com", func(_ *Model, id int) Signal {
			return list(mujoco.SubtreeCOM, 3*id, 3, mujoco.Kinematics).withParts("x y z").titled("", "m")
		}}),
	},
	{name: "site", find: findSite, fields: frameFields(mujoco.SiteFrame)},
	{name: "geom", find: findGeom, fields: frameFields(mujoco.GeomFrame)},
	{name: "load", find: (*Sim).measurableBody, placeholder: "BODY", fields: []signalField{{"", func(m *Model, id int) Signal {
		body := m.Bodies.Names[id]
		signal := Signal{Width: 1, IsNumber: true, Gauge: LoadGauge, Body: body, channel: wrenchChannel(id)}
		return signal.titled("Load on "+body, "N")
	}}}},
	{name: "wrench", find: (*Sim).measurableBody, placeholder: "BODY", fields: []signalField{{"", func(m *Model, id int) Signal {
		body := m.Bodies.Names[id]
		groups := []Group{{"Force on " + body, "N", 3}, {"Torque on " + body, "N m", 3}}
		signal := Signal{Width: 6, Groups: groups, Gauge: WrenchGauge, Body: body, channel: wrenchChannel(id), skip: 1}
		return signal.withParts("fx fy fz tx ty tz")
	}}}},
}

func findJoint(s *Sim, name string) (int, error)    { return find(&s.Model.Joints, name) }
func findActuator(s *Sim, name string) (int, error) { return find(&s.Model.Actuators, name) }
func findSensor(s *Sim, name string) (int, error)   { return find(&s.Model.Sensors, name) }
func findBody(s *Sim, name string) (int, error)     { return find(&s.Model.Bodies, name) }
func findSite(s *Sim, name string) (int, error)     { return find(&s.Model.Sites, name) }
func findGeom(s *Sim, name string) (int, error)     { return find(&s.Model.Geoms, name) }

// signalFamilies are the names that stand for a signal of each object.
var signalFamilies = map[string]func(*Model) []string{
	"sensors":     func(m *Model) []string { return eachNamed("sensor:", m.Sensors.Names, "") },
	"sensors_raw": func(m *Model) []string { return eachNamed("sensor:", m.Sensors.Names, ".raw") },
	"bodies":      func(m *Model) []string { return eachNamed("body:", m.Bodies.Names, "") },
}

func eachNamed(prefix string, objects []string, suffix string) []string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = prefix + object + suffix
	}
	return names
}

func frameFields(frame mujoco.FrameKind) []signalField {
	of := func(kind mujoco.ChannelKind, id, width int) Signal {
		signal := list(kind, id, width, mujoco.Kinematics)
		signal.channel.Frame = frame
		return signal
	}
	return []signalField{
		{"", func(_ *Model, id int) Signal {
			pose := of(mujoco.Pose, id, mujoco.PoseWidth).withParts("x y z qw qx qy qz")
			pose.Groups = []Group{{"", "m", 3}, {"", "quaternion", 4}}
			return pose
		}},
		{"pos", func(_ *Model, id int) Signal {
			return of(mujoco.Pose, id, mujoco.PoseWidth).slice(0, 3).withParts("x y z").titled("", "m")
		}},
		{"quat", func(_ *Model, id int) Signal {
			return of(mujoco.Pose, id, mujoco.PoseWidth).slice(3, 4).withParts("w x y z")
		}},
		{"mat", func(_ *Model, id int) Signal { return of(mujoco.Matrix, id, 9).inRowsOf(3) }},
		{"linvel", func(_ *Model, id int) Signal {
			return of(mujoco.Velocity, id, 6).slice(3, 3).withParts("x y z").titled("", "m/s")
		}},
		{"angvel", func(_ *Model, id int) Signal {
			return of(mujoco.Velocity, id, 6).slice(0, 3).withParts("x y z").titled("", "rad/s")
		}},
		{"jacobian", func(m *Model, id int) Signal { return of(mujoco.Jacobian, id, 6*m.NV).inRowsOfJoints(m) }},
	}
}

func exactReading(m *Model, id int) Signal {
	sensor, needs := m.Sensors.Items[id], mujoco.Kinematics
	if sensor.NeedsForces {
		needs = mujoco.Acceleration
	}
	return list(mujoco.SensorData, sensor.Adr, sensor.Dim, needs).named()
}

func wrenchChannel(body int) mujoco.Channel {
	return mujoco.Channel{Kind: mujoco.Wrench, ID: body, Width: mujoco.WrenchWidth, Needs: mujoco.Acceleration}
}

func wholeModel(name string, build func(*Model) Signal) signalKind {
	return signalKind{name: name, fields: []signalField{{build: func(m *Model, _ int) Signal { return build(m) }}}}
}

// list is all the numbers of a channel.
func list(kind mujoco.ChannelKind, id, width int, needs mujoco.Stage) Signal {
	return Signal{Width: width, channel: mujoco.Channel{Kind: kind, ID: id, Width: width, Needs: needs}}
}

// named makes a list of one a number, as the signal of one object is.
func (s Signal) named() Signal {
	s.IsNumber = s.Width == 1
	return s
}

func (s Signal) slice(first, count int) Signal {
	s.skip, s.Width = first, count
	return s
}

func (s Signal) inRowsOf(length int) Signal {
	s.RowLength = length
	return s
}

// inRowsOfJoints makes a matrix with a column for each number of qvel.
func (s Signal) inRowsOfJoints(m *Model) Signal {
	s.orders = JointOrder
	return s.inRowsOf(m.NV)
}

func (s Signal) withParts(names string) Signal {
	s.parts = strings.Fields(names)
	return s
}

func (s Signal) labelled(labels func() []string, order Orders) Signal {
	s.labels, s.orders = labels, order
	return s
}

// titled gives a plot its title and unit. Without a title it has the signal's name.
func (s Signal) titled(title, unit string) Signal {
	s.Groups = []Group{{title, unit, s.Width}}
	return s
}

func (m *Model) positionNames() []string {
	return m.jointPartNames(map[string]string{"free": "x y z qw qx qy qz", "ball": "qw qx qy qz"})
}

func (m *Model) velocityNames() []string {
	return m.jointPartNames(map[string]string{"free": "vx vy vz wx wy wz", "ball": "wx wy wz"})
}

func (m *Model) jointPartNames(partsByType map[string]string) (names []string) {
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
