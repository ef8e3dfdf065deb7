// Package tools declares each of the server's tools once: its name, description, arguments and handler.
// A handler works inside a recorder.Call, and knows nothing of how the request came.
package tools

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

const maxKeyBytes = 256

// Instructions tell a model how the tools go together.
const Instructions = `Real MuJoCo physics. Every call is recorded: after a restart just name the session again, and any past step can be examined. A failed call changes nothing. Units are SI, angles radians, quaternions wxyz.

Start: mujoco_load_model (attach adds a gripper, an object or a floor; a URDF needs actuators), then mujoco_model_info for names and ranges.
Move: mujoco_step, where ctrl persists and segments make a whole motion. mujoco_ik gives the ctrl for a pose. mujoco_step_guarded stops at a force limit and latches until mujoco_acknowledge_stop. For feedback, send Python to mujoco_run_program; do not loop over calls.
Change the physics: config.set, such as {"body:pole.mass": 2}, in mujoco_configure_experiment or a trial.
Study: mujoco_run_trials {session_id, trials: 100, config: {set: {"body:pole.mass": {uniform: [1, 5]}}}, calls: [{tool: "mujoco_run_program", arguments: {program}}]}, or configs for a sweep. mujoco_get_history {view: "trials", batch} adds what each drew. A trial has only its own config, so put keyframe there. max_seconds, then resume, keeps inside your timeout. mujoco_search tunes, fits or finds a limit. mujoco_rerun says which trials a change breaks. Give each study a name: {view: "batches", newest_first: true} compares them later, and a program_sha256 there runs that program again.
Look: mujoco_render, with frames for the motion. A run is a session's history from a load, reset, configure, restore or fork. mujoco_get_history finds it, mujoco_get_trace gives any signal of it, mujoco_fork goes on from any step, mujoco_diff compares two, and mujoco_replay proves it.
Hand over: mujoco_export writes a video, a report, a table or a bundle. Tell the user its path.`

// Options are the parts that the tools work with.
type Options struct {
	Recorder *recorder.Client
	// StoreDir is told to clients, for the commands that take a store.
	StoreDir string
	// Isaac, if not nil, adds the Isaac Sim tools.
	Isaac *isaac.Bridge
	// Environment is the client's, for the processes that work for it.
	Environment viewer.Environment
	// SigningKey is asked for only when a seal is.
	SigningKey      func() (*eventlog.Key, error)
	MaxRequestBytes int64
}

// Set is one client's tools.
type Set struct {
	Options
	byName map[string]*tool
	// names is in the order of declaration.
	names    []string
	renderer *viewer.Renderer
}

// NewSet returns every tool that the options allow. The caller closes it.
func NewSet(options Options) *Set {
	s := &Set{Options: options, byName: map[string]*tool{}, renderer: viewer.NewRenderer(options.Environment)}
	tools := slices.Concat(s.sessionTools(), s.physicsTools(), s.provenanceTools(),
		trialTools(), historyTools(), pastTools(), s.viewerTools())
	if s.Isaac != nil {
		tools = append(tools, isaacTools(s.Isaac)...)
	}
	for _, t := range tools {
		s.byName[t.Name], s.names = t, append(s.names, t.Name)
	}
	return s
}

// Declarations describes the tools to clients.
func (s *Set) Declarations() []*sdk.Tool {
	tools := make([]*sdk.Tool, len(s.names))
	for i, name := range s.names {
		t := s.byName[name]
		tools[i] = new(t.Tool)
		tools[i].InputSchema = args.SchemaFor(t.arguments)
	}
	return tools
}

// Has reports whether there is a tool of a name.
func (s *Set) Has(name string) bool { return s.byName[name] != nil }

// Close ends the renderer's process.
func (s *Set) Close() { s.renderer.Close() }

// Call runs a tool. Whatever is wrong with the call, it is logged and answered as a failed one.
func (s *Set) Call(
	ctx context.Context, request *recorder.Request, name string, arguments []byte, key any,
) recorder.Reply {
	request.Tool, request.Arguments = args.Clip(name), string(arguments)
	t := s.byName[name]
	if s.Isaac != nil && (t == nil || *t.Annotations.OpenWorldHint) {
		request.Redact = s.Isaac.Redact
	}
	if t == nil {
		return s.Recorder.Do(ctx, request,
			refuse(fmt.Errorf("unknown tool %q%s", request.Tool, args.Suggest(name, s.names))))
	}
	handle := withinBudget(ctx, t, arguments, t.prepare(request, arguments))
	request.Unfinished = t.unfinished
	if key != nil && !t.Annotations.ReadOnlyHint {
		var isText bool
		if request.Key, isText = key.(string); !isText || request.Key == "" || len(request.Key) > maxKeyBytes {
			request.Key = ""
			handle = refuse(fmt.Errorf("the idempotency key must be a string of 1 to %d bytes", maxKeyBytes))
		}
	}
	return s.Recorder.Do(ctx, request, handle)
}

func refuse(err error) func(*recorder.Call) error {
	return func(*recorder.Call) error { return err }
}
