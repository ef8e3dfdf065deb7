package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// maxInFlight bounds the requests that a client can have waiting. Beyond it, input is not read.
const maxInFlight = 1024

// ServeStdio answers one client until its input ends and every reply is written, or until ctx ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	connection := &stdioConnection{in: bufio.NewReaderSize(in, 64<<10), out: out, maxBytes: s.MaxRequestBytes, inFlight: map[jsonrpc.ID]flight{}}
	connection.changed.L = &connection.mu
	session, err := s.sdk.Connect(context.WithValue(context.WithoutCancel(ctx), stdioKey{}, connection), connection, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		s.Recorder.Interrupt()
		connection.awaitReplies(shutdownPatience)
		return nil
	}
}

type stdioKey struct{}

// stdioConnection is the SDK's transport interface over lines of JSON. Unlike the SDK's own, it
// survives a bad line, writes the replies in flight at the end of input, and keeps calls in order.
type stdioConnection struct {
	in       *bufio.Reader
	maxBytes int64

	writing sync.Mutex
	out     io.Writer

	mu        sync.Mutex
	changed   sync.Cond
	inFlight  map[jsonrpc.ID]flight
	unwritten int
	// unqueued is the last tool call, until it has its place in its session's order. The SDK runs
	// calls concurrently, so the next message is held back till then.
	unqueued jsonrpc.ID
	closed   bool
}

type flight struct {
	// droppable is set for the protocol versions that want no reply to a cancelled request.
	droppable, dropped bool
}

func (c *stdioConnection) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *stdioConnection) SessionID() string { return "" }

func (c *stdioConnection) Close() error {
	c.update(func() { c.closed = true })
	return nil
}

func (c *stdioConnection) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.changed.Broadcast()
}

// await returns with mu held.
func (c *stdioConnection) await(ready func() bool) {
	for c.mu.Lock(); !ready() && !c.closed; {
		c.changed.Wait()
	}
}

func (c *stdioConnection) awaitReplies(patience time.Duration) {
	if patience > 0 {
		defer time.AfterFunc(patience, func() { _ = c.Close() }).Stop()
	}
	c.await(func() bool { return len(c.inFlight)+c.unwritten == 0 })
	c.mu.Unlock()
}

func (c *stdioConnection) queued(id jsonrpc.ID) {
	c.update(func() {
		if c.unqueued == id {
			c.unqueued = jsonrpc.ID{}
		}
	})
}

func (c *stdioConnection) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, whole, err := c.readLine()
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			if message := c.accept(line, whole); message != nil {
				return message, nil
			}
		} else if err != nil {
			c.awaitReplies(0)
			return nil, err
		}
	}
}

// readLine returns a new slice. Of a line that passes the limit, it keeps only the two ends.
func (c *stdioConnection) readLine() (line []byte, whole bool, err error) {
	const endBytes = 256
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		if line = append(line, part...); (!whole || int64(len(line)) > c.maxBytes+2) && len(line) > 2*endBytes {
			line, whole = append(line[:endBytes:endBytes], line[len(line)-endBytes:]...), false
		}
	}
	return line, whole, err
}

// accept returns the line's message, or answers the line with an error and returns nil.
func (c *stdioConnection) accept(line []byte, whole bool) jsonrpc.Message {
	if !whole {
		c.reject(line, jsonrpc.CodeInvalidRequest, tooLarge(c.maxBytes))
		return nil
	}
	// The SDK would run a line's first value and drop the rest.
	if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		c.reject(line, jsonrpc.CodeParseError, "each line must be one JSON value, in strict JSON (no NaN or Infinity)")
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		c.reject(line, jsonrpc.CodeInvalidRequest, "each line must be one JSON-RPC message: "+args.ClipTo(err.Error(), 200))
		return nil
	}
	c.await(func() bool { return !c.unqueued.IsValid() && len(c.inFlight)+c.unwritten < maxInFlight })
	defer c.mu.Unlock()
	// A subscription lasts until the connection ends, so nothing waits for its reply.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		if _, inUse := c.inFlight[request.ID]; inUse {
			c.reject(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the request id %v is in use", request.ID.Raw()))
			return nil
		}
		c.inFlight[request.ID] = flight{droppable: bytes.Contains(request.Params, []byte(sdk.MetaKeyProtocolVersion))}
		if request.Method == "tools/call" {
			c.unqueued = request.ID
		}
	}
	return message
}

func tooLarge(maxBytes int64) string {
	return fmt.Sprintf("the request is larger than the limit of %d MB (%s); give a large model as file_path", maxBytes>>20, RequestSizeSetting)
}

// outerID finds the id of a message that cannot be parsed, if it stands at either end, where clients put it.
var outerID = regexp.MustCompile(`^\{[^{\[]*"id"\s*:\s*(-?\d{1,18}|"[\w.:-]*")\s*,|"id"\s*:\s*(-?\d{1,18}|"[\w.:-]*")[^{}\]]*\}$`)

func (c *stdioConnection) reject(line []byte, code int64, problem string) {
	id := "null"
	if found := outerID.FindSubmatch(line); found != nil && jsontext.Value(slices.Concat(found[1], found[2])).IsValid() {
		id = string(found[1]) + string(found[2])
	}
	t := reply.New(0).Raw("{").Key("jsonrpc").Quote("2.0").Key("id").Raw(id).Key("error").Raw("{").Key("code").Int(code).Key("message").Quote(problem)
	_ = c.writeLine(t.End('}').End('}').Bytes()) // if output is broken, the next reply ends the connection
}

func (c *stdioConnection) writeLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line, '\n'))
	return err
}

// DropResponse is how the SDK says that the client cancelled a request.
func (c *stdioConnection) DropResponse(id jsonrpc.ID) {
	c.update(func() {
		if c.inFlight[id].droppable {
			c.inFlight[id] = flight{dropped: true}
		}
	})
}

func (c *stdioConnection) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		// The id is freed first, since the client may use it again as soon as it has the reply.
		c.queued(response.ID) // the SDK may refuse a call before any handler sees it
		c.mu.Lock()
		dropped := c.inFlight[response.ID].dropped
		delete(c.inFlight, response.ID)
		c.unwritten++
		c.mu.Unlock()
		defer c.update(func() { c.unwritten-- })
		if dropped {
			return nil
		}
		if response.Error == nil {
			return c.writeResult(response)
		}
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(line)
}

// writeResult has the SDK encode only the envelope, since it would scan the encoded result once more.
func (c *stdioConnection) writeResult(response *jsonrpc.Response) error {
	envelope, err := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: response.ID})
	if err != nil {
		return err
	}
	const member = `,"result":`
	line := make([]byte, 0, len(envelope)+len(member)+len(response.Result)+1)
	line = append(append(append(line, envelope[:len(envelope)-1]...), member...), response.Result...)
	return c.writeLine(append(line, '}'))
}
