package streamable

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file lets a client see that its call was cut off, as by a kill of the server.
//
// The official Python client (1.28) raises an error only if the connection breaks before the reply's headers.
// After them it logs the break and waits for ever. So a plain reply holds its headers back from that client.
// A reply with progress cannot, but the Python and TypeScript clients come back for a stream that has an event id.

// takesInterimResponses reports whether "102 Processing" may keep a request alive. It is sent only where it is
// needed, since nginx and Python's http.client take it for the final response.
func (o Options) takesInterimResponses(r *http.Request) bool {
	has := func(header string) bool { return r.Header.Get(header) != "" }
	proxied := len(o.AllowedHosts) > 0 || !r.ProtoAtLeast(1, 1) ||
		slices.ContainsFunc([]string{"Via", "Forwarded", "X-Forwarded-For", "X-Real-Ip"}, has)
	return !proxied && strings.HasPrefix(r.UserAgent(), "python-httpx")
}

// reconnectMillis is how long a client waits before each try. Both clients try twice, which a restart must fit into.
const reconnectMillis = 5000

// resumptionFields go before a stream's first event. The id has the call's, so that any server can answer for it.
func resumptionFields(callID any) []byte {
	id, _ := json.Marshal(callID, jsontext.AllowInvalidUTF8(true)) // it is a number or a string
	return fmt.Appendf(nil, "id: %s.%s\nretry: %d\n", rand.Text(), url.QueryEscape(string(id)), reconnectMillis)
}

// cutOffCall returns the id, as JSON, of the call whose stream a request asks to resume, or nil.
func cutOffCall(r *http.Request) jsontext.Value {
	id := jsontext.Value(afterRandomPart(r.Header.Get("Last-Event-ID")))
	if r.Method != http.MethodGet || !id.IsValid() {
		return nil
	}
	return id
}

// afterRandomPart returns the text that a session id or an event id carries.
func afterRandomPart(id string) string {
	_, escaped, _ := strings.Cut(id, ".")
	text, _ := url.QueryUnescape(escaped) // an id that is not ours carries nothing
	return text
}

const cutOffProblem = "the connection broke before the reply, so the call may or may not have run. " +
	"Repeat it with the same idempotency key, or read the state"

// answerCutOff ends a resumed stream with a failed result. After a JSON-RPC error, the TypeScript client would come again.
func answerCutOff(w http.ResponseWriter, callID jsontext.Value) {
	reply, _ := json.Marshal(map[string]any{ // callID is valid
		"jsonrpc": "2.0", "id": callID,
		"result": map[string]any{"isError": true, "content": []map[string]string{{"type": "text", "text": cutOffProblem}}},
	})
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "event: message\ndata: %s\n\n", reply) // a client that has gone needs no answer
}
