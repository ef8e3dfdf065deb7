package calls

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

const maxListedContacts = 20

// blocks are the names that a state shows at its top level, in this order. Other signals go under "signals".
var (
	blocks        = []string{"qpos", "qvel", "ctrl", "sensors", "sensors_raw", "bodies", "contacts"}
	defaultBlocks = blocks[:4]
)

// Rounding is the argument that sets a reply's precision.
type Rounding struct {
	Precision *int `json:"precision" min:"0" max:"17" doc:"Decimals. Default 5."`
}

// Decimals is the precision that was asked for, or the default.
func (a Rounding) Decimals() int {
	if a.Precision == nil {
		return reply.DefaultPrecision
	}
	return *a.Precision
}

// Showing is the arguments that choose what a state shows.
type Showing struct {
	Include []string `json:"include" most:"1000" doc:"See mujoco_get_state."`
	Rounding
}

func (a Showing) prepare(c *Context) error { return CheckInclude(c.Sim, a.Include) }

// CheckInclude reports whether each name is a block, or a signal of the model.
func CheckInclude(sim *engine.Sim, include []string) error {
	signals := signalsAmong(include)
	if len(signals) == 0 {
		return nil
	}
	if _, err := sim.NewProbe(signals); err != nil {
		return fmt.Errorf("include: %w", err)
	}
	return nil
}

// signalsAmong lists, each once, the names that are no blocks.
func signalsAmong(include []string) (signals []string) {
	for _, name := range include {
		if !slices.Contains(blocks, name) && !slices.Contains(signals, name) {
			signals = append(signals, name)
		}
	}
	return signals
}

// plainState is embedded in the arguments of a tool that answers with the default state.
type plainState struct{}

func (plainState) Answer(t *reply.Text, c *Context) error { return c.WriteState(t, Showing{}, nil) }

// WriteState makes the session's state the whole of t. more, if not nil, adds members after it.
func (c *Context) WriteState(t *reply.Text, show Showing, more func() error) error {
	t.Reset(show.Decimals()).Raw("{")
	t.Key("session_id").Quote(c.SessionID)
	if c.Sim != nil {
		if err := writeIncluded(t.Key("time").Rounded(c.Sim.Time()), c.Sim, show.Include); err != nil {
			return err
		}
	}
	t.Key("viewer_open").Bool(c.ViewerOpen).Key("running").Bool(c.Running).Key("runtime_error").Optional(c.RuntimeError)
	if latch := c.known().Latch; latch != nil {
		t.Key("latched").Value(latch)
	}
	if more != nil {
		if err := more(); err != nil {
			return err
		}
	}
	t.End('}')
	return nil
}

func writeIncluded(t *reply.Text, sim *engine.Sim, include []string) error {
	if include == nil {
		include = defaultBlocks
	}
	for _, block := range blocks {
		if slices.Contains(include, block) {
			if err := WriteSignal(t.Key(block), sim, block); err != nil {
				return err
			}
		}
	}
	signals := signalsAmong(include)
	if len(signals) == 0 {
		return nil
	}
	t.Key("signals").Raw("{")
	for _, name := range signals {
		if err := WriteSignal(t.Key(name), sim, name); err != nil {
			return err
		}
	}
	t.End('}')
	return nil
}

// WriteSignal writes the present value of a block or a signal.
func WriteSignal(t *reply.Text, sim *engine.Sim, name string) error {
	switch name {
	case "sensors", "sensors_raw", "bodies", "contacts":
		return writeObserved(t, sim, name)
	}
	signal, err := sim.Signal(name)
	if err != nil {
		return err
	}
	values, err := sim.Read(signal)
	writeValues(t, signal, values)
	return err
}

func writeValues(t *reply.Text, signal *signals.Signal, values []float64) {
	switch {
	case signal.IsNumber:
		t.Rounded(values[0])
	case signal.RowLength > 0:
		t.Raw("[")
		for row := range slices.Chunk(values, signal.RowLength) {
			t.Vector(row)
		}
		t.End(']')
	default:
		t.Vector(values)
	}
}

// writeObserved writes one of the blocks that are objects.
func writeObserved(t *reply.Text, sim *engine.Sim, name string) error {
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
		writeContacts(t, sim.Model, view.Contacts())
	}
	return nil
}

func writeSensors(t *reply.Text, model *engine.Model, data []float64) {
	t.Raw("{")
	for id, sensor := range model.Sensors.Items {
		t.Key(model.Sensors.Names[id])
		if sensor.Dim == 1 {
			t.Rounded(data[sensor.Adr])
		} else {
			t.Vector(data[sensor.Adr : sensor.Adr+sensor.Dim])
		}
	}
	t.End('}')
}

// writeContacts lists them all in MuJoCo's order, or if there are too many, the strongest.
func writeContacts(t *reply.Text, model *engine.Model, contacts []mujoco.Contact) {
	listed := contacts
	if len(listed) > maxListedContacts {
		slices.SortStableFunc(listed, func(a, b mujoco.Contact) int {
			return cmp.Compare(math.Abs(b.NormalForce), math.Abs(a.NormalForce))
		})
		listed = listed[:maxListedContacts]
	}
	t.Raw("{").Key("ncon").Int(int64(len(contacts))).Key("listed").Int(int64(len(listed)))
	signals.WriteContacts(t.Key("contacts"), &model.Layout, listed)
	t.End('}')
}

// WriteWarnings adds the member "warnings" to the open object, if there are any.
func WriteWarnings(t *reply.Text, warnings []string) {
	const most = 12
	if len(warnings) == 0 {
		return
	}
	t.Key("warnings").Raw("[")
	for _, warning := range warnings[:min(len(warnings), most)] {
		t.Quote(warning)
	}
	if len(warnings) > most {
		t.Quote(fmt.Sprintf("and %d more", len(warnings)-most))
	}
	t.End(']')
}
