// Package streamable carries MCP over Streamable HTTP.
package streamable

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport"
)

// sendPatience is how long a client may take over its headers, or pause in its body.
const sendPatience = 30 * time.Second

// Serve serves stateless Streamable HTTP at /mcp until ctx ends. With no protocol session
// to lose, a connected client keeps working across a restart.
func Serve(ctx context.Context, s *transport.Endpoint, listener net.Listener, options Options) error {
	routes := http.NewServeMux()
	endpoint := options.guard(http.NewCrossOriginProtection().Handler(newHandler(s, options)))
	routes.Handle("/mcp", endpoint)
	routes.Handle("/mcp/{$}", endpoint)
	server := &http.Server{
		Handler: routes, ConnContext: noteCaller, ReadHeaderTimeout: sendPatience, IdleTimeout: 10 * time.Minute,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	s.Interrupt()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), transport.ShutdownPatience)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}

// newHandler answers with plain JSON, which clients read faster, unless the request asks for progress.
func newHandler(s *transport.Endpoint, options Options) http.Handler {
	handler := func(plainJSON bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.SDK }, &sdk.StreamableHTTPOptions{
			Stateless: true, JSONResponse: plainJSON, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, MaxRequestBodyBytes: -1, // both are done here
		})
	}
	plain, streaming := handler(true), handler(false)
	calls := &httpCalls{running: map[callName][]*runningCall{}, early: map[callName]bool{}}
	s.SDK.AddReceivingMiddleware(calls.track)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := cutOffCall(r); id != nil {
			answerCutOff(w, id)
			return
		}
		response := newHTTPResponse(w)
		defer response.end()
		body, release, refusal := readBody(s, r, response)
		if refusal != nil {
			http.Error(w, refusal.problem, refusal.status)
			return
		}
		defer release()
		calls.notice(w, r, body)
		next := plain
		response.isStream = bytes.Contains(body, []byte(`"progressToken"`))
		response.takesInterim = options.takesInterimResponses(r)
		if response.isStream {
			next = streaming
		}
		ctx := budget.WithAccount(r.Context(), response.account)
		r = r.WithContext(context.WithValue(ctx, responseKey{}, response))
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(response, r)
	})
}

type httpRefusal struct {
	status  int
	problem string
}

// readBody returns a request's body once there is memory for it. The caller calls release after the reply.
func readBody(s *transport.Endpoint, r *http.Request, response *httpResponse) (body []byte, release func(), refusal *httpRefusal) {
	if r.ContentLength > s.MaxRequestBytes {
		return nil, nil, &httpRefusal{http.StatusRequestEntityTooLarge, s.UploadProblem(budget.ErrTooLarge)}
	}
	upload := s.NewUpload()
	defer upload.Close()
	chunk := make([]byte, 1+min(uint64(r.ContentLength), 32<<10)) // an unknown length is -1
	_, readErr := io.CopyBuffer(upload, impatientReader{r.Body, response.controller}, chunk)
	if readErr != nil && upload.Err() == nil {
		return nil, nil, &httpRefusal{http.StatusBadRequest, readErr.Error()}
	}
	body, release, err := response.account.Receive(r.Context(), upload)
	if errors.Is(err, budget.ErrTooLarge) {
		return nil, nil, &httpRefusal{http.StatusRequestEntityTooLarge, s.UploadProblem(err)}
	}
	if err != nil {
		return nil, nil, &httpRefusal{http.StatusServiceUnavailable, err.Error()}
	}
	if err := transport.CheckEnvelope(body); err != nil {
		release()
		return nil, nil, &httpRefusal{http.StatusBadRequest, err.Error()}
	}
	return body, release, nil
}

// impatientReader fails if a client pauses in its body for sendPatience.
type impatientReader struct {
	body       io.Reader
	controller *http.ResponseController
}

func (r impatientReader) Read(into []byte) (int, error) {
	if err := r.controller.SetReadDeadline(time.Now().Add(sendPatience)); err != nil {
		return 0, err
	}
	n, err := r.body.Read(into)
	if errors.Is(err, io.EOF) {
		_ = r.controller.SetReadDeadline(time.Time{}) // it would cancel a long call, and it worked just now
	}
	return n, err
}
