package streamable

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// Before protocol 2026-07-28, a client cancels a call by naming its id in a request of its own. Ids
// repeat between clients, so the handshake hands out a session id, which clients send with each request.
// It tells clients apart and carries the client's name. Any value is accepted, and so it outlives a restart.
const sessionHeader = "Mcp-Session-Id"

// ClientName names a client by the headers of its request, for protocol versions whose calls do not name it.
func ClientName(header http.Header) string {
	name := cmp.Or(afterRandomPart(header.Get(sessionHeader)), header.Get("User-Agent"))
	return strings.ToValidUTF8(name, "\uFFFD")
}

// A cancellation can overtake its call, since each comes on a connection of its own.
const (
	earlyPatience = time.Minute
	mostEarly     = 1024
)

// callName identifies a call. client is empty for a client that sends no session id.
type callName struct{ client, id string }

func nameCall(header http.Header, id any) callName {
	name := callName{client: args.Clip(header.Get(sessionHeader))}
	switch id := id.(type) {
	case int64:
		name.id = strconv.FormatInt(id, 10)
	case string:
		name.id = strconv.Quote(id)
	}
	return name
}

type runningCall struct{ cancel context.CancelFunc }

// httpCalls lets one HTTP request cancel the call of another.
type httpCalls struct {
	mu      sync.Mutex
	running map[callName][]*runningCall
	early   map[callName]bool
}

// track is the middleware that makes a tool call cancellable, and keeps its client waiting.
func (h *httpCalls) track(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, isCall := request.(*sdk.CallToolRequest)
		if !isCall || call.Extra == nil {
			return next(ctx, method, request)
		}
		if response := ctx.Value(responseKey{}).(*httpResponse); !response.isStream {
			defer response.keepAlive()()
		} else if call.ProtocolVersion() < transport.StatelessSince { // which has no resumption
			response.offerResumption(call.ID.Raw())
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer h.begin(nameCall(call.Extra.Header, call.ID.Raw()), &runningCall{cancel})()
		return next(ctx, method, request)
	}
}

func (h *httpCalls) begin(name callName, call *runningCall) (end func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.early[name] {
		delete(h.early, name)
		call.cancel()
	}
	h.running[name] = append(h.running[name], call)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.running[name] = slices.DeleteFunc(h.running[name], func(other *runningCall) bool { return other == call })
		if len(h.running[name]) == 0 {
			delete(h.running, name)
		}
	}
}

// cancel does nothing if several calls have the name, since it could stop another client's.
func (h *httpCalls) cancel(name callName) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch calls := h.running[name]; {
	case len(calls) == 1:
		calls[0].cancel()
	case len(calls) == 0 && name.client != "" && len(h.early) < mostEarly:
		h.early[name] = true
		time.AfterFunc(earlyPatience, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			delete(h.early, name)
		})
	}
}

// notice acts on the handshakes and cancellations in a request, which a stateless SDK has no use for.
func (h *httpCalls) notice(w http.ResponseWriter, r *http.Request, body []byte) {
	const mostBytes = 64 << 10 // neither is ever large
	if len(body) > mostBytes {
		return
	}
	if !bytes.Contains(body, []byte(`"initialize"`)) && !bytes.Contains(body, []byte(`cancelled"`)) {
		return
	}
	if jsontext.Value(body).Kind() != '[' {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var messages []struct {
		Method string `json:"method"`
		Params struct {
			RequestID  jsontext.Value `json:"requestId"`
			ClientInfo struct {
				Name string `json:"name"`
			} `json:"clientInfo"`
		} `json:"params"`
	}
	_ = json.Unmarshal(body, &messages) // the SDK reports a bad message
	for _, message := range messages {
		switch message.Method {
		case "initialize":
			w.Header().Set(sessionHeader, rand.Text()+"."+url.QueryEscape(args.Clip(message.Params.ClientInfo.Name)))
		case "notifications/cancelled":
			var number int64
			var text string
			if json.Unmarshal(message.Params.RequestID, &number) == nil {
				h.cancel(nameCall(r.Header, number))
			} else if json.Unmarshal(message.Params.RequestID, &text) == nil {
				h.cancel(nameCall(r.Header, text))
			}
		}
	}
}
