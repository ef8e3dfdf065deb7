package mcp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const loadModelName = "mujoco_load_model"

func (s *Server) sessionTools() []*tool {
	load := declare(loadModelName, adds,
		"Start a session from exactly one of sample, file_path and xml_string.", loadModel)
	load.Annotations.DestructiveHint = new(true) // it replaces a recoverable session of the same id
	return []*tool{
		load,
		declareInSession("mujoco_model_info", reads,
			"The model's joints (with their places in qpos and qvel), actuators in ctrl order (what each controls; ctrl is clamped to ctrlrange), sensors, bodies, geoms, keyframes and cameras.",
			func(c *recorder.Call, s *recorder.Session, _ *inSession) error { return replyWith(c, describeModel(s)) }),
		declare("mujoco_list_sessions", reads,
			"Live sessions with their current run, and recoverable ones from before a restart, which resume when any tool names them.",
			func(c *recorder.Call, _ *struct{}) error {
				listing, err := c.Sessions().List()
				if err != nil {
					return err
				}
				return replyWith(c, listing)
			}),
		declare(recorder.CloseName, replaces,
			"End a session and free it. Its runs stay in the history.",
			func(c *recorder.Call, a *inSession) error {
				remaining, err := c.Sessions().Close(a.SessionID)
				c.Text = reply.New(0).Raw("{").Key("closed").Quote(a.SessionID).Key("remaining").Value(remaining).End('}').String()
				return err
			}),
	}
}

type loadArguments struct {
	Sample    string `json:"sample,omitempty" enum:"pendulum,cartpole,arm2,box_drop,peg"`
	FilePath  string `json:"file_path,omitempty" doc:"MJCF, URDF or MJB, on the server's machine."`
	XMLString string `json:"xml_string,omitempty" doc:"MJCF or URDF text."`
	SessionID string `json:"session_id" doc:"Letters, digits and _-. Generated if omitted."`
	Replace   bool   `json:"replace,omitzero" doc:"Reload under a live session_id."`
}

func (a loadArguments) lane() string { return a.SessionID }

// input returns the model's name for people, and its top file.
func (a *loadArguments) input() (source string, input compiler.Input, err error) {
	switch {
	case a.Sample != "" && a.FilePath+a.XMLString == "":
		text, err := samples.XML(a.Sample)
		if err != nil {
			err = fmt.Errorf("unknown sample %q%s", args.Clip(a.Sample), args.Suggest(a.Sample, samples.Names))
		}
		return "sample:" + a.Sample, compiler.Input{Path: "/samples/" + a.Sample + ".xml", Text: text}, err
	case a.FilePath != "" && a.Sample+a.XMLString == "":
		return a.FilePath, compiler.Input{Path: a.FilePath}, nil
	case a.XMLString != "" && a.Sample+a.FilePath == "":
		// As in MuJoCo, paths in the text start from the working directory.
		return "xml_string", compiler.Input{Path: "xml_string", Text: []byte(a.XMLString)}, nil
	}
	return "", input, errors.New("give exactly one of sample (" + strings.Join(samples.Names, ", ") + "), file_path and xml_string")
}

func loadModel(c *recorder.Call, a *loadArguments) error {
	source, input, err := a.input()
	if err != nil {
		return err
	}
	s, err := c.Sessions().Load(recorder.Naming{ID: a.SessionID, Replace: a.Replace}, source, input)
	if err != nil {
		return err
	}
	m := s.Sim.Model
	return replyWith(c, struct {
		SessionID string   `json:"session_id"`
		Source    string   `json:"source"`
		NQ        int      `json:"nq"`
		NV        int      `json:"nv"`
		NU        int      `json:"nu"`
		NSensor   int      `json:"nsensor"`
		NKey      int      `json:"nkey"`
		Timestep  float64  `json:"timestep"`
		Joints    []string `json:"joints"`
		Actuators []string `json:"actuators"`
		Sensors   []string `json:"sensors"`
		Keyframes []string `json:"keyframes"`
	}{s.ID, source, m.NQ, m.NV, m.NU, len(m.Sensors.Names), len(m.Keyframes.Names), m.Timestep,
		m.Joints.Names, m.Actuators.Names, m.Sensors.Names, m.Keyframes.Names})
}

