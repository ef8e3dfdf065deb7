package calls

import (
	"fmt"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

// These two tools begin a session, which is the server's part. Their arguments and replies are here for replay.
const (
	LoadName = "mujoco_load_model"
	ForkName = "mujoco_fork"
)

// LoadArguments are those of LoadName.
type LoadArguments struct {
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

// fileOrText returns the file that exactly one of path and text gives.
func fileOrText(path, text string) (file compiler.File, exactlyOne bool) {
	if text == "" {
		return compiler.File{Path: path}, path != ""
	}
	return compiler.File{Path: compiler.TextName, Text: []byte(text)}, path == ""
}

// top returns the model's name for people, and its top file.
func (a *LoadArguments) top() (source string, file compiler.File, err error) {
	if file, exactlyOne := fileOrText(a.FilePath, a.XMLString); exactlyOne && a.Sample == "" {
		return file.Path, file, nil
	}
	if a.Sample == "" || a.FilePath+a.XMLString != "" {
		names := strings.Join(samples.Names, ", ")
		return "", file, fmt.Errorf("give exactly one of sample (%s), file_path and xml_string", names)
	}
	text, err := samples.XML(a.Sample)
	if err != nil {
		err = fmt.Errorf("unknown sample %q%s", args.Clip(a.Sample), args.Suggest(a.Sample, samples.Names))
	}
	return "sample:" + a.Sample, compiler.File{Path: "/samples/" + a.Sample + ".xml", Text: text}, err
}

// Input returns the model's name for people, and what to compile.
func (a *LoadArguments) Input() (source string, input compiler.Input, err error) {
	source, top, err := a.top()
	if err != nil {
		return "", input, err
	}
	input = compiler.Input{
		Path: top.Path, Text: top.Text, Actuators: a.Actuators, FloatingBase: a.FloatingBase, PlainURDF: a.PlainURDF,
	}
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

// WriteLoaded makes t the reply of a load. The warnings are the compiler's.
func (c *Context) WriteLoaded(t *reply.Text, warnings []string) {
	m := c.Sim.Model
	t.Reset(0).Raw("{").Key("session_id").Quote(c.SessionID).Key("source").Quote(c.Files.Source())
	t.Key("nq").Value(m.NQ).Key("nv").Value(m.NV).Key("nu").Value(m.NU)
	t.Key("nsensor").Value(len(m.Sensors.Names)).Key("nkey").Value(len(m.Keyframes.Names)).Key("timestep").Exact(m.Timestep)
	if len(warnings) > 0 {
		t.Key("warnings").Value(warnings)
	}
	if m.NU == 0 {
		t.Key("note").Quote(engine.ErrNoActuators.Error())
	}
	c.writeLists(t, []modelList{
		listOf("joints", m.Joints.Names), listOf("actuators", m.Actuators.Names),
		listOf("sensors", m.Sensors.Names), listOf("keyframes", m.Keyframes.Names),
	})
	t.End('}')
}

// ForkArguments are those of ForkName.
type ForkArguments struct {
	Seq          int64             `json:"seq" min:"1" doc:"The state after this event."`
	Run          int64             `json:"run" min:"1" doc:"With step, in place of seq."`
	Step         *int64            `json:"step" min:"0" doc:"From the run's start. Default: its end."`
	NewSessionID string            `json:"new_session_id" doc:"Generated if omitted."`
	Config       *configs.Template `json:"config" brief:"true" doc:"Keys to change from there on, but not start positions."`
}

// Answer writes the reply of a fork, whose config has been changed.
func (a *ForkArguments) Answer(t *reply.Text, c *Context) error {
	return c.WriteState(t, Showing{}, func() error {
		if a.Config != nil {
			t.Key("realised").Value(c.Sim.Realised())
			WriteWarnings(t, c.Sim.Warnings())
		}
		return nil
	})
}
