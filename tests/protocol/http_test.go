package protocol

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

type headers = map[string]string

func spawnHTTP(home *harness.Home, flags ...string) *harness.Process {
	return home.Spawn(append([]string{"--transport", "streamable-http", "--port", "0"}, flags...)...)
}

// beginPost returns as soon as the response has its headers.
func beginPost(t *testing.T, endpoint string, body io.Reader, extra headers) *http.Response {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, body)
	require.NoError(t, err)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	r.Host = extra["Host"]
	response, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	return response
}

func post(t *testing.T, endpoint string, body io.Reader, extra headers) (status int, text string) {
	t.Helper()
	response := beginPost(t, endpoint, body, extra)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(reply)
}

func postMessage(t *testing.T, endpoint, body string, extra headers) (m message) {
	t.Helper()
	status, text := post(t, endpoint, strings.NewReader(body), extra)
	require.Equal(t, http.StatusOK, status, text)
	require.NoError(t, json.Unmarshal([]byte(text), &m), text)
	return m
}

func TestEachProtocolVersionOverHTTP(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	endpoint := spawnHTTP(home).URL()
	for _, version := range handshakeVersions {
		require.Equal(t, version, postMessage(t, endpoint, initialize(version), nil).Result.ProtocolVersion)
		listed := postMessage(t, endpoint, toolCall(1, "list_sessions", nil), headers{"MCP-Protocol-Version": version, "User-Agent": "agent/1"})
		require.NotZero(t, listed.Result.Meta.Receipt.Seq)
	}
	postMessage(t, endpoint, request(1, "tools/call", args{"name": "mujoco_list_sessions", "_meta": statelessMeta(statelessVersion)}),
		headers{"MCP-Protocol-Version": statelessVersion, "Mcp-Method": "tools/call", "Mcp-Name": "mujoco_list_sessions"})
	events := home.Events()
	require.Equal(t, "agent/1", events[len(events)-2].Client)
	require.Equal(t, "stateless", events[len(events)-1].Client)

	status, _ := post(t, endpoint, strings.NewReader(toolCall(1, "list_sessions", nil)), headers{"MCP-Protocol-Version": "1999-01-01"})
	require.Equal(t, http.StatusBadRequest, status)
	for _, body := range []string{"", "hello", "[]", rawCall(1, "step", `{"ctrl":[NaN]}`), rawCall(1, "step", strings.Repeat("[", 1_000_000))} {
		status, text := post(t, endpoint, strings.NewReader(body), nil)
		require.Equal(t, http.StatusBadRequest, status, "%.80s: %.200s", body, text)
	}
	require.Len(t, home.Events(), len(events))
}

func TestOnlyWelcomeRequestsReachATool(t *testing.T) {
	t.Parallel()
	const token = "a-secret-for-the-test"
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_TOKEN="+token)
	server := spawnHTTP(home, "--allowed-host", "proxy.example")
	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	admitted := 0
	for _, c := range []struct {
		headers headers
		status  int
	}{
		{headers{}, http.StatusOK},
		{headers{"Authorization": "bearer " + token}, http.StatusOK},
		{headers{"Origin": "http://" + address.Host}, http.StatusOK},
		{headers{"Host": "localhost:" + address.Port()}, http.StatusOK},
		{headers{"Host": "PROXY.example:443"}, http.StatusOK},
		{headers{"Host": "proxy.example", "Origin": "https://proxy.example"}, http.StatusOK},
		{headers{"Authorization": ""}, http.StatusUnauthorized},
		{headers{"Authorization": "Bearer "}, http.StatusUnauthorized},
		{headers{"Authorization": "Bearer " + token + "x"}, http.StatusUnauthorized},
		{headers{"Authorization": "Basic " + token}, http.StatusUnauthorized},
		{headers{"Origin": "http://foreign.example"}, http.StatusForbidden},
		{headers{"Origin": "null"}, http.StatusForbidden},
		{headers{"Sec-Fetch-Site": "cross-site"}, http.StatusForbidden},
		{headers{"Host": "foreign.example"}, http.StatusForbidden},
		{headers{"Host": "localhost.foreign.example"}, http.StatusForbidden},
		{headers{"Host": "foreign.example", "Origin": "http://foreign.example"}, http.StatusForbidden},
	} {
		if _, given := c.headers["Authorization"]; !given {
			c.headers["Authorization"] = "Bearer " + token
		}
		status, text := post(t, server.URL(), strings.NewReader(toolCall(1, "list_sessions", nil)), c.headers)
		require.Equal(t, c.status, status, "%v: %s", c.headers, text)
		if status == http.StatusOK {
			admitted++
		}
	}
	require.Len(t, home.Events(), 1+admitted)
	require.NotContains(t, server.Stderr()+home.MustRun("log", home.Store, "--json"), token)
}

func TestAHostThatIsNotLoopbackNeedsAToken(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	for _, host := range []string{"0.0.0.0", "::", ""} {
		server := spawnHTTP(home, "--host", host)
		require.Equal(t, 2, server.Wait())
		require.Contains(t, server.Stderr(), "MUJOCO_MCP_TOKEN")
		require.NoDirExists(t, home.Store)
	}
}

func TestAnAbandonedHTTPCallChangesNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	before := server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	// On a busy machine the client may give up before the server has seen the call.
	for patience := 200 * time.Millisecond; !slices.ContainsFunc(home.Events(), func(e harness.Event) bool { return e.IsError }); patience *= 2 {
		require.Less(t, patience, harness.Patience)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := server.Try(ctx, "step", args{"session_id": "a", "nsteps": 100_000}, nil)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, before.StateHash, server.Call("get_state", args{"session_id": "a"}).StateHash)
	}
}
