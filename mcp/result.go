package mcp

import (
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// toolResult has the JSON of an sdk.CallToolResult. That type's nested marshalers scan
// a text three more times, which adds a fifth to the server's time for a small model's step.
type toolResult struct {
	sdk.ResultBase
	Content    []any  `json:"content"`
	IsError    bool   `json:"isError,omitzero"`
	ResultType string `json:"resultType,omitzero"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func resultOf(call *sdk.CallToolRequest, reply recorder.Reply) *toolResult {
	const linksSince = "2025-06-18" // an earlier client would refuse the whole result
	version := call.ProtocolVersion()
	result := &toolResult{IsError: reply.IsError, Content: []any{&textContent{"text", reply.Text}}}
	if version >= transport.StatelessSince {
		result.ResultType = "complete"
	}
	if reply.PNG != nil {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: "image/png", Data: reply.PNG})
	}
	if link := tools.LinkIn(call.Params.Name, reply.Text); link != nil && version >= linksSince {
		result.Content = append(result.Content, link)
	}
	if reply.Receipt == nil {
		return result
	}
	result.Meta = sdk.Meta{ReceiptKey: reply.Receipt}
	if reply.Receipt.IsFailure {
		// Clients keep _meta from the model, and the reply was written before its event had a number.
		result.Content = append(result.Content, &textContent{"text", fmt.Sprintf("Its seq is %d.", reply.Receipt.Seq)})
	}
	return result
}
