// Package transport has what the two ways of reaching the server share. They are its packages stdio and streamable,
// which carry messages to and from the MCP SDK, and know nothing of the tools.
package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
)

// StatelessSince is the first protocol version with no handshake and no resumption. From there on a result states its type.
const StatelessSince = "2026-07-28"

// ShutdownPatience is how long the replies to cancelled calls may take to be written.
const ShutdownPatience = 5 * time.Second

// Endpoint is the server that a transport carries messages for.
type Endpoint struct {
	SDK *sdk.Server
	// CallTool is what the SDK does with a call that it has accepted.
	CallTool func(context.Context, *sdk.CallToolRequest) (sdk.Result, error)
	// Interrupt cancels the calls under way, and any later ones.
	Interrupt func()
	// UploadDir holds a large request until there is memory for it.
	UploadDir       string
	MaxRequestBytes int64
}

// NewUpload returns a place to receive one request.
func (e *Endpoint) NewUpload() *budget.Upload {
	return &budget.Upload{Dir: e.UploadDir, MostBytes: e.MaxRequestBytes}
}

// UploadProblem words the error of an upload for its sender.
func (e *Endpoint) UploadProblem(err error) string {
	if errors.Is(err, budget.ErrTooLarge) {
		return fmt.Sprintf("the request is larger than the limit of %d MB (%s); give a large model as file_path",
			e.MaxRequestBytes>>20, budget.RequestSizeSetting)
	}
	return err.Error()
}

// CheckEnvelope bounds what a message holds besides a tool's arguments, such as its _meta. The SDK decodes
// all of that before we see it, into twenty times the size of its text. Bad JSON is left for the SDK to report.
func CheckEnvelope(message []byte) error {
	const mostTokens = 10_000
	if len(message) <= mostTokens {
		return nil
	}
	paramsDepth := 2
	if jsontext.Value(message).Kind() == '[' {
		paramsDepth++ // a list of messages
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	for range mostTokens {
		token, err := tokens.ReadToken()
		if err == nil && token.Kind() == '"' && tokens.StackDepth() == paramsDepth && token.String() == "arguments" {
			if inside, read := tokens.StackIndex(paramsDepth); inside == '{' && read%2 == 1 {
				err = tokens.SkipValue()
			}
		}
		if err != nil {
			return nil
		}
	}
	return fmt.Errorf("apart from a tool's arguments, a message may have at most %d names and values", mostTokens)
}
