package protocol

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const sessionHeader = "Mcp-Session-Id"

var longStep = toolCall(1, "step", args{"session_id": "a", "nsteps": 100_000})

func TestTheTypeScriptClientsTimeoutCancelsItsCall(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	cmd := exec.CommandContext(t.Context(), "node", "testdata/impatient.cjs")
	cmd.Env = append(slices.Clip(home.Env), "NODE_PATH="+nodeModules(t))
	server := home.StartHTTP()
	for _, id := range []string{"a", "b"} {
		server.Call("load_model", args{"session_id": id, "xml_string": slowModel()})
	}
	cmd.Args = append(cmd.Args, server.URL())
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.JSONEq(t, `[{"code":-32001,"time":0},{"code":-32001,"time":0}]`, string(output))
	require.Zero(t, home.Replays())
}

// shakeHands returns the headers that a client of that version sends from then on.
func shakeHands(t *testing.T, endpoint, version string) headers {
	response := beginPost(t, endpoint, strings.NewReader(initialize(version)), nil)
	require.NoError(t, response.Body.Close())
	require.NotEmpty(t, response.Header.Get(sessionHeader))
	return headers{"MCP-Protocol-Version": version, sessionHeader: response.Header.Get(sessionHeader)}
}

func cancelOverHTTP(t *testing.T, endpoint string, client headers) {
	status, text := post(t, endpoint, strings.NewReader(request(nil, "notifications/cancelled", args{"requestId": 1})), client)
	require.Equal(t, http.StatusAccepted, status, text)
}

func TestEachVersionCancelsOverHTTP(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	for _, version := range handshakeVersions {
		// The cancellation overtakes the call.
		client := shakeHands(t, server.URL(), version)
		cancelOverHTTP(t, server.URL(), client)
		require.Contains(t, postMessage(t, server.URL(), longStep, client).text(), "cancelled and changed nothing")
	}
	require.Zero(t, home.Replays())
}

func TestALongCallOverHTTPIsKeptAliveAndOnlyItsClientCancelsIt(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	running, stranger := shakeHands(t, server.URL(), "2025-06-18"), shakeHands(t, server.URL(), "2025-06-18")
	cancelOverHTTP(t, server.URL(), stranger)
	cancelOverHTTP(t, server.URL(), nil)

	response := beginPost(t, server.URL(), strings.NewReader(longStep), running)
	defer response.Body.Close()
	require.Equal(t, "application/json", response.Header.Get("Content-Type"))
	body := bufio.NewReader(response.Body)
	require.Equal(t, " ", string(testkit.Must(body.Peek(1))), "the headers come while the call runs")

	cancelOverHTTP(t, server.URL(), running)
	var reply message
	require.NoError(t, json.Unmarshal(testkit.Must(io.ReadAll(body)), &reply))
	require.Contains(t, reply.text(), "cancelled and changed nothing")
	require.Zero(t, home.Replays())
}
