package streamable

import (
	"bytes"
	"net/http"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
)

// keepAlivePeriod is well within the time for which clients and proxies bear silence: 300 s for Node, 60 s for nginx.
const keepAlivePeriod = 4 * time.Second

// responseKey finds the *httpResponse in the context of a call.
type responseKey struct{}

// httpResponse is the response to one request, which counts against the memory budget until the client has taken it.
type httpResponse struct {
	http.ResponseWriter
	controller *http.ResponseController
	account    *budget.Account
	// isStream says that the reply is an event stream, and takesInterim that a plain one may follow interim responses.
	isStream, takesInterim bool

	mu    sync.Mutex
	ended bool
	// resumption goes before the stream's first notification.
	resumption []byte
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
	if r.resumption != nil && bytes.Contains(data, []byte(`"method":"notifications/progress"`)) {
		if _, err := r.account.Write(r.ResponseWriter, r.resumption); err != nil {
			return 0, err
		}
		r.resumption = nil
	}
	return r.account.Write(r.ResponseWriter, data)
}

// offerResumption has a client come back if the stream of a call breaks.
func (r *httpResponse) offerResumption(callID any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resumption = resumptionFields(callID)
}

// keepAlive breaks the silence of a slow plain reply now and again. Nothing is sent once stop has returned.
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
		if r.showLife() == nil {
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

// showLife sends an interim response, or else the headers and a space, which JSON allows before a value.
func (r *httpResponse) showLife() error {
	if r.takesInterim {
		r.WriteHeader(http.StatusProcessing)
		return nil
	}
	if _, err := r.ResponseWriter.Write([]byte(" ")); err != nil {
		return err
	}
	return r.controller.Flush()
}
