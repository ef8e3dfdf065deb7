package programs

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file names programs of both kinds by their program_sha256, and finds them again by it.

// Invocation is a recorded call of a program.
type Invocation struct {
	// Hash is the program_sha256: of a built-in program's text, or of the list of a real one's files.
	Hash   content.Hash `json:"program_sha256"`
	Python bool         `json:"python,omitzero"`
	// Params are the call's own, unless Under has added a config's.
	Params args.Object `json:"params,omitzero"`
	// Text is a built-in program's.
	Text string `json:"-"`
}

// CallsIn finds the programs in the recorded arguments of mujoco_run_program, or of a call that starts a batch.
func CallsIn(arguments []byte) (found []Invocation) {
	var given struct {
		program.Program
		Calls []struct {
			Tool      string      `json:"tool"`
			Arguments args.Object `json:"arguments"`
		} `json:"calls"`
	}
	if args.DecodeKnown(arguments, &given) != nil {
		return nil
	}
	for _, listed := range given.Calls {
		found = append(found, CallsIn(listed.Arguments)...)
	}
	if hash, err := given.Code(); err == nil && (given.Python || given.Source == "") {
		return append(found, Invocation{Hash: hash, Python: true, Params: given.Params})
	}
	if given.Source != "" && !given.Python {
		return append(found, Invocation{Hash: content.Sum([]byte(given.Source)), Params: given.Params, Text: given.Source})
	}
	return found
}

// CallsInList finds those in a JSON list of a batch's calls.
func CallsInList(list []byte) []Invocation {
	return CallsIn(slices.Concat([]byte(`{"calls":`), list, []byte("}")))
}

// Under returns the call with all the params that its program gets under a config, sorted by name.
func (c Invocation) Under(config *configs.Config) Invocation {
	params := jsontext.Value(slices.Clone(configs.MergeObjects(config.Params, c.Params)))
	_ = params.Format(jsontext.ReorderRawObjects(true)) // it fails only if there are none
	c.Params = args.Object(params)
	return c
}

// Hashes is the cell of a table: the program_sha256 of each different program, with spaces between them.
func Hashes(called []Invocation) string {
	var hashes []string
	seen := map[content.Hash]bool{}
	for _, call := range called {
		if !seen[call.Hash] {
			hashes, seen[call.Hash] = append(hashes, call.Hash.String()), true
		}
	}
	return strings.Join(hashes, " ")
}

// Params is the cell beside that: the JSON of one call's params, or a list of those of several.
func Params(called []Invocation) string {
	each := make([]string, len(called))
	for i, call := range called {
		each[i] = cmp.Or(string(call.Params), "{}")
	}
	if len(each) > 1 {
		return "[" + strings.Join(each, ",") + "]"
	}
	return strings.Join(each, "")
}

// Recall completes arguments that name a program only by its program_sha256, as those of mujoco_run_program and
// mujoco_rerun may. It adds a built-in program's text, or else python: true, which Prepare may still refuse.
func Recall(ctx context.Context, store *eventlog.Store, arguments args.Object) (args.Object, error) {
	var call program.Program
	if args.DecodeKnown(arguments, &call) != nil || call.Hash == "" || call.Source != "" || call.FilePath != "" {
		return arguments, nil //nolint:nilerr // whoever decodes the call says what is wrong with it
	}
	hash, err := call.Code()
	if err != nil {
		return nil, err
	}
	log, err := store.Read()
	if err != nil {
		return nil, err
	}
	if _, notListing := log.Sources(hash); notListing == nil {
		if call.Python {
			return arguments, nil
		}
		return configs.MergeObjects(arguments, args.Object(`{"python":true}`)), nil
	}
	text, err := findText(ctx, log, hash)
	if err != nil {
		return nil, err
	}
	if call.Python {
		return nil, fmt.Errorf("program_sha256: %s is a built-in program's; leave out python, or give its text as program", hash.Short())
	}
	return configs.MergeObjects(arguments, reply.New(0).Raw("{").Key("program").Quote(text).End('}').Bytes()), nil
}

// batchTools repeats record.BatchTools, whose package imports this one.
var batchTools = []string{"mujoco_run_trials", "mujoco_rerun"}

// findText searches the calls for a built-in program. Those that start batches come first, since they are far fewer.
func findText(ctx context.Context, log *eventlog.Log, hash content.Hash) (string, error) {
	searched := map[content.Hash]bool{}
	for _, tool := range append(slices.Clip(batchTools), calls.RunProgram.Name) {
		for e, err := range log.Events(eventlog.EventQuery{Tool: tool, Range: eventlog.Range{NewestFirst: true}}) {
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return "", err
			}
			if e.Completes != 0 || searched[e.ArgumentsBlob] {
				continue
			}
			searched[e.ArgumentsBlob] = !e.ArgumentsBlob.IsZero()
			arguments, err := log.Arguments(e)
			if err != nil {
				return "", err
			}
			for _, call := range CallsIn(arguments) {
				if call.Hash == hash && !call.Python {
					return call.Text, nil
				}
			}
		}
	}
	return "", fmt.Errorf(`program_sha256: the log has no program %s; the history's views "batches" and "runs" list those that it has`, hash)
}

// additions match what Resolve and Recall put at the end of a call's arguments.
var additions = []*regexp.Regexp{
	regexp.MustCompile(`,"program_sha256":"[0-9a-f]{64}"}`),
	regexp.MustCompile(`,"program":"(?:[^"\\]|\\.)*"}`),
	regexp.MustCompile(`,"python":true}`),
}

// AsSent lists the forms in which a client may have sent some recorded arguments.
func AsSent(arguments []byte) [][]byte {
	forms := [][]byte{arguments}
	if strings.Contains(string(arguments), `"program_sha256"`) {
		for _, addition := range additions {
			forms = append(forms, addition.ReplaceAllLiteral(arguments, []byte("}")))
		}
	}
	return forms
}
