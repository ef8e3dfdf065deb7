// Package mcp is the MCP server: its tools, and its stdio and HTTP transports.
// Each tool is declared once, in a tools_*.go file: name, description, arguments and handler.
package mcp

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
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

const instructions = `Real MuJoCo physics. Every call is recorded, so sessions survive a server restart and any past step can be examined.

Work: mujoco_load_model, then mujoco_model_info for names and ranges, then mujoco_step. ctrl persists; give {actuator: value} to change some. Put a whole motion in one call with segments. mujoco_render shows the scene.
Contact: mujoco_step_guarded stops at a force limit and latches. To back out, call mujoco_acknowledge_stop and step away; or reset.
Studies: mujoco_configure_experiment sets friction, offsets and seeded noise; mujoco_run_trials runs the same calls under many configs in one call (give max_seconds, then resume, to stay inside your timeout); mujoco_rerun says which of its trials a change breaks.
The past: a run is a session's history from a load, reset, configure, restore or fork. mujoco_get_history (view "runs") finds it, mujoco_get_trace gives any signal of it though nobody asked to record that, mujoco_fork goes on from any step, mujoco_diff compares two, and mujoco_replay proves it. To hand runs over, run on the server's machine: mujoco-mcp export STORE --run N -o FILE.bundle (or report, with -o FILE.html).
After a restart, just name the session again. A failed call changes nothing. Units are SI, angles radians, quaternions wxyz.`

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
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "mujoco-mcp", Version: replay.Version}, &sdk.ServerOptions{
		Instructions: instructions + "\nSTORE is " + options.StoreDir,
		//nolint:staticcheck // clients of the older protocol versions set a log level
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Logging: &sdk.LoggingCapabilities{}},
	})
	for _, t := range s.declareTools() {
		s.tools[t.Name], s.names = t, append(s.names, t.Name)
		s.sdk.AddTool(&t.Tool, s.handle)
	}
	s.sdk.AddReceivingMiddleware(s.aroundCalls)
	return s
}

func (s *Server) declareTools() []*tool {
	tools := slices.Concat(s.sessionTools(), s.physicsTools(), s.provenanceTools(), trialTools(), historyTools(), traceTools(), s.viewerTools())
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
			return s.handle(ctx, call)
		}
		growStack(0)
		result, err := next(ctx, method, request)
		return lighten(call, result), err
	}
}

// growStack takes a request's new goroutine to its working size at once. Growing by
// doubling, deep in the call, would copy a long stack three times.
//
//go:noinline
func growStack(index int) byte {
	var frame [20 << 10]byte
	return frame[index]
}

func (s *Server) handle(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	request := &recorder.Request{Client: clientName(call)}
	if connection, ok := ctx.Value(stdioKey{}).(*stdioConnection); ok {
		request.Queued = func() { connection.queued(call.ID) }
	}
	if token := call.Params.GetProgressToken(); token != nil {
		var finish func()
		request.Progress, finish = sendProgress(ctx, call.Session, token)
		defer finish()
	}
	reply := s.call(ctx, request, call.Params.Name, call.Params.Arguments, call.Params.Meta[IdempotencyKey])
	result := &sdk.CallToolResult{IsError: reply.IsError, Content: []sdk.Content{&sdk.TextContent{Text: reply.Text}}}
	if reply.PNG != nil {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: "image/png", Data: reply.PNG})
	}
	if reply.Receipt != nil {
		result.Meta = sdk.Meta{ReceiptKey: reply.Receipt}
	}
	return result, nil
}

// call runs a tool. Whatever is wrong with the call, it is logged and answered as a failed one.
func (s *Server) call(ctx context.Context, request *recorder.Request, name string, arguments []byte, key any) recorder.Reply {
	request.Tool, request.Arguments = args.Clip(name), string(arguments)
	t := s.tools[name]
	if s.Isaac != nil && (t == nil || *t.Annotations.OpenWorldHint) {
		request.Redact = s.Isaac.Redact
	}
	if t == nil {
		return s.Recorder.Do(ctx, request, refuse(fmt.Errorf("unknown tool %q%s", request.Tool, args.Suggest(name, s.names))))
	}
	handle := withinBudget(ctx, t, arguments, t.prepare(request, arguments))
	request.Unfinished = t.unfinished
	if key != nil && !t.Annotations.ReadOnlyHint {
		var isText bool
		if request.Key, isText = key.(string); !isText || request.Key == "" || len(request.Key) > maxKeyBytes {
			request.Key, handle = "", refuse(fmt.Errorf("the idempotency key must be a string of 1 to %d bytes", maxKeyBytes))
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
		return args.Clip(call.Extra.Header.Get("User-Agent"))
	}
	return ""
}
