package mcp

import (
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// textResult has the JSON of an sdk.CallToolResult that holds one text. That type's nested
// marshalers scan the text three more times, which adds a fifth to the server's time for a small model's step.
type textResult struct {
	sdk.ResultBase
	Content    [1]textContent `json:"content"`
	IsError    bool           `json:"isError,omitempty"`
	ResultType string         `json:"resultType,omitempty"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// lighten returns one of our tools' results in the form that is cheapest to send.
func lighten(call *sdk.CallToolRequest, result sdk.Result) sdk.Result {
	full, ok := result.(*sdk.CallToolResult)
	if !ok || full == nil || len(full.Content) != 1 {
		return result
	}
	light := &textResult{ResultBase: sdk.ResultBase{Meta: full.Meta}, IsError: full.IsError}
	light.Content[0] = textContent{"text", full.Content[0].(*sdk.TextContent).Text}
	if call.ProtocolVersion() >= transport.StatelessSince {
		light.ResultType = "complete"
	}
	return light
}
