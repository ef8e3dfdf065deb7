package mcp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const loadModelName = "mujoco_load_model"

func loadTool() *tool {
	load := declare(loadModelName, adds, "Start a session from exactly one of sample, file_path and xml_string.", loadModel)
	load.Annotations.DestructiveHint = new(true) // it replaces a recoverable session of the same id
	return load
}

type loadArguments struct {
	Sample       string       `json:"sample,omitempty" enum:"pendulum,cartpole,arm2,box_drop,peg"`
	FilePath     string       `json:"file_path,omitempty" doc:"MJCF, URDF, MJZ or MJB, on the server's machine."`
	XMLString    string       `json:"xml_string,omitempty" doc:"MJCF or URDF text."`
	SessionID    string       `json:"session_id" doc:"Letters, digits and _-. Generated if omitted."`
	Replace      bool         `json:"replace,omitzero" doc:"Reload under a live session_id."`
	Actuators    string       `json:"actuators,omitempty" enum:"position,motor" doc:"URDF: one for each joint."`
	FloatingBase bool         `json:"floating_base,omitzero"`
	PlainURDF    bool         `json:"plain_urdf,omitzero" doc:"As MuJoCo reads it, not ROS."`
	Attach       []attachment `json:"attach,omitempty" most:"64" doc:"Models to put on this one."`
}

type attachment struct {
	To        string `json:"to" required:"true" doc:"A body, a site or world."`
	FilePath  string `json:"file_path,omitempty"`
	XMLString string `json:"xml_string,omitempty"`
	Prefix    string `json:"prefix,omitempty"`
}

func (a loadArguments) lane() string { return a.SessionID }

// fileOrText returns the file that exactly one of path and text gives.
func fileOrText(path, text string) (file compiler.File, exactlyOne bool) {
	if text == "" {
		return compiler.File{Path: path}, path != ""
	}
	return compiler.File{Path: compiler.TextName, Text: []byte(text)}, path == ""
}

// top returns the model's name for people, and its top file.
func (a *loadArguments) top() (source string, file compiler.File, err error) {
	if file, exactlyOne := fileOrText(a.FilePath, a.XMLString); exactlyOne && a.Sample == "" {
		return file.Path, file, nil
	}
	if a.Sample == "" || a.FilePath+a.XMLString != "" {
		return "", file, errors.New("give exactly one of sample (" + strings.Join(samples.Names, ", ") + "), file_path and xml_string")
	}
	text, err := samples.XML(a.Sample)
	if err != nil {
		err = fmt.Errorf("unknown sample %q%s", args.Clip(a.Sample), args.Suggest(a.Sample, samples.Names))
	}
	return "sample:" + a.Sample, compiler.File{Path: "/samples/" + a.Sample + ".xml", Text: text}, err
}

// input returns the model's name for people, and what to compile.
func (a *loadArguments) input() (source string, input compiler.Input, err error) {
	source, top, err := a.top()
	if err != nil {
		return "", input, err
	}
	input = compiler.Input{Path: top.Path, Text: top.Text, Actuators: a.Actuators, FloatingBase: a.FloatingBase, PlainURDF: a.PlainURDF}
	for i, part := range a.Attach {
		file, exactlyOne := fileOrText(part.FilePath, part.XMLString)
		if !exactlyOne {
			return "", input, fmt.Errorf("attach[%d]: give exactly one of file_path and xml_string", i)
		}
		place := content.Attachment{To: part.To, Prefix: part.Prefix}
		input.Attachments = append(input.Attachments, compiler.Attachment{File: file, Attachment: place})
	}
	return source, input, nil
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
	m, t := s.Sim.Model, reply.New(0).Raw("{").Key("session_id").Quote(s.ID).Key("source").Quote(source)
	t.Key("nq").Value(m.NQ).Key("nv").Value(m.NV).Key("nu").Value(m.NU)
	t.Key("nsensor").Value(len(m.Sensors.Names)).Key("nkey").Value(len(m.Keyframes.Names)).Key("timestep").Exact(m.Timestep)
	if warnings := s.LoadWarnings(); len(warnings) > 0 {
		t.Key("warnings").Value(warnings)
	}
	if m.NU == 0 {
		t.Key("note").Quote(engine.ErrNoActuators.Error())
	}
	writeLists(t, []modelList{
		listOf("joints", m.Joints.Names), listOf("actuators", m.Actuators.Names),
		listOf("sensors", m.Sensors.Names), listOf("keyframes", m.Keyframes.Names),
	})
	c.Text = t.End('}').String()
	return nil
}
