// Package mcp joins the tools to a transport through the MCP SDK: it turns a request into a recorded call,
// and the call's reply, receipt and progress into MCP's messages.
package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/stdio"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/streamable"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// The keys of _meta that are ours.
const (
	ReceiptKey     = "mujoco-mcp/event"
	IdempotencyKey = "mujoco-mcp/idempotency-key"
)

// server answers the SDK's tool calls.
type server struct{ tools *tools.Set }

// NewEndpoint offers a set of tools to whichever transport is given the endpoint.
func NewEndpoint(set *tools.Set) *transport.Endpoint {
	s := &server{set}
	protocol := sdk.NewServer(&sdk.Implementation{Name: "mujoco-mcp", Version: record.Version}, &sdk.ServerOptions{
		Instructions: tools.Instructions + "\nThe store, for the mujoco-mcp command, is " + set.StoreDir,
		//nolint:staticcheck // clients of the older protocol versions set a log level
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}, Logging: &sdk.LoggingCapabilities{}},
	})
	protocol.AddResourceTemplate(tools.ExportsTemplate, s.readExport)
	protocol.AddReceivingMiddleware(s.offerTools)
	return &transport.Endpoint{
		SDK: protocol, CallTool: s.callTool, Interrupt: set.Recorder.Interrupt,
		UploadDir: set.StoreDir, MaxRequestBytes: set.MaxRequestBytes,
	}
}

// offerTools stands in for the SDK's own list of tools. That would refuse an unknown tool unlogged,
// and takes milliseconds of each start to inspect the schemas.
func (s *server) offerTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, isCall := request.(*sdk.CallToolRequest); isCall {
			return s.callTool(ctx, call)
		}
		result, err := next(ctx, method, request)
		if list, isList := result.(*sdk.ListToolsResult); isList && err == nil {
			list.Tools = s.tools.Declarations()
			slices.SortFunc(list.Tools, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
		}
		return result, err
	}
}

// callTool answers an unknown tool with the protocol error that MCP asks for. Its data has the receipt.
func (s *server) callTool(ctx context.Context, call *sdk.CallToolRequest) (sdk.Result, error) {
	growStack(0)
	reply := s.record(ctx, call)
	if s.tools.Has(call.Params.Name) {
		return resultOf(call, reply), nil
	}
	refusal := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: reply.Text}
	if reply.Receipt != nil {
		refusal.Data, _ = json.Marshal(sdk.Meta{ReceiptKey: reply.Receipt}) // it has only numbers and hashes
	}
	return nil, refusal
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
func (s *server) record(ctx context.Context, call *sdk.CallToolRequest) recorder.Reply {
	request := &recorder.Request{Client: clientName(call), Queued: stdio.Queued(ctx, call.ID)}
	if token := call.Params.GetProgressToken(); token != nil {
		var finish func()
		request.Progress, finish = sendProgress(ctx, call.Session, token)
		defer finish()
	}
	return s.tools.Call(ctx, request, call.Params.Name, call.Params.Arguments, call.Params.Meta[IdempotencyKey])
}

func (s *server) readExport(ctx context.Context, read *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	files, err := s.tools.ReadExport(ctx, clientName(read), read.Params.URI)
	if err != nil {
		return nil, err
	}
	return &sdk.ReadResourceResult{Cacheable: sdk.Cacheable{CacheScope: "private"}, Contents: files}, nil
}

func clientName[P sdk.Params](call *sdk.ServerRequest[P]) string {
	if info := call.ClientInfo(); info != nil && info.Name != "" {
		return args.Clip(info.Name)
	}
	if call.Extra != nil {
		return args.Clip(streamable.ClientName(call.Extra.Header))
	}
	return ""
}
