// Package stdio carries MCP as lines of JSON over a pair of streams.
package stdio

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// errStoppedReading ends the connection of a client that others were waiting for.
var errStoppedReading = errors.New("the client stopped reading its replies while other clients waited for memory, " +
	"so it was cut off")

// Serve answers one client until its input ends and every reply is written, until nobody
// is left to read out, or until ctx ends.
// If it returns an error, a write may still be blocked, so the caller closes out.
func Serve(ctx context.Context, s *transport.Endpoint, in io.Reader, out io.Writer) error {
	c := &connection{
		server: s, in: bufio.NewReaderSize(in, 64<<10), out: out, inFlight: map[jsonrpc.ID]flight{},
	}
	c.inputEnded, c.forSDK, c.failed = make(chan struct{}), make(chan jsonrpc.Message), make(chan error, 1)
	c.writing = semaphore.NewWeighted(1)
	c.changed.L = &c.mu
	c.open, c.end = context.WithCancel(context.Background())
	c.account = budget.Open(func() { c.fail(errStoppedReading) })
	c.calls = budget.WithAccount(context.WithValue(context.WithoutCancel(ctx), connectionKey{}, c), c.account)
	c.relief = newRelief(c.readInput)
	defer c.Close()

	var err error
	if c.session, err = s.SDK.Connect(c.calls, c, nil); err != nil {
		return err
	}
	go c.readInput()
	ended := make(chan error, 1)
	go func() { ended <- c.session.Wait() }()
	select {
	case err := <-ended:
		return err
	case err := <-c.failed:
		s.Interrupt()
		return err
	case <-c.watchReader():
	case <-ctx.Done():
	}
	s.Interrupt()
	c.awaitReplies(transport.ShutdownPatience)
	return nil
}

type connectionKey struct{}

// Queued returns what a tool call must run once it has its place in its session's order, since the next
// message is not read until then. It is nil for a call that came by another transport.
func Queued(ctx context.Context, id jsonrpc.ID) func() {
	if c, isStdio := ctx.Value(connectionKey{}).(*connection); isStdio {
		return func() { c.queued(id) }
	}
	return nil
}

// connection is the SDK's transport interface over lines of JSON. Unlike the SDK's own, it
// survives a bad line, writes the replies in flight at the end of input, and keeps calls in order.
type connection struct {
	server  *transport.Endpoint
	session *sdk.ServerSession
	account *budget.Account
	// calls is the parent of each request's context.
	calls context.Context
	// failed has the first reason to drop the client.
	failed chan error
	// open lasts until Close.
	open context.Context
	end  context.CancelFunc

	// in belongs to the one goroutine that is in readInput and has not been relieved.
	in     *bufio.Reader
	relief *relief
	// forSDK has the messages that are not answered directly. Once it is closed, inputErr says why.
	forSDK   chan jsonrpc.Message
	inputErr error
	// inputEnded is closed once the last line has been read.
	inputEnded chan struct{}

	// writing is a lock that Close makes the waiting give up, so that their replies are freed.
	writing *semaphore.Weighted
	out     io.Writer

	mu        sync.Mutex
	changed   sync.Cond
	inFlight  map[jsonrpc.ID]flight
	unwritten int
	// unqueued is the last tool call, until it has its place in its session's order. The SDK runs
	// calls concurrently, so the next message is held back till then. So is one that follows a handshake.
	unqueued jsonrpc.ID
	// negotiated is the protocol version, if there has been a handshake.
	negotiated string
}

type flight struct {
	method string
	// release gives back the request's memory.
	release func()
	// cancel is nil if the SDK runs the request.
	cancel context.CancelFunc
	// A cancelled request gets no reply.
	cancelled bool
}

func (c *connection) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.update(c.end)
	c.account.Close()
	return nil
}

func (c *connection) fail(cause error) {
	select {
	case c.failed <- cause:
	default:
	}
}

func (c *connection) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.changed.Broadcast()
}

// await returns with mu held.
func (c *connection) await(ready func() bool) {
	for c.mu.Lock(); !ready() && c.open.Err() == nil; {
		c.changed.Wait()
	}
}

func (c *connection) awaitReplies(patience time.Duration) {
	if patience > 0 {
		defer time.AfterFunc(patience, func() { _ = c.Close() }).Stop()
	}
	c.await(func() bool { return len(c.inFlight)+c.unwritten == 0 })
	c.mu.Unlock()
}

func (c *connection) queued(id jsonrpc.ID) {
	c.update(func() {
		if c.unqueued == id {
			c.unqueued = jsonrpc.ID{}
		}
	})
}

func (c *connection) writeLine(line []byte) error {
	c.account.Owe(len(line))
	defer c.account.Owe(-len(line))
	if c.writing.Acquire(c.open, 1) != nil {
		return io.ErrClosedPipe
	}
	defer c.writing.Release(1)
	_, err := c.account.Write(c.out, append(line, '\n'))
	return err
}

// DropResponse is how the SDK says that the client cancelled a request.
func (c *connection) DropResponse(id jsonrpc.ID) {
	c.update(func() {
		if request, known := c.inFlight[id]; known {
			request.cancelled = true
			c.inFlight[id] = request
			if request.cancel != nil {
				request.cancel()
			}
		}
	})
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		request := c.land(response)
		defer c.update(func() { c.unwritten-- })
		if request.cancelled {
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

// land ends a request's flight, before its reply is written: the client may use the id again as soon as it has that.
func (c *connection) land(response *jsonrpc.Response) (request flight) {
	c.update(func() {
		request = c.inFlight[response.ID]
		delete(c.inFlight, response.ID)
		c.unwritten++
		var agreed struct {
			ProtocolVersion string `json:"protocolVersion"`
		}
		if request.method == handshakeMethod && json.Unmarshal(response.Result, &agreed) == nil {
			c.negotiated = agreed.ProtocolVersion
		}
	})
	c.queued(response.ID) // the SDK may refuse a call before any handler sees it
	if request.release != nil {
		request.release()
	}
	return request
}

// writeResult does without the SDK's encoder, which would scan the encoded result once more.
func (c *connection) writeResult(response *jsonrpc.Response) error {
	id, err := json.Marshal(response.ID.Raw(), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	const start, member, end = `{"jsonrpc":"2.0","id":`, `,"result":`, "}"
	line := make([]byte, 0, len(start+member+end+"\n")+len(id)+len(response.Result))
	line = append(append(append(append(line, start...), id...), member...), response.Result...)
	return c.writeLine(append(line, end...))
}