type modelInfo struct {
	SessionID string         `json:"session_id"`
	Source    string         `json:"source"`
	Sizes     map[string]int `json:"sizes"`
	Options   struct {
		Timestep   float64    `json:"timestep"`
		Gravity    [3]float64 `json:"gravity"`
		Integrator string     `json:"integrator"`
	} `json:"options"`
	Joints       []jointInfo    `json:"joints"`
	Actuators    []actuatorInfo `json:"actuators"`
	Sensors      []sensorInfo   `json:"sensors"`
	Bodies       []string       `json:"bodies"`
	Keyframes    []string       `json:"keyframes"`
	Geoms        []geomInfo     `json:"geoms"`
	ContactPairs []pairInfo     `json:"contact_pairs"`
	MocapBodies  []string       `json:"mocap_bodies"`
	Cameras      []string       `json:"cameras"`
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
	Gear     engine.Inputs `json:"gear"`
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

type pairInfo struct {
	Name     string     `json:"name"`
	Geom1    string     `json:"geom1"`
	Geom2    string     `json:"geom2"`
	Friction [5]float64 `json:"friction"`
}

func describeModel(s *recorder.Session) *modelInfo {
	m := s.Sim.Model
	info := &modelInfo{
		SessionID: s.ID, Source: s.Source(), Bodies: m.Bodies.Names, Keyframes: m.Keyframes.Names, MocapBodies: m.MocapBodies(), Cameras: m.Cameras.Names,
		Sizes: map[string]int{
			"nq": m.NQ, "nv": m.NV, "nu": m.NU, "na": m.NA, "nbody": len(m.Bodies.Names), "njnt": len(m.Joints.Names),
			"ngeom": len(m.Geoms.Names), "nsensor": len(m.Sensors.Names), "nkey": len(m.Keyframes.Names),
		},
	}
	info.Options.Timestep, info.Options.Gravity, info.Options.Integrator = m.Timestep, m.Gravity, m.Integrator
	for id, joint := range m.Joints.Items {
		info.Joints = append(info.Joints, jointInfo{m.Joints.Names[id], joint.Type, joint.Range, joint.QposAdr, joint.DofAdr})
	}
	for id, actuator := range m.Actuators.Items {
		described := actuatorInfo{Name: m.Actuators.Names[id], Gear: actuator.Gear[:], Controls: actuator.Controls, InputRanges: actuator.Ranges}
		if actuator.Joint >= 0 {
			described.Joint = m.Joints.Names[actuator.Joint]
		}
		if [5]float64(actuator.Gear[1:]) == [5]float64{} {
			described.Gear = actuator.Gear[:1]
		}
		if len(actuator.Ranges) == 1 {
			described.CtrlRange, described.InputRanges = actuator.Ranges[0], nil
		}
		info.Actuators = append(info.Actuators, described)
	}
	for id, sensor := range m.Sensors.Items {
		info.Sensors = append(info.Sensors, sensorInfo{m.Sensors.Names[id], sensor.Type, sensor.Dim})
	}
	for id, geom := range m.Geoms.Items {
		info.Geoms = append(info.Geoms, geomInfo{m.Geoms.Names[id], m.Bodies.Names[geom.Body], geom.Type, geom.Friction})
	}
	for id, pair := range m.Pairs.Items {
		info.ContactPairs = append(info.ContactPairs, pairInfo{m.Pairs.Names[id], m.Geoms.Names[pair.Geom1], m.Geoms.Names[pair.Geom2], pair.Friction})
	}
	return info
}
