package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// ResolvePrograms resolves the arguments of each program among the calls of a batch, in place. It reports whether any has changed.
func ResolvePrograms(listed []study.ListedCall, resolve func(args.Object) (args.Object, error)) (changed bool, err error) {
	for i, call := range listed {
		if toolName(call) != calls.RunProgram.Name {
			continue
		}
		if listed[i].Arguments, err = resolve(call.Arguments); err != nil {
			return false, fmt.Errorf("calls[%d]: %w", i, err)
		}
		changed = changed || len(listed[i].Arguments) != len(call.Arguments)
	}
	return changed, nil
}

// Commands lists those of its calls.
func (p *Plan) Commands() (commands []engine.Command) {
	for _, call := range p.Calls {
		commands = append(commands, call.Command)
	}
	return commands
}

// changePrograms gives the old calls the program and the Python that a rerun asks for. Each keeps its params.
// If they have no program, a new one replaces them.
func (p *Rerun) changePrograms(log *eventlog.Log, old []TrialCall, a *study.RerunArguments) (changed []TrialCall, err error) {
	switch {
	case a.Program != nil && a.Hash != "" && (a.Python || a.Hash != content.Sum([]byte(*a.Program)).String()):
		return nil, errors.New("give either program or program_sha256")
	case p.hasNewProgram && !slices.ContainsFunc(old, isProgram):
		start := slices.DeleteFunc(slices.Clone(old), func(call TrialCall) bool { return !engine.StartsRun(call.Command) })
		call, err := p.changeProgram(log, TrialCall{despiteLatch: true}, &program.Program{}, a) // only a fork can start latched
		return append(start, call), err
	}
	distinct := map[string]bool{}
	for _, call := range old {
		if isProgram(call) && (p.hasNewProgram || a.Python && !programOf(call).Python) {
			was := programOf(call)
			distinct[cmp.Or(was.Source, was.Hash)] = true
			if call, err = p.changeProgram(log, call, was, a); err != nil {
				return nil, err
			}
		}
		changed = append(changed, call)
	}
	if p.hasNewProgram && len(distinct) > 1 {
		return nil, fmt.Errorf("program: the calls run %d different programs, so it is not clear which to replace", len(distinct))
	}
	return changed, nil
}

func (p *Rerun) changeProgram(log *eventlog.Log, call TrialCall, was *program.Program, a *study.RerunArguments) (TrialCall, error) {
	now := program.Program{Source: was.Source, Params: was.Params, Python: true, Hash: a.Hash}
	if a.Program != nil {
		now.Source = *a.Program
	}
	var arguments args.Object
	switch {
	case a.Hash != "" && a.Program != nil: // programs.Recall has found a built-in one
		now.Python = false
	case a.Hash != "":
		now.Source = ""
	case was.Python || a.Python:
		code, err := withText(log, was, now.Source)
		if err != nil {
			return call, err
		}
		p.NewCode, now.Hash = append(p.NewCode, code), code.Hash().String()
	case was.Hash != "":
		now.Python = false
	default:
		arguments = configs.MergeObjects(call.Arguments, reply.New(0).Raw("{").Key("program").Quote(now.Source).End('}').Bytes())
	}
	if arguments == nil {
		arguments, _ = json.Marshal(&now) // all of it was read from JSON
	}
	replaced, err := recordedCall(calls.RunProgram, arguments)
	replaced.despiteLatch = call.despiteLatch
	return replaced, err
}

// withText is the code for real Python of a program's text, with the other files that an old program had.
func withText(log *eventlog.Log, was *program.Program, source string) (*cpython.Code, error) {
	if !was.Python {
		return cpython.Inline(source), nil
	}
	code, err := codeOf(log, was)
	if err != nil {
		return nil, err
	}
	return code.WithProgram(source), nil
}

func codeOf(log *eventlog.Log, call *program.Program) (*cpython.Code, error) {
	hash, err := call.Code()
	if err != nil {
		return nil, err
	}
	return programs.Read(log, hash)
}

// textOf is all in which a recorded program can name the objects of a model: its call's arguments, and its modules.
func textOf(log *eventlog.Log, call TrialCall) (string, error) {
	texts := []string{string(call.Arguments)}
	if recorded := programOf(call); recorded.Python && recorded.Source == "" {
		code, err := codeOf(log, recorded)
		if err != nil {
			return "", err
		}
		for i, file := range code.Listing.Files {
			if i == 0 || strings.HasSuffix(file.Path, ".py") {
				texts = append(texts, string(code.Contents[i]))
			}
		}
	}
	return strings.Join(texts, "\n"), nil
}
