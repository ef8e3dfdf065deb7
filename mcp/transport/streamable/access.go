package streamable

import (
	"context"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Options say who may call.
type Options struct {
	// Token, if set, must come as a bearer token.
	Token string
	// Host is the name that the server listens under. The Host header may give it, a loopback name or the dialled address.
	Host string
	// AllowedHosts are the names of reverse proxies, which the Host header may give too.
	AllowedHosts []string
}

// IsLoopback reports whether host names only this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (o Options) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !o.admitsHost(r):
			http.Error(w, "this Host is not allowed; start the server with --allowed-host to admit a proxy's",
				http.StatusForbidden)
		case !o.admitsToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the server's MUJOCO_MCP_TOKEN as a bearer token", http.StatusUnauthorized)
		case !o.admitsUser(r):
			http.Error(w, "without a token, only the user who runs this server may call it. To admit others, "+
				"start it with MUJOCO_MCP_TOKEN set, and send that as a bearer token", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// admitsHost stops DNS rebinding, in which a web page reaches this server under its own name.
func (o Options) admitsHost(r *http.Request) bool {
	host := hostname(r.Host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return IsLoopback(host) || local != nil && host == hostname(local.String()) ||
		strings.EqualFold(hostname(o.Host), host) && host != "" ||
		slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool { return strings.EqualFold(hostname(allowed), host) })
}

// callerKey finds, in a request's context, the function that says whether its connection is the owner's.
type callerKey struct{}

// noteCaller prepares a new connection for admitsUser, which looks it up only once.
func noteCaller(ctx context.Context, connection net.Conn) context.Context {
	return context.WithValue(ctx, callerKey{}, sync.OnceValue(func() bool { return isOwnersConnection(connection) }))
}

// admitsUser keeps out the machine's other users where nothing else does. A proxy runs as a user of its own.
func (o Options) admitsUser(r *http.Request) bool {
	return o.Token != "" || len(o.AllowedHosts) > 0 || r.Context().Value(callerKey{}).(func() bool)()
}

func hostname(hostAndPort string) string { return (&url.URL{Host: hostAndPort}).Hostname() }

func (o Options) admitsToken(r *http.Request) bool {
	if o.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(o.Token)) == 1
}
