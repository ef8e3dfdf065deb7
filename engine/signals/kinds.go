package signals

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// This file is the registry of signals. A new one is an entry here, and if MuJoCo has to compute
// it, a case in mujoco/channels.c.

// signalKind is what a signal's name starts with.
type signalKind struct {
	name string
	// find looks up the object that is named after the colon. It is nil for a signal of the whole model.
	find        func(s Finder, name string) (id int, err error)
	placeholder string
	// fields has first the one that is meant when none is named.
	fields []signalField
}

type signalField struct {
	name  string
	build func(m *mujoco.Layout, id int) Signal
}

func (k signalKind) fieldNames() (names []string) {
	for _, field := range k.fields {
		if field.name != "" {
			names = append(names, field.name)
		}
	}
	return names
}

var signalKinds = append(slices.Clip(version1Kinds),
	wholeModel("act", func(m *mujoco.Layout) Signal {
		return list(mujoco.Act, 0, m.NA, mujoco.StateOnly).titled("Actuator activations (act)", "").labelled(nil, lookup.ActuatorOrder)
	}),
)

// version1Kinds must not grow. See Finder.AsInVersion1.
var version1Kinds = []signalKind{
	wholeModel("time", func(*mujoco.Layout) Signal {
		return list(mujoco.Time, 0, 1, mujoco.StateOnly).numberIfSingle().titled("Time", "s")
	}),
	wholeModel("qpos", func(m *mujoco.Layout) Signal {
		return list(mujoco.Qpos, 0, m.NQ, mujoco.StateOnly).titled("Joint positions (qpos)", "").labelled(m.PositionNames, lookup.JointOrder)
	}),
	wholeModel("qvel", func(m *mujoco.Layout) Signal {
		return list(mujoco.Qvel, 0, m.NV, mujoco.StateOnly).titled("Joint velocities (qvel)", "").labelled(m.VelocityNames, lookup.JointOrder)
	}),
	wholeModel("qacc", func(m *mujoco.Layout) Signal {
		return list(mujoco.Qacc, 0, m.NV, mujoco.Acceleration).titled("Joint accelerations (qacc)", "").labelled(m.VelocityNames, lookup.JointOrder)
	}),
	wholeModel("ctrl", func(m *mujoco.Layout) Signal {
		return list(mujoco.Ctrl, 0, m.NU, mujoco.StateOnly).titled("Controls (ctrl)", "").labelled(m.InputNames, lookup.ActuatorOrder)
	}),
	wholeModel("qfrc_bias", func(m *mujoco.Layout) Signal {
		return list(mujoco.BiasForce, 0, m.NV, mujoco.Kinematics).labelled(m.VelocityNames, lookup.JointOrder)
	}),
	wholeModel("mass_matrix", func(m *mujoco.Layout) Signal {
		return list(mujoco.MassMatrix, 0, m.NV*m.NV, mujoco.Kinematics).inRowsOfJoints(m)
	}),
	wholeModel("contacts", func(*mujoco.Layout) Signal {
		return list(mujoco.ContactCount, 0, 1, mujoco.Kinematics).numberIfSingle().titled("Number of contacts", "")
	}),
	{name: "joint", find: findJoint, fields: []signalField{
		{"qpos", func(m *mujoco.Layout, id int) Signal {
			positions, _ := m.Joints.Items[id].Sizes()
			return list(mujoco.Qpos, m.Joints.Items[id].QposAdr, positions, mujoco.StateOnly).numberIfSingle()
		}},
		{"qvel", func(m *mujoco.Layout, id int) Signal {
			_, velocities := m.Joints.Items[id].Sizes()
			return list(mujoco.Qvel, m.Joints.Items[id].DofAdr, velocities, mujoco.StateOnly).numberIfSingle()
		}},
	}},
	{name: "actuator", find: findActuator, fields: []signalField{
		{"force", func(m *mujoco.Layout, id int) Signal {
			actuator := m.Actuators.Items[id]
			return list(mujoco.ActuatorForce, actuator.ForceAdr, actuator.Forces, mujoco.Acceleration).numberIfSingle()
		}},
	}},
	{name: "sensor", find: findSensor, fields: []signalField{
		{"", func(m *mujoco.Layout, id int) Signal {
			signal := exactReading(m, id)
			signal.Observed, signal.Sensor = true, id
			return signal
		}},
		{"raw", exactReading},
	}},
	{
		name: "body", find: findBody,
		fields: append(frameFields(mujoco.BodyFrame), signalField{"com", func(_ *mujoco.Layout, id int) Signal {
			return list(mujoco.SubtreeCOM, 3*id, 3, mujoco.Kinematics).withParts("x y z").titled("", "m")
		}}),
	},
	{name: "site", find: findSite, fields: frameFields(mujoco.SiteFrame)},
	{name: "geom", find: findGeom, fields: frameFields(mujoco.GeomFrame)},
	{name: "load", find: findMeasurableBody, placeholder: "BODY", fields: []signalField{{"", func(m *mujoco.Layout, id int) Signal {
		body := m.Bodies.Names[id]
		signal := Signal{Width: 1, IsNumber: true, Gauge: LoadGauge, Body: body, Channel: WrenchChannel(id)}
		return signal.titled("Load on "+body, "N")
	}}}},
	{name: "wrench", find: findMeasurableBody, placeholder: "BODY", fields: []signalField{{"", func(m *mujoco.Layout, id int) Signal {
		body := m.Bodies.Names[id]
		groups := []Group{{"Force on " + body, "N", 3}, {"Torque on " + body, "N m", 3}}
		signal := Signal{Width: 6, Groups: groups, Gauge: WrenchGauge, Body: body, Channel: WrenchChannel(id), Skip: 1}
		return signal.withParts("fx fy fz tx ty tz")
	}}}},
}

