package signals

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// WriteContacts writes a list of contacts, as a state shows them and a program reads them.
func WriteContacts(t *reply.Text, model *mujoco.Layout, contacts []mujoco.Contact) {
	t.Raw("[")
	for _, contact := range contacts {
		t.Raw("{").Key("geom1").Quote(contact.Sides[0]).Key("geom2").Quote(contact.Sides[1])
		for side, key := range [2]string{"body1", "body2"} {
			if body := contact.Bodies[side]; body >= 0 {
				t.Key(key).Quote(model.Bodies.Names[body])
			} else {
				t.Key(key).Raw("null")
			}
		}
		t.Key("pos").Vector(contact.Pos[:]).Key("dist").Rounded(contact.Dist)
		t.Key("normal_force").Rounded(contact.NormalForce).End('}')
	}
	t.End(']')
}
