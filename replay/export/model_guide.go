package export

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// GuideName is the file that says how to load an exported model.
const GuideName = "HOW-TO-LOAD.txt"

const argumentsName = "load.json"

// loadArguments are those of mujoco_load_model.
type loadArguments struct {
	FilePath     string           `json:"file_path"`
	Actuators    string           `json:"actuators,omitzero"`
	FloatingBase bool             `json:"floating_base,omitzero"`
	PlainURDF    bool             `json:"plain_urdf,omitzero"`
	Attach       []loadAttachment `json:"attach,omitempty"`
}

type loadAttachment struct {
	To       string `json:"to"`
	FilePath string `json:"file_path"`
	Prefix   string `json:"prefix,omitzero"`
}

// companions are the files that go beside the model's own.
func (m *usedModel) companions(log *eventlog.Log, folder *compiler.Folder) (map[string][]byte, error) {
	input := folder.Input
	load := loadArguments{FilePath: input.Path, Actuators: input.Actuators, FloatingBase: input.FloatingBase, PlainURDF: input.PlainURDF}
	for _, part := range input.Attachments {
		load.Attach = append(load.Attach, loadAttachment{part.To, part.Path, part.Prefix})
	}
	arguments, _ := json.Marshal(load, jsontext.Multiline(true), jsontext.AllowInvalidUTF8(true)) // strings and flags always encode
	files := map[string][]byte{argumentsName: append(arguments, '\n'), GuideName: m.guide(folder)}
	for _, program := range m.programs {
		own, path, err := program.files(log)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, own)
		files[GuideName] = fmt.Appendf(files[GuideName], "\n%s is a program of runs %s.\n", path, listRuns(program.runs))
	}
	return files, nil
}

func (m *usedModel) guide(folder *compiler.Folder) []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "The model of runs %s.\nIts recorded model_sha256 is %s.\n\n", listRuns(m.runs), m.sources.ModelHash())
	fmt.Fprintf(&text, "To load it, call mujoco_load_model with the arguments in %s. Their paths start from this folder.\n", argumentsName)
	if m.sources.Recipe.IsZero() {
		fmt.Fprintf(&text, "The top file is %q. Nothing was added to it, so you can also open it in MuJoCo.\n", folder.Input.Path)
	} else {
		fmt.Fprintf(&text, "The top file is %q. MuJoCo alone gives it other physics, since it knows nothing of\n"+
			"attachments or of the rules by which mujoco-mcp reads a URDF.\n", folder.Input.Path)
	}
	if recipe := m.sources.Recipe; recipe.String() != compiler.WithCurrentRules(recipe).String() {
		text.WriteString("\nAn earlier release built it, by rules that have since been corrected. So a load gives it another\n" +
			"model_sha256, and other physics if mujoco-mcp replay lists errata for these runs. A fork keeps the recorded model.\n")
	}
	if folder.Edited {
		text.WriteString("\nSome paths led out of the model's folder, and were rewritten to stay in this one.\n" +
			"That changes model_sha256, and not the physics.\n")
	} else {
		text.WriteString("\nThe model's files are byte for byte as they were recorded.\n")
	}
	text.WriteString("A run's config is not part of its model; mujoco-mcp log and report show it.\n")
	return text.Bytes()
}

func listRuns(runs []uint64) string {
	var numbers []string
	for _, run := range runs {
		numbers = append(numbers, strconv.FormatUint(run, 10))
	}
	return args.List(numbers)
}
