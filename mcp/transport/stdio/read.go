package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// maxInFlight bounds the requests that a client can have waiting. Beyond it, input is not read.
const maxInFlight = 1024

// inputLine is a line of input, or if it was refused, only its two ends.
type inputLine struct {
	text    []byte
	refusal error
	// release gives back the memory of a line that was not refused.
	release func()
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := c.readLine()
		switch {
		case line.refusal != nil:
			c.reject(line.text, jsonrpc.CodeInvalidRequest, c.server.UploadProblem(line.refusal))
		case len(line.text) > 0:
			if message := c.accept(line); message != nil {
				return message, nil
			}
			continue
		default:
			line.release()
		}
		if err != nil {
			close(c.inputEnded) // the SDK reads no more after an error
			c.awaitReplies(0)
			return nil, err
		}
	}
}

func (c *connection) readLine() (line inputLine, err error) {
	const endBytes, lineBreakBytes = 256, 2
	upload := c.server.NewUpload()
	defer upload.Close()
	upload.MostBytes += lineBreakBytes
	var ends []byte
	for whole := false; !whole; {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		whole = !errors.Is(err, bufio.ErrBufferFull)
		_, _ = upload.Write(part) // Receive reports a failure, once the line has been read past
		ends = append(ends, part...)
		if len(ends) > 2*endBytes {
			ends = append(ends[:endBytes], ends[len(ends)-endBytes:]...)
		}
	}
	line.text, line.release, line.refusal = c.account.Receive(c.open, upload)
	if line.refusal != nil {
		line.text = ends
	}
	line.text = bytes.TrimSpace(bytes.TrimPrefix(line.text, []byte("\uFEFF")))
	return line, err
}

// accept returns the line's message, or answers the line with an error and returns nil.
func (c *connection) accept(line inputLine) jsonrpc.Message {
	message, problem := decodeLine(line.text)
	if problem != nil {
		c.reject(line.text, problem.Code, problem.Message)
		line.release()
		return nil
	}
	c.await(func() bool { return !c.unqueued.IsValid() && len(c.inFlight)+c.unwritten < maxInFlight })
	request, isRequest := message.(*jsonrpc.Request)
	// A subscription lasts until the connection ends, so nothing waits for its reply.
	if !isRequest || !request.IsCall() || request.Method == "subscriptions/listen" {
		c.mu.Unlock()
		line.release()
		return message
	}
	if _, inUse := c.inFlight[request.ID]; inUse {
		c.mu.Unlock()
		c.reject(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the request id %v is in use", request.ID.Raw()))
		line.release()
		return nil
	}
	defer c.mu.Unlock()
	c.inFlight[request.ID] = flight{release: line.release, handshake: request.Method == "initialize"}
	if request.Method == "tools/call" || request.Method == "initialize" {
		c.unqueued = request.ID
	}
	return message
}

func decodeLine(line []byte) (jsonrpc.Message, *jsonrpc.Error) {
	// The SDK would run a line's first value and drop the rest.
	if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return nil, &jsonrpc.Error{
			Code:    jsonrpc.CodeParseError,
			Message: "each line must be one JSON value, in strict JSON (no NaN or Infinity)",
		}
	}
	if err := transport.CheckEnvelope(line); err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidRequest,
			Message: "each line must be one JSON-RPC message: " + args.ClipTo(err.Error(), 200),
		}
	}
	return message, nil
}

// outerID finds the id of a message that cannot be parsed, if it stands at either end, where clients put it.
var outerID = regexp.MustCompile(`^\{[^{\[]*"id"\s*:\s*(-?\d{1,18}|"[\w.:-]*")\s*,|"id"\s*:\s*(-?\d{1,18}|"[\w.:-]*")[^{}\]]*\}$`)

// idOptionalSince is the first protocol version in which an error may lack an id. None allows a null one.
const idOptionalSince = "2025-11-25"

// reject answers a line with an error. If the line shows no id and the version demands one, the error is a log message.
func (c *connection) reject(line []byte, code int64, problem string) {
	var id []byte
	if found := outerID.FindSubmatch(line); found != nil {
		id = slices.Concat(found[1], found[2])
	}
	c.await(func() bool { return !c.unqueued.IsValid() }) // a handshake may be under way
	needsID := c.negotiated != "" && c.negotiated < idOptionalSince
	c.mu.Unlock()

	cause := reply.New(0).Raw("{").Key("code").Int(code).Key("message").Quote(problem).End('}').String()
	t := reply.New(0).Raw("{").Key("jsonrpc").Quote("2.0")
	switch {
	case jsontext.Value(id).IsValid():
		t.Key("id").Raw(string(id)).Key("error").Raw(cause)
	case needsID:
		t.Key("method").Quote("notifications/message")
		t.Key("params").Raw("{").Key("level").Quote("error").Key("data").Raw(cause).End('}')
	default:
		t.Key("error").Raw(cause)
	}
	_ = c.writeLine(t.End('}').Bytes()) // if output is broken, the next reply ends the connection
}
