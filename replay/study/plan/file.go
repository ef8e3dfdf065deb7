package plan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// MaxShardTrials bounds the trials of one batch from a study file, whose table is held in memory.
const MaxShardTrials = 100_000

const maxFileBytes = 64 << 20

// File is a study file, with its program read in and its paths resolved.
type File struct {
	Model calls.LoadArguments
	// Size counts the study's trials.
	Size int
	// Python is the name or the path of the real interpreter that it asks for, or empty.
	Python string
	// Search is nil for a plain study.
	Search *study.Question

	trials           trialsAsWritten
	dir, programPath string
	// realProgram and params are set if the program is for real Python, and so is still to be read.
	realProgram *cpython.Location
	params      args.Object
}

// fileKeys is what a study file may have.
type fileKeys struct {
	Model   modelKey               `json:"model" required:"true"`
	Name    string                 `json:"name"`
	Program string                 `json:"program"`
	Hash    string                 `json:"program_sha256"`
	Python  string                 `json:"python"`
	Files   []string               `json:"files" most:"1000"`
	Params  args.Object            `json:"params"`
	Calls   []study.ListedCall     `json:"calls" most:"1000"`
	Config  *configs.Template      `json:"config"`
	Configs []configs.Template     `json:"configs" most:"10000"`
	Seeds   []int64                `json:"seeds"`
	Trials  *int                   `json:"trials" min:"1" max:"1000000"`
	Grid    *configs.GridAsWritten `json:"grid"`
	Require args.Object            `json:"require"`
	Search  *study.Question        `json:"search"`
}

// modelKey is a path, "sample:NAME", or the arguments of mujoco_load_model.
type modelKey struct {
	args.OneOf
	Name      string
	Arguments *calls.LoadArguments
}

