package mcp

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// shutdownPatience is how long the replies to cancelled calls may take to be written.
const shutdownPatience = 5 * time.Second

// HTTPOptions say who may call.
type HTTPOptions struct {
	// Token, if set, must come as a bearer token.
	Token string
	// AllowedHosts are accepted in the Host header, besides the loopback names and the address that was dialled.
	AllowedHosts []string
}

// IsLoopback reports whether host names only this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// ServeHTTP serves stateless Streamable HTTP at /mcp until ctx ends. With no protocol session
// to lose, a connected client keeps working across a restart.
func (s *Server) ServeHTTP(ctx context.Context, listener net.Listener, options HTTPOptions) error {
	routes := http.NewServeMux()
	endpoint := options.guard(http.NewCrossOriginProtection().Handler(s.streamable()))
	routes.Handle("/mcp", endpoint)
	routes.Handle("/mcp/{$}", endpoint)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 10 * time.Minute}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	s.Recorder.Interrupt()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownPatience)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}

// streamable answers with plain JSON, which clients read faster, unless the request asks for progress.
func (s *Server) streamable() http.Handler {
	handler := func(plainJSON bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, &sdk.StreamableHTTPOptions{
			Stateless: true, JSONResponse: plainJSON, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, MaxRequestBodyBytes: -1, // both are done here
		})
	}
	plain, streaming := handler(true), handler(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		var err error
		if r.ContentLength <= s.MaxRequestBytes {
			body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, s.MaxRequestBytes))
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, overLimit := errors.AsType[*http.MaxBytesError](err)
		switch {
		case overLimit || r.ContentLength > s.MaxRequestBytes:
			http.Error(w, tooLarge(s.MaxRequestBytes), http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case bytes.Contains(body, []byte(`"progressToken"`)):
			streaming.ServeHTTP(w, r)
		default:
			plain.ServeHTTP(w, r)
		}
	})
}

func (o HTTPOptions) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !o.admitsHost(r):
			http.Error(w, "this Host is not allowed; start the server with --allowed-host to admit a proxy's", http.StatusForbidden)
		case !o.admitsToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the server's MUJOCO_MCP_TOKEN as a bearer token", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// admitsHost stops DNS rebinding, in which a web page reaches this server under its own name.
func (o HTTPOptions) admitsHost(r *http.Request) bool {
	host := hostname(r.Host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return IsLoopback(host) || local != nil && host == hostname(local.String()) ||
		slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool { return strings.EqualFold(hostname(allowed), host) })
}

func hostname(hostAndPort string) string { return (&url.URL{Host: hostAndPort}).Hostname() }

func (o HTTPOptions) admitsToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return o.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(o.Token)) == 1
}
