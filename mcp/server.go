// Package mcp joins the tools to a transport through the MCP SDK: it turns a request into a recorded call,
// and the call's reply, receipt and progress into MCP's messages.
package mcp

import (
	"context"
	"fmt"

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
	for _, tool := range set.Declarations() {
		protocol.AddTool(tool, s.handle)
	}
	protocol.AddResourceTemplate(tools.ExportsTemplate, s.readExport)
	protocol.AddReceivingMiddleware(s.aroundCalls)
	return &transport.Endpoint{
		SDK: protocol, Interrupt: set.Recorder.Interrupt, UploadDir: set.StoreDir, MaxRequestBytes: set.MaxRequestBytes,
	}
}

// aroundCalls is the middleware for tools/call. The SDK would refuse an unknown tool unlogged.
func (s *server) aroundCalls(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, isCall := request.(*sdk.CallToolRequest)
		if !isCall {
			return next(ctx, method, request)
		}
		if !s.tools.Has(call.Params.Name) {
			return nil, s.refuseUnknownTool(ctx, call)
		}
		growStack(0)
		result, err := next(ctx, method, request)
		return lighten(call, result), err
	}
}

// refuseUnknownTool logs the call, and returns the protocol error that MCP asks for. Its data has the receipt.
func (s *server) refuseUnknownTool(ctx context.Context, call *sdk.CallToolRequest) error {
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
func (s *server) record(ctx context.Context, call *sdk.CallToolRequest) recorder.Reply {
	request := &recorder.Request{Client: clientName(call), Queued: stdio.Queued(ctx, call.ID)}
	if token := call.Params.GetProgressToken(); token != nil {
		var finish func()
		request.Progress, finish = sendProgress(ctx, call.Session, token)
		defer finish()
	}
	return s.tools.Call(ctx, request, call.Params.Name, call.Params.Arguments, call.Params.Meta[IdempotencyKey])
}

func (s *server) handle(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	reply := s.record(ctx, call)
	result := &sdk.CallToolResult{IsError: reply.IsError, Content: []sdk.Content{&sdk.TextContent{Text: reply.Text}}}
	if reply.PNG != nil {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: "image/png", Data: reply.PNG})
	}
	if link := tools.LinkIn(call.Params.Name, reply.Text); link != nil && takesLinks(call) {
		result.Content = append(result.Content, link)
	}
	if reply.Receipt == nil {
		return result, nil
	}
	result.Meta = sdk.Meta{ReceiptKey: reply.Receipt}
	if reply.Receipt.IsFailure {
		// Clients keep _meta from the model, and the reply was written before its event had a number.
		result.Content = append(result.Content, &sdk.TextContent{Text: fmt.Sprintf("Its seq is %d.", reply.Receipt.Seq)})
	}
	return result, nil
}

// takesLinks is false for a client of a protocol version that has none, and would refuse the whole result.
func takesLinks(call *sdk.CallToolRequest) bool {
	const linksSince = "2025-06-18"
	return call.ProtocolVersion() >= linksSince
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
