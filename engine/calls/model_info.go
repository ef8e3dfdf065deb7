package calls

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
)

// ModelInfo describes the model.
var ModelInfo = declare[modelInfoArguments](Tool{
	Name: "mujoco_model_info", Effect: Reads,
	Description: "The model's joints (with their places in qpos and qvel), actuators in ctrl order (what each controls; " +
		"ctrl is clamped to ctrlrange), sensors, bodies, geoms, sites, keyframes, cameras and files.",
})

type modelInfoArguments struct {
	InSession
	reading
	Names  []string `json:"names" doc:"Objects, such as hand, geom:pad* or option: return all that config.set can change of them."`
	Only   string   `json:"only" doc:"One list, such as geoms."`
	File   string   `json:"file" doc:"Return the text of one of files."`
	Offset int      `json:"offset" min:"0" doc:"Where to go on in names, only or file."`
}

func (a *modelInfoArguments) Answer(t *reply.Text, c *Context) error {
	sources, err := c.Files.Sources()
	if err != nil {
		return err
	}
	m := c.Sim.Actual()
	if c.AsFormat1 {
		m = c.Sim.Model
	}
	t.Reset(0).Raw("{").Key("session_id").Quote(c.SessionID)
	lists := append(modelLists(m), listOf("files", textFileNames(sources)))
	switch {
	case a.Only != "" && a.File != "", len(a.Names) > 0 && a.Only+a.File != "":
		return errors.New("give just one of names, only and file")
	case len(a.Names) > 0:
		err = writeParameters(t, m, a.Names, a.Offset)
	case a.File != "":
		err = c.writeModelFile(t, sources, a.File, a.Offset)
	case a.Only != "":
		err = writeOneList(t, lists, a.Only, a.Offset)
	case a.Offset > 0:
		return errors.New("offset needs names, only or file")
	default:
		t.Key("source").Quote(c.Files.Source())
		if !sources.Recipe.IsZero() {
			t.Key("built_with").Value(sources.Recipe)
		}
		t.Key("sizes").Value(map[string]int{
			"nq": m.NQ, "nv": m.NV, "nu": m.NU, "na": m.NA, "nbody": len(m.Bodies.Names), "njnt": len(m.Joints.Names),
			"ngeom": len(m.Geoms.Names), "nsensor": len(m.Sensors.Names), "nkey": len(m.Keyframes.Names),
		})
		t.Key("options").Value(optionsInfo{m.Timestep, m.Gravity, m.Integrator})
		c.writeLists(t, lists)
	}
	t.End('}')
	return err
}

// writeParameters writes as many of the named objects' parameters as fit.
func writeParameters(t *reply.Text, m *engine.Model, names []string, offset int) error {
	parameters, err := set.List(m.Model, names)
	if err != nil {
		return fmt.Errorf("names: %w", err)
	}
	t.Key("parameters").Raw("{")
	next := offset
	for ; next < len(parameters) && t.Len() < maxModelBytes; next++ {
		t.Key(parameters[next].Path).Value(parameters[next].Value)
	}
	t.End('}')
	if next < len(parameters) {
		t.Key("total").Int(int64(len(parameters))).Key("next_offset").Int(int64(next))
	}
	return nil
}

func modelLists(m *engine.Model) []modelList {
	var joints []jointInfo
	for id, joint := range m.Joints.Items {
		joints = append(joints, jointInfo{m.Joints.Names[id], joint.Type, joint.Range, joint.QposAdr, joint.DofAdr})
	}
	var sensors []sensorInfo
	for id, sensor := range m.Sensors.Items {
		sensors = append(sensors, sensorInfo{m.Sensors.Names[id], sensor.Type, sensor.Dim})
	}
	var geoms []geomInfo
	for id, geom := range m.Geoms.Items {
		geoms = append(geoms, geomInfo{m.Geoms.Names[id], m.Bodies.Names[geom.Body], geom.Type, geom.Friction})
	}
	var pairs []pairInfo
	for id, pair := range m.Pairs.Items {
		pairs = append(pairs, pairInfo{m.Pairs.Names[id], m.Geoms.Names[pair.Geom1], m.Geoms.Names[pair.Geom2], pair.Friction})
	}
	var sites []siteInfo
	for id, site := range m.Sites.Items {
		sites = append(sites, siteInfo{m.Sites.Names[id], m.Bodies.Names[site.Body]})
	}
	var equalities []equalityInfo
	for id, equality := range m.Equalities.Items {
		described := equalityInfo{Name: m.Equalities.Names[id], Type: equality.Type, Active: equality.ActiveAtStart}
		if equality.HoldsBodies() {
			described.Bodies = []string{m.Bodies.Names[equality.Bodies[0]], m.Bodies.Names[equality.Bodies[1]]}
		}
		equalities = append(equalities, described)
	}
	return []modelList{
		listOf("joints", joints), listOf("actuators", describeActuators(m)), listOf("sensors", sensors),
		listOf("bodies", m.Bodies.Names), listOf("keyframes", m.Keyframes.Names), listOf(geomsList, geoms),
		listOf("contact_pairs", pairs), listOf("mocap_bodies", m.MocapBodies()), listOf("cameras", m.Cameras.Names),
		listOf("sites", sites), listOf("equalities", equalities), listOf("tendons", m.Tendons.Names),
	}
}

func describeActuators(m *engine.Model) (actuators []actuatorInfo) {
	for id, actuator := range m.Actuators.Items {
		described := actuatorInfo{
			Name: m.Actuators.Names[id], Gear: actuator.Gear[:], Controls: actuator.Controls, InputRanges: actuator.Ranges,
		}
		if actuator.Joint >= 0 {
			described.Joint = m.Joints.Names[actuator.Joint]
		}
		if [5]float64(actuator.Gear[1:]) == [5]float64{} {
			described.Gear = actuator.Gear[:1]
		}
		if len(actuator.Ranges) == 1 {
			described.CtrlRange, described.InputRanges = actuator.Ranges[0], nil
		}
		actuators = append(actuators, described)
	}
	return actuators
}

type optionsInfo struct {
	Timestep   float64    `json:"timestep"`
	Gravity    [3]float64 `json:"gravity"`
	Integrator string     `json:"integrator"`
}

type jointInfo struct {
	Name    string      `json:"name"`
	Type    string      `json:"type"`
	Range   *[2]float64 `json:"range"`
	QposAdr int         `json:"qpos_adr"`
	DofAdr  int         `json:"dof_adr"`
}

type actuatorInfo struct {
	Name      string      `json:"name"`
	CtrlRange *[2]float64 `json:"ctrlrange"`
	// Gear is one number, unless the actuator uses more of MuJoCo's six.
	Gear     lookup.Inputs `json:"gear"`
	Controls string        `json:"controls"`
	Joint    string        `json:"joint,omitempty"`
	// InputRanges is given for an actuator with several inputs.
	InputRanges []*[2]float64 `json:"input_ranges,omitempty"`
}

type sensorInfo struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Dim  int    `json:"dim"`
}

type geomInfo struct {
	Name     string     `json:"name"`
	Body     string     `json:"body"`
	Type     string     `json:"type"`
	Friction [3]float64 `json:"friction"`
}

type siteInfo struct {
	Name string `json:"name"`
	Body string `json:"body"`
}

type equalityInfo struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Active is whether it is on after a reset.
	Active bool     `json:"active"`
	Bodies []string `json:"bodies,omitempty"`
}

type pairInfo struct {
	Name     string     `json:"name"`
	Geom1    string     `json:"geom1"`
	Geom2    string     `json:"geom2"`
	Friction [5]float64 `json:"friction"`
}