func findJoint(s Finder, name string) (int, error)    { return lookup.ID(&s.Model.Joints, name) }
func findActuator(s Finder, name string) (int, error) { return lookup.ID(&s.Model.Actuators, name) }
func findSensor(s Finder, name string) (int, error)   { return lookup.ID(&s.Model.Sensors, name) }
func findBody(s Finder, name string) (int, error)     { return lookup.ID(&s.Model.Bodies, name) }
func findSite(s Finder, name string) (int, error)     { return lookup.ID(&s.Model.Sites, name) }
func findGeom(s Finder, name string) (int, error)     { return lookup.ID(&s.Model.Geoms, name) }

func findMeasurableBody(s Finder, name string) (int, error) { return s.MeasurableBody(name) }

// signalFamilies are the names that stand for a signal of each object.
var signalFamilies = map[string]func(*mujoco.Layout) []string{
	"sensors":     func(m *mujoco.Layout) []string { return eachNamed("sensor:", m.Sensors.Names, "") },
	"sensors_raw": func(m *mujoco.Layout) []string { return eachNamed("sensor:", m.Sensors.Names, ".raw") },
	"bodies":      func(m *mujoco.Layout) []string { return eachNamed("body:", m.Bodies.Names, "") },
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
		signal.Channel.Frame = frame
		return signal
	}
	return []signalField{
		{"", func(_ *mujoco.Layout, id int) Signal {
			pose := of(mujoco.Pose, id, mujoco.PoseWidth).withParts("x y z qw qx qy qz")
			pose.Groups = []Group{{"", "m", 3}, {"", "quaternion", 4}}
			return pose
		}},
		{"pos", func(_ *mujoco.Layout, id int) Signal {
			return of(mujoco.Pose, id, mujoco.PoseWidth).slice(0, 3).withParts("x y z").titled("", "m")
		}},
		{"quat", func(_ *mujoco.Layout, id int) Signal {
			return of(mujoco.Pose, id, mujoco.PoseWidth).slice(3, 4).withParts("w x y z")
		}},
		{"mat", func(_ *mujoco.Layout, id int) Signal { return of(mujoco.Matrix, id, 9).inRowsOf(3) }},
		{"linvel", func(_ *mujoco.Layout, id int) Signal {
			return of(mujoco.Velocity, id, 6).slice(3, 3).withParts("x y z").titled("", "m/s")
		}},
		{"angvel", func(_ *mujoco.Layout, id int) Signal {
			return of(mujoco.Velocity, id, 6).slice(0, 3).withParts("x y z").titled("", "rad/s")
		}},
		{"jacobian", func(m *mujoco.Layout, id int) Signal { return of(mujoco.Jacobian, id, 6*m.NV).inRowsOfJoints(m) }},
	}
}

func exactReading(m *mujoco.Layout, id int) Signal {
	sensor, needs := m.Sensors.Items[id], mujoco.Kinematics
	if sensor.NeedsForces {
		needs = mujoco.Acceleration
	}
	return list(mujoco.SensorData, sensor.Adr, sensor.Dim, needs).numberIfSingle()
}

// WrenchChannel measures the load on a body, then the force and the torque.
func WrenchChannel(body int) mujoco.Channel {
	return mujoco.Channel{Kind: mujoco.Wrench, ID: body, Width: mujoco.WrenchWidth, Needs: mujoco.Acceleration}
}

func wholeModel(name string, build func(*mujoco.Layout) Signal) signalKind {
	return signalKind{name: name, fields: []signalField{{build: func(m *mujoco.Layout, _ int) Signal { return build(m) }}}}
}

// list is all the numbers of a channel.
func list(kind mujoco.ChannelKind, id, width int, needs mujoco.Stage) Signal {
	return Signal{Width: width, Channel: mujoco.Channel{Kind: kind, ID: id, Width: width, Needs: needs}}
}

// numberIfSingle makes a signal of width 1 a plain number, as "joint:elbow" is.
func (s Signal) numberIfSingle() Signal {
	s.IsNumber = s.Width == 1
	return s
}

func (s Signal) slice(first, count int) Signal {
	s.Skip, s.Width = first, count
	return s
}

func (s Signal) inRowsOf(length int) Signal {
	s.RowLength = length
	return s
}

// inRowsOfJoints makes a matrix with a column for each number of qvel.
func (s Signal) inRowsOfJoints(m *mujoco.Layout) Signal {
	s.Orders = lookup.JointOrder
	return s.inRowsOf(m.NV)
}

func (s Signal) withParts(names string) Signal {
	s.parts = strings.Fields(names)
	return s
}

func (s Signal) labelled(labels func() []string, order lookup.Orders) Signal {
	s.labels, s.Orders = labels, order
	return s
}

// titled gives a plot its title and unit. Without a title it has the signal's name.
func (s Signal) titled(title, unit string) Signal {
	s.Groups = []Group{{title, unit, s.Width}}
	return s
}
