// Package mcp is the MCP server: its tools, and its stdio and HTTP transports.
// Each tool is declared once, in a tools_*.go file: name, description, arguments and handler.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

// The keys of _meta that are ours.
const (
	ReceiptKey     = "mujoco-mcp/event"
	IdempotencyKey = "mujoco-mcp/idempotency-key"
)

// RequestSizeSetting is the environment variable for Options.MaxRequestBytes.
const RequestSizeSetting = "MUJOCO_MCP_MAX_REQUEST_MB"

// DefaultMaxRequestBytes holds the snapshot of any model that steps at a usable speed.
const DefaultMaxRequestBytes = 64 << 20

const maxKeyBytes = 256

const instructions = `Real MuJoCo physics. Every call is recorded: after a restart just name the session again, and any past step can be examined. A failed call changes nothing. Units are SI, angles radians, quaternions wxyz.

Start: mujoco_load_model (attach adds a gripper, an object or a floor; a URDF needs actuators), then mujoco_model_info for names and ranges.
Move: mujoco_step, where ctrl persists and segments make a whole motion. mujoco_ik gives the ctrl for a pose. mujoco_step_guarded stops at a force limit and latches until mujoco_acknowledge_stop. For feedback, send Python to mujoco_run_program; do not loop over calls.
Change the physics: config.set, such as {"body:pole.mass": 2}, in mujoco_configure_experiment or a trial.
Study: mujoco_run_trials {session_id, trials: 100, config: {set: {"body:pole.mass": {uniform: [1, 5]}}}, calls: [{tool: "mujoco_run_program", arguments: {program}}]}, or configs for a sweep. mujoco_get_history {view: "trials", batch} adds what each drew. A trial has only its own config, so put keyframe there. max_seconds, then resume, keeps inside your timeout. mujoco_rerun says which trials a change breaks.
Look: mujoco_render, with frames for the motion. A run is a session's history from a load, reset, configure, restore or fork. mujoco_get_history finds it, mujoco_get_trace gives any signal of it, mujoco_fork goes on from any step, mujoco_diff compares two, and mujoco_replay proves it.
Hand over: mujoco_export writes a video, a report, a table or a bundle. Tell the user its path.`

// Options are the parts that a Server works with.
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

// Server answers MCP requests.
type Server struct {
	Options
	sdk      *sdk.Server
	tools    map[string]*tool
	names    []string
	renderer *viewer.Renderer
}

// NewServer returns a server with every tool that the options allow.
func NewServer(options Options) *Server {
	s := &Server{Options: options, tools: map[string]*tool{}, renderer: viewer.NewRenderer(options.Environment)}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "mujoco-mcp", Version: record.Version}, &sdk.ServerOptions{
		Instructions: instructions + "\nThe store, for the mujoco-mcp command, is " + options.StoreDir,
		//nolint:staticcheck // clients of the older protocol versions set a log level
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Logging: &sdk.LoggingCapabilities{}},
	})
	for _, t := range s.declareTools() {
		s.tools[t.Name] = t
		s.names = append(s.names, t.Name)
		s.sdk.AddTool(&t.Tool, s.handle)
	}
	s.sdk.AddReceivingMiddleware(s.aroundCalls)
	return s
}

func (s *Server) declareTools() []*tool {
	tools := slices.Concat(s.sessionTools(), s.physicsTools(), s.provenanceTools(),
		trialTools(), historyTools(), pastTools(), s.viewerTools())
	if s.Isaac != nil {
		tools = append(tools, isaacTools(s.Isaac)...)
	}
	return tools
}

// Tools describes the tools, in the order of their declaration.
func (s *Server) Tools() []*sdk.Tool {
	tools := make([]*sdk.Tool, len(s.names))
	for i, name := range s.names {
		tools[i] = &s.tools[name].Tool
	}
	return tools
}

// Close ends the renderer's process.
func (s *Server) Close() { s.renderer.Close() }

// aroundCalls is the middleware for tools/call. The SDK would refuse an unknown tool unlogged.
func (s *Server) aroundCalls(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, isCall := request.(*sdk.CallToolRequest)
		if !isCall {
			return next(ctx, method, request)
		}
		if s.tools[call.Params.Name] == nil {
			return nil, s.refuseUnknownTool(ctx, call)
		}
		growStack(0)
		result, err := next(ctx, method, request)
		return lighten(call, result), err
	}
}

// refuseUnknownTool logs the call, and returns the protocol error that MCP asks for. Its data has the receipt.
func (s *Server) refuseUnknownTool(ctx context.Context, call *sdk.CallToolRequest) error {
	reply := s.record(ctx, call)
	refusal := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: reply.Text}
	if reply.Receipt != nil {
		refusal.Data, _ = json.Marshal(sdk.Meta{ReceiptKey: reply.Receipt}) // it has only numbers and hashes
	}
	return refusal
}

// growStack takes a request's new goroutine to its working size at once. Growing by
// doubling, deep in the call, would copy a long stack three times, which adds
// a sixth to the server's time for a small model's step.
//
//go:noinline
func growStack(index int) byte {
	var frame [20 << 10]byte
	return frame[index]
}

// record runs a call from either transport.
func (s *Server) record(ctx context.Context, call *sdk.CallToolRequest) recorder.Reply {
	request := &recorder.Request{Client: clientName(call)}
	if connection, ok := ctx.Value(stdioKey{}).(*stdioConnection); ok {
		request.Queued = func() { connection.queued(call.ID) }
	}
	if token := call.Params.GetProgressToken(); token != nil {
		var finish func()
		request.Progress, finish = sendProgress(ctx, call.Session, token)
		defer finish()
	}
	return s.call(ctx, request, call.Params.Name, call.Params.Arguments, call.Params.Meta[IdempotencyKey])
}

func (s *Server) handle(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	reply := s.record(ctx, call)
	result := &sdk.CallToolResult{IsError: reply.IsError, Content: []sdk.Content{&sdk.TextContent{Text: reply.Text}}}
	if reply.PNG != nil {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: "image/png", Data: reply.PNG})
	}
	if reply.Receipt == nil {
		return result, nil
	}
	result.Meta = sdk.Meta{ReceiptKey: reply.Receipt}
	if reply.IsError && strings.HasSuffix(reply.Text, record.FailureAdvice) {
		// Clients keep _meta from the model, and the reply was written before its event had a number.
		result.Content = append(result.Content, &sdk.TextContent{Text: fmt.Sprintf("Its seq is %d.", reply.Receipt.Seq)})
	}
	return result, nil
}

// call runs a tool. Whatever is wrong with the call, it is logged and answered as a failed one.
func (s *Server) call(
	ctx context.Context, request *recorder.Request, name string, arguments []byte, key any,
) recorder.Reply {
	request.Tool, request.Arguments = args.Clip(name), string(arguments)
	t := s.tools[name]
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

func clientName(call *sdk.CallToolRequest) string {
	if info := call.ClientInfo(); info != nil && info.Name != "" {
		return args.Clip(info.Name)
	}
	if call.Extra != nil {
		header := call.Extra.Header
		name := cmp.Or(afterRandomPart(header.Get(sessionHeader)), header.Get("User-Agent"))
		return args.Clip(strings.ToValidUTF8(name, "\uFFFD"))
	}
	return ""
}
