package program

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// contactList is the one name that sim.read takes whose value is no array.
const contactList = "contact_list"

// Reading is what a name that is given to sim.read stands for: a signal, or else a parameter of the model.
type Reading struct {
	*signals.Signal
	// parameter has the values of a path of set. Its Signal then has only a shape.
	parameter []float64
}

// Shape is that of the array that is read. It is empty for a float.
func (r Reading) Shape() []int {
	switch {
	case r.IsNumber:
		return nil
	case r.RowLength > 0:
		return []int{r.Width / r.RowLength, r.RowLength}
	}
	return []int{r.Width}
}

// readsMore reports whether the run's programs may read more than signals.
func (m *Methods) readsMore() bool { return m.driver.Sim.Rules().Language() >= 2 }

// Find looks up a name other than that of the list of contacts. One that is both a signal and a path, as "body:hand.pos" is,
// means the signal.
func (m *Methods) Find(name string) (Reading, error) {
	if known, isKnown := m.parameters[name]; isKnown {
		return known, nil
	}
	signal, err := m.driver.Sim.Signal(name)
	if err == nil || !m.readsMore() || !set.IsPath(name) {
		return Reading{Signal: signal}, raised(err)
	}
	values, shape, err := set.Read(m.driver.Sim.Actual().Model, name)
	if err != nil {
		return Reading{}, raised(err)
	}
	reading := Reading{&signals.Signal{Width: len(values), IsNumber: len(shape) == 0}, values}
	if len(shape) == 2 {
		reading.RowLength = shape[1]
	}
	const mostRemembered = 4096
	if m.parameters == nil || len(m.parameters) >= mostRemembered {
		m.parameters = map[string]Reading{}
	}
	m.parameters[name] = reading
	return reading, nil
}

// Read gives the present values, which are valid until the next read and must not be changed.
func (m *Methods) Read(r Reading) ([]float64, error) {
	if r.parameter != nil {
		return r.parameter, nil
	}
	values, err := m.driver.Sim.Read(r.Signal)
	return values, raised(err)
}

// IsContactList reports whether a name is for ContactList, and not for Find.
func (m *Methods) IsContactList(name string) bool { return name == contactList && m.readsMore() }

// ContactList gives every contact as JSON, with the members that a state's contacts have.
func (m *Methods) ContactList() ([]byte, error) {
	view, err := m.driver.Sim.Observe()
	if err != nil {
		return nil, raised(err)
	}
	t := reply.New(reply.Unrounded)
	signals.WriteContacts(t, &m.driver.Sim.Model.Layout, view.Contacts())
	return t.Bytes(), nil
}