// ReadFile reads a study file. An error names the file and the place in it.
// python, if not empty, is the interpreter to use, whichever the file asks for.
func ReadFile(path, python string) (*File, error) {
	text, err := ReadJSON(path)
	if err != nil {
		return nil, err
	}
	f, err := parseFile(text, filepath.Dir(path), python)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func parseFile(text []byte, dir, python string) (*File, error) {
	var keys fileKeys
	f := &File{}
	if err := args.Decode(text, &keys); err != nil {
		return nil, err
	}
	if err := args.DecodeKnown(text, &f.trials); err != nil {
		return nil, err
	}
	var err error
	conditions := &study.TrialsArguments{Configs: keys.Configs, Config: keys.Config, Seeds: keys.Seeds, Trials: keys.Trials, Grid: keys.Grid}
	if f.Search = keys.Search; f.Search != nil {
		err = f.fitSearch(&keys)
	} else {
		f.Size, err = Size(conditions, seedsPerReplicate)
	}
	if err != nil {
		return nil, err
	}
	if _, err = stats.ParseRequire(keys.Require); err != nil {
		return nil, err
	}
	f.Model = keys.Model.from(dir)
	if strings.ContainsAny(keys.Python, `/\`) {
		keys.Python = from(dir, keys.Python)
	}
	f.Python, f.dir = cmp.Or(python, keys.Python), dir
	switch {
	case keys.Files != nil && (f.Python == "" || keys.Program == ""):
		return nil, errors.New(`files: goes with program and "python"; the built-in Python reads no files`)
	case keys.Hash != "" && keys.Program == "" && keys.Calls == nil:
		return f, f.setProgram(program.Program{Hash: keys.Hash, Params: keys.Params})
	case keys.Hash != "" || (keys.Program == "") == (keys.Calls == nil):
		return nil, errors.New("give either program, which is the path of a Python file, or calls, or program_sha256")
	case keys.Calls != nil && keys.Params != nil:
		return nil, errors.New("params: goes with program; a call has its own")
	case keys.Calls != nil:
		_, err = decodeCalls("", keys.Calls)
		return f, err
	}
	f.programPath = from(dir, keys.Program)
	if f.Python != "" {
		f.realProgram, f.params = &cpython.Location{Path: f.programPath, PatternsFolder: dir}, keys.Params
		for _, pattern := range keys.Files {
			f.realProgram.Patterns = append(f.realProgram.Patterns, strings.ReplaceAll(pattern, `\`, "/"))
		}
		return f, nil
	}
	if strings.HasPrefix(f.programPath, "~/") {
		if f.programPath, err = compiler.AbsolutePath(f.programPath); err != nil {
			return nil, fmt.Errorf("program: %w", err)
		}
	}
	source, err := ReadProgram(f.programPath)
	if err != nil {
		return nil, fmt.Errorf("program: %w", err)
	}
	return f, f.setProgram(program.Program{Source: source, Params: keys.Params})
}

// fitSearch lets a search's require stand beside it or inside it.
func (f *File) fitSearch(keys *fileKeys) error {
	switch {
	case keys.Grid != nil:
		return errors.New("give either grid or search")
	case len(f.Search.Require) > 0 && len(keys.Require) > 0:
		return errors.New("give require either in search or beside it")
	case len(f.Search.Require) > 0:
		keys.Require, f.trials.Require, f.Search.Require = f.Search.Require, f.Search.Require, nil
	}
	return nil
}

func (f *File) setProgram(call program.Program) error {
	arguments, err := json.Marshal(&call)
	f.trials.Calls = []study.ListedCall{{Tool: calls.RunProgram.Name, Arguments: arguments}}
	return err
}

// ReadCode reads the files of the programs for real Python, which takes that Python, and finds in the store
// those that are named by a hash. It must come before Arguments.
func (f *File) ReadCode(ctx context.Context, python *programs.Python, store *eventlog.Store) error {
	if f.realProgram == nil {
		_, err := ResolvePrograms(f.trials.Calls, func(arguments args.Object) (args.Object, error) {
			recalled, err := programs.Recall(ctx, store, arguments)
			if err != nil {
				return nil, err
			}
			return python.Resolve(ctx, f.dir, recalled)
		})
		return err
	}
	hash, err := python.Capture(ctx, *f.realProgram)
	if err != nil {
		return err
	}
	return f.setProgram(program.Program{Params: f.params, Python: true, Hash: hash.String()})
}

// from resolves a path as a study file writes it, with either kind of slash.
func from(dir, path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return dir + "/" + path // not Join, which would take a ".." after a link for the link's own folder
}

func (m modelKey) from(dir string) calls.LoadArguments {
	load := ModelNamed(m.Name)
	if m.Arguments != nil {
		load = *m.Arguments
	}
	load.SessionID, load.Replace, load.FilePath = "", false, from(dir, load.FilePath)
	for i := range load.Attach {
		load.Attach[i].FilePath = from(dir, load.Attach[i].FilePath)
	}
	return load
}

// ModelNamed takes a path, or "sample:NAME".
func ModelNamed(name string) calls.LoadArguments {
	if sample, isSample := strings.CutPrefix(name, "sample:"); isSample {
		return calls.LoadArguments{Sample: sample}
	}
	return calls.LoadArguments{FilePath: name}
}

// Arguments gives those of mujoco_run_trials or mujoco_search. They do not depend on the spacing or the line ends of the files.
func (f *File) Arguments(sessionID string) ([]byte, error) {
	text, err := json.Marshal(struct {
		SessionID string `json:"session_id"`
		trialsAsWritten
	}{sessionID, f.trials})
	if err != nil || f.Search == nil {
		return text, err
	}
	question, err := json.Marshal(f.Search)
	return configs.MergeObjects(text, question), err
}

// ReadProgram reads a Python file, and refuses one that does not compile.
func ReadProgram(path string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	p := program.Program{Source: string(text)}
	if err := p.Check(engine.CurrentRules); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return p.Source, nil
}

// ReadJSON reads a file that holds one JSON value.
func ReadJSON(path string) ([]byte, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var value jsontext.Value
	err = json.Unmarshal(text, &value)
	if mistake, located := errors.AsType[*jsontext.SyntacticError](err); located {
		offset := min(int(mistake.ByteOffset), len(text))
		return nil, fmt.Errorf("%s: %s: this is not valid JSON: %w", path, place(text, offset), cmp.Or(commonSlip(text[:offset], text[offset:]), mistake.Err))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// commonSlip names what JavaScript and Python allow and JSON does not, if that is where the decoder stopped.
func commonSlip(before, after []byte) error {
	switch {
	case commentStart.Match(after):
		return errors.New("it has no comments; remove this one")
	case closing.Match(after) && (after[0] == ',' || bytes.HasSuffix(bytes.TrimSpace(before), []byte(","))):
		return errors.New("it allows no comma after the last item")
	}
	return nil
}

var (
	commentStart = regexp.MustCompile(`^(//|/\*|#)`)
	closing      = regexp.MustCompile(`^,?\s*[]}]`)
)

func place(text []byte, offset int) string {
	before := text[:offset]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column)
}

// readText takes off a byte order mark, and makes every line end in a line feed, as Python does.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, maxFileBytes>>20)
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return nil, fmt.Errorf("%s: %s: this is not UTF-8; save the file as UTF-8", path, place(text, valid))
	}
	return text, nil
}
