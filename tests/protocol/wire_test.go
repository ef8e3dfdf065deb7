package protocol

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

const (
	handshakeVersion = "2025-11-25"
	// From this version on there is no handshake, and each request says who asks.
	statelessVersion = "2026-07-28"
)

var handshakeVersions = []string{"2024-11-05", "2025-03-26", "2025-06-18", handshakeVersion}

// message is a JSON-RPC message from the server.
type message struct {
	line    string
	JSONRPC string
	ID      any
	Method  string
	Params  struct {
		Level string
		Data  struct {
			Code    int
			Message string
		}
	}
	Error *struct {
		Code    int
		Message string
	}
	Result struct {
		ProtocolVersion   string
		SupportedVersions []string
		Instructions      string
		IsError           bool
		Content           []struct{ Text string }
		Meta              struct {
			Receipt harness.Receipt `json:"mujoco-mcp/event"`
		} `json:"_meta"`
	}
}

func (m message) text() string {
	if len(m.Result.Content) == 0 {
		return ""
	}
	return m.Result.Content[0].Text
}

func request(id any, method string, params args) string {
	fields := args{"jsonrpc": "2.0", "method": method, "params": params}
	if id != nil {
		fields["id"] = id
	}
	line, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	return string(line)
}

func toolCall(id any, tool string, arguments args) string {
	return request(id, "tools/call", args{"name": "mujoco_" + tool, "arguments": arguments})
}

// rawCall is toolCall for arguments that need not be JSON.
func rawCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"mujoco_%s","arguments":%s}}`, id, tool, arguments)
}

func initialize(version string) string {
	return request("hello", "initialize", args{"protocolVersion": version, "capabilities": args{}, "clientInfo": args{"name": "raw", "version": "1"}})
}

func statelessMeta(version string) args {
	const prefix = "io.modelcontextprotocol/"
	return args{prefix + "protocolVersion": version, prefix + "clientCapabilities": args{}, prefix + "clientInfo": args{"name": "stateless", "version": "1"}}
}

// wire is a stdio server, spoken to in plain lines.
type wire struct {
	*harness.Process
	t     *testing.T
	lines *bufio.Reader
}

func spawn(t *testing.T, home *harness.Home, flags ...string) *wire {
	p := home.Spawn(flags...)
	return &wire{p, t, bufio.NewReader(p.Stdout)}
}

// dial is spawn and the handshake.
func dial(t *testing.T, home *harness.Home, flags ...string) *wire {
	w := spawn(t, home, flags...)
	require.Nil(t, w.ask(initialize(handshakeVersion)).Error)
	w.send(request(nil, "notifications/initialized", args{}))
	return w
}

func (w *wire) send(line string) {
	w.t.Helper()
	_, err := io.WriteString(w.Stdin, line+"\n")
	require.NoError(w.t, err)
}

func (w *wire) receive() (m message) {
	w.t.Helper()
	require.NoError(w.t, w.Stdout.SetReadDeadline(time.Now().Add(harness.Patience)))
	line, err := w.lines.ReadBytes('\n')
	require.NoError(w.t, err, w.Stderr())
	require.NoError(w.t, json.Unmarshal(line, &m), "stdout has %q", line)
	require.Equal(w.t, "2.0", m.JSONRPC)
	m.line = string(line)
	return m
}

func (w *wire) ask(line string) message {
	w.t.Helper()
	w.send(line)
	return w.receive()
}

// call makes a call that must succeed.
func (w *wire) call(tool string, arguments args) message {
	w.t.Helper()
	m := w.ask(toolCall(tool, tool, arguments))
	require.Equal(w.t, tool, m.ID)
	require.False(w.t, m.Error != nil || m.Result.IsError, "%+v %s", m.Error, m.text())
	return m
}

// requireEnd requires a clean exit with nothing more on stdout.
func (w *wire) requireEnd() {
	w.t.Helper()
	require.Zero(w.t, w.Wait(), w.Stderr())
	rest, err := io.ReadAll(w.lines)
	require.NoError(w.t, err)
	require.Empty(w.t, string(rest))
}
