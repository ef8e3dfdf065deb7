package mcp

import (
	"cmp"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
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

func (a rounding) text() *text { return newText(orDefault(a.Precision, engine.DefaultPrecision)) }

// showing is the arguments that choose what a state shows.
type showing struct {
	Include []string `json:"include" enum:"qpos,qvel,ctrl,sensors,sensors_raw,bodies,contacts" doc:"Default: the first four."`
	rounding
}

// replyWithState answers with the session's state. more, if not nil, adds members after it.
func replyWithState(c *recorder.Call, s *recorder.Session, show showing, more func(*text) error) error {
	t := show.text().raw("{")
	t.key("session_id").string(s.ID).key("time").rounded(s.Sim.Time())
	blocks := show.Include
	if blocks == nil {
		blocks = defaultBlocks
	}
	for _, block := range allBlocks {
		if slices.Contains(blocks, block) {
			if err := t.key(block).block(s.Sim, block); err != nil {
				return err
			}
		}
	}
	t.key("viewer_open").bool(s.ViewerOpen()).key("running").bool(s.Running())
	if t.key("runtime_error"); s.RuntimeError == "" {
		t.raw("null")
	} else {
		t.string(s.RuntimeError)
	}
	if latch := s.Sim.State().Latch; latch != nil {
		t.key("latched").value(latch)
	}
	if more != nil {
		if err := more(t); err != nil {
			return err
		}
	}
	c.Text = t.end('}').String()
	return nil
}

// block writes one of allBlocks.
func (t *text) block(sim *engine.Sim, name string) error {
	switch name {
	case "qpos":
		t.vector(sim.Qpos())
	case "qvel":
		t.vector(sim.Qvel())
	case "ctrl":
		t.vector(sim.State().Command)
	default:
		return t.derivedBlock(sim, name)
	}
	return nil
}

func (t *text) derivedBlock(sim *engine.Sim, name string) error {
	if name != "bodies" && name != "contacts" && len(sim.Model.Sensors.Items) == 0 {
		t.raw("{}") // observing a model with sleeping trees would cost a forward pass
		return nil
	}
	view, err := sim.Observe()
	if err != nil {
		return err
	}
	switch name {
	case "sensors":
		t.sensors(sim.Model, sim.NoisySensors(view))
	case "sensors_raw":
		t.sensors(sim.Model, view.SensorData())
	case "bodies":
		t.raw("{")
		for id, body := range sim.Model.Bodies.Names {
			pos, quat := view.Pose(id)
			t.key(body).raw("{").key("pos").vector(pos).key("quat").vector(quat).end('}')
		}
		t.end('}')
	case "contacts":
		t.contacts(view.Contacts())
	}
	return nil
}

func (t *text) sensors(model *engine.Model, data []float64) {
	t.raw("{")
	for id, sensor := range model.Sensors.Items {
		if t.key(model.Sensors.Names[id]); sensor.Dim == 1 {
			t.rounded(data[sensor.Adr])
		} else {
			t.vector(data[sensor.Adr : sensor.Adr+sensor.Dim])
		}
	}
	t.end('}')
}

// contacts lists them all in MuJoCo's order, or if there are too many, the strongest.
func (t *text) contacts(contacts []mujoco.Contact) {
	listed := contacts
	if len(listed) > maxListedContacts {
		slices.SortStableFunc(listed, func(a, b mujoco.Contact) int { return cmp.Compare(math.Abs(b.NormalForce), math.Abs(a.NormalForce)) })
		listed = listed[:maxListedContacts]
	}
	t.raw("{").key("ncon").int(int64(len(contacts))).key("listed").int(int64(len(listed))).key("contacts").raw("[")
	for _, contact := range listed {
		t.raw("{").key("geom1").string(contact.Sides[0]).key("geom2").string(contact.Sides[1]).key("pos").vector(contact.Pos[:])
		t.key("dist").rounded(contact.Dist).key("normal_force").rounded(contact.NormalForce).end('}')
	}
	t.end(']').end('}')
}

// wrench writes a body's wrench, unrounded, as members of the open object.
func (t *text) wrench(sim *engine.Sim, body string) error {
	w, err := sim.Wrench(body)
	t.with(engine.Unrounded, func() {
		t.key("body_name").string(body).key("force_N").exact(w.LoadN).key("observed_force_xyz_N").vector(w.ObservedN[:])
		t.key("force_xyz_N").vector(w.ForceN[:]).key("torque_xyz_Nm").vector(w.TorqueNm[:])
	})
	return err
}
