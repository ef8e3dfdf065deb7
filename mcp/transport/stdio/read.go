package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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

const callMethod, handshakeMethod = "tools/call", "initialize"

// inputLine is a line of input, or if it was refused, only its two ends.
type inputLine struct {
	text    []byte
	refusal error
	// release gives back the memory of a line that was not refused.
	release func()
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, more := <-c.forSDK:
		if !more {
			return nil, c.inputErr
		}
		return message, nil
	case <-c.open.Done():
		return nil, io.EOF
	}
}

// readInput deals with each line, until the input or the connection ends, or another goroutine has taken over.
func (c *connection) readInput() {
	for c.open.Err() == nil {
		line, err := c.readLine()
		switch {
		case line.refusal != nil:
			c.reject(line.text, jsonrpc.CodeInvalidRequest, c.server.UploadProblem(line.refusal))
		case len(line.text) > 0:
			if call := c.asPlainCall(line.text); call == nil {
				c.passToSDK(line)
			} else if stillReader := c.answerDirectly(call, line); !stillReader {
				return
			}
			continue
		default:
			line.release()
		}
		if err != nil {
			close(c.inputEnded)
			c.awaitReplies(0) // the SDK would cancel its calls
			c.inputErr = err
			close(c.forSDK)
			return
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

// passToSDK gives the SDK the line's message, or answers the line with an error.
func (c *connection) passToSDK(line inputLine) {
	message, problem := decodeLine(line.text)
	if problem != nil {
		c.reject(line.text, problem.Code, problem.Message)
		line.release()
		return
	}
	request, isRequest := message.(*jsonrpc.Request)
	// A subscription lasts until the connection ends, so nothing waits for its reply.
	if !isRequest || !request.IsCall() || request.Method == "subscriptions/listen" {
		c.await(c.isReadyForMore)
		c.mu.Unlock()
		line.release()
		if isRequest && request.Method == "notifications/cancelled" {
			c.noteCancellation(request.Params)
		}
	} else if admitted, _ := c.admit(request.ID, flight{method: request.Method, release: line.release}); !admitted {
		return
	}
	select {
	case c.forSDK <- message:
	case <-c.open.Done():
	}
}

func (c *connection) isReadyForMore() bool {
	return !c.unqueued.IsValid() && len(c.inFlight)+c.unwritten < maxInFlight
}

// admit begins a request's flight, or refuses the request. alone says that no other awaits its reply.
func (c *connection) admit(id jsonrpc.ID, request flight) (admitted, alone bool) {
	c.await(c.isReadyForMore)
	if _, inUse := c.inFlight[id]; inUse || c.open.Err() != nil {
		c.mu.Unlock()
		if inUse {
			c.reject(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the request id %v is in use", id.Raw()))
		}
		request.release()
		return false, false
	}
	defer c.mu.Unlock()
	c.inFlight[id] = request
	if request.method == callMethod || request.method == handshakeMethod {
		c.unqueued = id
	}
	return true, len(c.inFlight) == 1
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
