package stdio

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file answers plain tool calls without the SDK, on the goroutine that read them.
// The SDK parses a request five times and hands it on through two more goroutines, which outweighs a small model's step.

// plainCall is a request with an id, a tool's name, its arguments and nothing else.
type plainCall struct {
	Version string `json:"jsonrpc"`
	ID      any    `json:"id"`
	Method  string `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"params"`
}

// asPlainCall returns nil for any other line, and for one so long that the SDK's time does not matter.
func (c *connection) asPlainCall(line []byte) *sdk.CallToolRequest {
	const mostBytes = 8 << 10
	var call plainCall
	if len(line) > mostBytes || json.Unmarshal(line, &call, json.RejectUnknownMembers(true)) != nil {
		return nil
	}
	id := exactID(call.ID)
	if call.Version != "2.0" || call.Method != callMethod || !id.IsValid() || call.Params.Name == "" {
		return nil
	}
	if c.session.InitializeParams() == nil {
		return nil // the SDK refuses a call before the handshake
	}
	params := &sdk.CallToolParamsRaw{Name: call.Params.Name, Arguments: []byte(call.Params.Arguments)}
	return &sdk.CallToolRequest{Session: c.session, ID: id, Params: params}
}

// exactID is invalid for what is no id, and for a number that a float may have rounded.
func exactID(value any) jsonrpc.ID {
	if number, isNumber := value.(float64); isNumber && math.Abs(number) >= 1<<53 {
		return jsonrpc.ID{}
	}
	id, _ := jsonrpc.MakeID(value)
	return id
}

// answerDirectly runs a call. It reports false if that took so long that another goroutine now reads the input.
func (c *connection) answerDirectly(call *sdk.CallToolRequest, line inputLine) (stillReader bool) {
	ctx, cancel := context.WithCancel(c.calls)
	admitted, alone := c.admit(call.ID, flight{method: callMethod, release: line.release, cancel: cancel})
	answer := func() {
		defer cancel()
		response := &jsonrpc.Response{ID: call.ID}
		result, err := c.server.CallTool(ctx, call)
		if response.Error = err; err == nil {
			response.Result, response.Error = json.Marshal(result, jsontext.AllowInvalidUTF8(true))
		}
		if err := c.Write(ctx, response); err != nil {
			c.fail(err)
		}
	}
	switch {
	case !admitted:
		cancel()
	case alone && c.in.Buffered() == 0:
		return c.relief.cover(answer)
	default:
		go answer() // so that sessions run in parallel, and share their syncs
	}
	return true
}

// noteCancellation does for a direct call what the SDK does for its own.
func (c *connection) noteCancellation(params []byte) {
	var cancelled struct {
		ID any `json:"requestId"`
	}
	if json.Unmarshal(params, &cancelled, jsontext.AllowInvalidUTF8(true)) == nil {
		c.DropResponse(exactID(cancelled.ID))
	}
}

// relief lets the reader of the input run a call itself. If the call lasts, a new goroutine takes over the reading.
type relief struct {
	// timer is not set for each call, since setting it wakes a thread.
	timer *time.Timer
	isSet atomic.Bool
	// busy numbers the call that the reader is in, and is 0 while it reads.
	busy, calls atomic.Uint64
}

const reliefPatience = 2 * time.Millisecond

func newRelief(read func()) *relief {
	r := &relief{}
	r.timer = time.AfterFunc(time.Hour, func() {
		r.isSet.Store(false)
		if r.busy.Swap(0) != 0 {
			read()
		}
	})
	r.timer.Stop()
	return r
}

// cover runs work, and reports whether the caller is still the reader.
func (r *relief) cover(work func()) bool {
	call := r.calls.Add(1)
	r.busy.Store(call)
	if !r.isSet.Swap(true) {
		r.timer.Reset(reliefPatience)
	}
	work()
	return r.busy.CompareAndSwap(call, 0)
}
