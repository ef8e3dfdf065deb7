package mcp

import (
	"net/http"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
)

// keepAlivePeriod is well within the time for which clients and proxies bear silence: 300 s for Node, 60 s for nginx.
const keepAlivePeriod = 4 * time.Second

// plainResponseKey finds the *httpResponse in the context of a call that is answered in plain JSON.
type plainResponseKey struct{}

// httpResponse is the response to one request, which counts against the memory budget until the client has taken it.
type httpResponse struct {
	http.ResponseWriter
	controller *http.ResponseController
	account    *budget.Account

	mu    sync.Mutex
	ended bool
}

func newHTTPResponse(w http.ResponseWriter) *httpResponse {
	r := &httpResponse{ResponseWriter: w, controller: http.NewResponseController(w)}
	r.account = budget.Open(func() { _ = r.controller.SetWriteDeadline(time.Now()) }) // it fails only once closed
	return r
}

// end must be called before the request's handler returns.
func (r *httpResponse) end() {
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	r.account.Close()
}

// Unwrap lets the SDK flush.
func (r *httpResponse) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *httpResponse) Write(data []byte) (int, error) {
	r.account.Owe(len(data))
	defer r.account.Owe(-len(data))
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.account.Write(r.ResponseWriter, data)
}

// keepAlive sends the headers of a slow plain reply, and then a space now and again, which JSON allows before a value.
// The SDK does the like for an event stream. Nothing is sent once stop has returned.
func (r *httpResponse) keepAlive() (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var timer *time.Timer
	stopped := false
	timer = time.AfterFunc(keepAlivePeriod, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if stopped || r.ended {
			return
		}
		if _, err := r.ResponseWriter.Write([]byte(" ")); err == nil && r.controller.Flush() == nil {
			timer.Reset(keepAlivePeriod)
		}
	})
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
