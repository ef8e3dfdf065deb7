package mcp

import (
	"cmp"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

const maxListedContacts = 20

var (
	allBlocks     = []string{"qpos", "qvel", "ctrl", "sensors", "sensors_raw", "bodies", "contacts"}
	defaultBlocks = allBlocks[:4]
)

// rounding is the argument that sets a reply's precision.
type rounding struct {
	Precision *int `json:"precision" min:"0" max:"17" doc:"Decimals. Default 5; 17 is exact."`
}

func (a rounding) text() *reply.Text {
	return reply.New(orDefault(a.Precision, engine.DefaultPrecision))
}

// showing is the arguments that choose what a state shows.
type showing struct {
	Include []string `json:"include" enum:"qpos,qvel,ctrl,sensors,sensors_raw,bodies,contacts" doc:"Default: the first four."`
	rounding
}

// replyWithState answers with the session's state. more, if not nil, adds members after it.
func replyWithState(c *recorder.Call, s *recorder.Session, show showing, more func(*reply.Text) error) error {
	t := show.text().Raw("{")
	t.Key("session_id").Quote(s.ID).Key("time").Rounded(s.Sim.Time())
	blocks := show.Include
	if blocks == nil {
		blocks = defaultBlocks
	}
	for _, block := range allBlocks {
		if slices.Contains(blocks, block) {
			if err := writeBlock(t.Key(block), s.Sim, block); err != nil {
				return err
			}
		}
	}
	t.Key("viewer_open").Bool(s.ViewerOpen()).Key("running").Bool(s.Running())
	if t.Key("runtime_error"); s.RuntimeError == "" {
		t.Raw("null")
	} else {
		t.Quote(s.RuntimeError)
	}
	if latch := s.Sim.State().Latch; latch != nil {
		t.Key("latched").Value(latch)
	}
	if more != nil {
		if err := more(t); err != nil {
			return err
		}
	}
	c.Text = t.End('}').String()
	return nil
}

// writeBlock writes one of allBlocks.
func writeBlock(t *reply.Text, sim *engine.Sim, name string) error {
	switch name {
	case "qpos":
		t.Vector(sim.Qpos())
	case "qvel":
		t.Vector(sim.Qvel())
	case "ctrl":
		t.Vector(sim.State().Command)
	default:
		return writeDerivedBlock(t, sim, name)
	}
	return nil
}

func writeDerivedBlock(t *reply.Text, sim *engine.Sim, name string) error {
	if name != "bodies" && name != "contacts" && len(sim.Model.Sensors.Items) == 0 {
		t.Raw("{}") // observing a model with sleeping trees would cost a forward pass
		return nil
	}
	view, err := sim.Observe()
	if err != nil {
		return err
	}
	switch name {
	case "sensors":
		writeSensors(t, sim.Model, sim.NoisySensors(view))
	case "sensors_raw":
		writeSensors(t, sim.Model, view.SensorData())
	case "bodies":
		t.Raw("{")
		for id, body := range sim.Model.Bodies.Names {
			pos, quat := view.Pose(id)
			t.Key(body).Raw("{").Key("pos").Vector(pos).Key("quat").Vector(quat).End('}')
		}
		t.End('}')
	case "contacts":
		writeContacts(t, view.Contacts())
	}
	return nil
}

func writeSensors(t *reply.Text, model *engine.Model, data []float64) {
	t.Raw("{")
	for id, sensor := range model.Sensors.Items {
		if t.Key(model.Sensors.Names[id]); sensor.Dim == 1 {
			t.Rounded(data[sensor.Adr])
		} else {
			t.Vector(data[sensor.Adr : sensor.Adr+sensor.Dim])
		}
	}
	t.End('}')
}

// writeContacts lists them all in MuJoCo's order, or if there are too many, the strongest.
func writeContacts(t *reply.Text, contacts []mujoco.Contact) {
	listed := contacts
	if len(listed) > maxListedContacts {
		slices.SortStableFunc(listed, func(a, b mujoco.Contact) int { return cmp.Compare(math.Abs(b.NormalForce), math.Abs(a.NormalForce)) })
		listed = listed[:maxListedContacts]
	}
	t.Raw("{").Key("ncon").Int(int64(len(contacts))).Key("listed").Int(int64(len(listed))).Key("contacts").Raw("[")
	for _, contact := range listed {
		t.Raw("{").Key("geom1").Quote(contact.Sides[0]).Key("geom2").Quote(contact.Sides[1]).Key("pos").Vector(contact.Pos[:])
		t.Key("dist").Rounded(contact.Dist).Key("normal_force").Rounded(contact.NormalForce).End('}')
	}
	t.End(']').End('}')
}

// writeWrench writes a body's wrench, unrounded, as members of the open object.
func writeWrench(t *reply.Text, sim *engine.Sim, body string) error {
	w, err := sim.Wrench(body)
	t.With(engine.Unrounded, func() {
		t.Key("body_name").Quote(body).Key("force_N").Exact(w.LoadN).Key("observed_force_xyz_N").Vector(w.ObservedN[:])
		t.Key("force_xyz_N").Vector(w.ForceN[:]).Key("torque_xyz_Nm").Vector(w.TorqueNm[:])
	})
	return err
}
