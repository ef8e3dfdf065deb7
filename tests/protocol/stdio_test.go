package protocol

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const parseError, invalidRequest, methodNotFound = -32700, -32600, -32601

func TestEachProtocolVersionOverStdio(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	for _, version := range append(handshakeVersions, "1999-01-01") {
		w := spawn(t, home)
		hello := w.ask(initialize(version)).Result
		if version == "1999-01-01" {
			require.Contains(t, handshakeVersions, hello.ProtocolVersion)
		} else {
			require.Equal(t, version, hello.ProtocolVersion)
		}
		require.Contains(t, hello.Instructions, "mujoco_load_model")
		require.NotZero(t, w.call("list_sessions", nil).Result.Meta.Receipt.Seq)
		w.Stop()
	}
	w := spawn(t, home)
	require.Contains(t, w.ask(request(1, "server/discover", args{"_meta": statelessMeta(statelessVersion)})).Result.SupportedVersions, statelessVersion)
	listed := w.ask(request(2, "tools/call", args{"name": "mujoco_list_sessions", "_meta": statelessMeta(statelessVersion)}))
	require.Equal(t, "stateless", home.Events()[listed.Result.Meta.Receipt.Seq-1].Client)
	require.NotNil(t, w.ask(request(3, "tools/call", args{"name": "mujoco_list_sessions", "_meta": statelessMeta("2999-01-01")})).Error)
}

func TestBadLinesAreAnsweredAndTheConnectionGoesOn(t *testing.T) {
	t.Parallel()
	w := dial(t, harness.NewHome(t), "--sample", "pendulum")
	before := w.call("get_state", args{"session_id": "main"}).Result.Meta.Receipt
	nested := func(depth int) string {
		return `{"session_id":"main","ctrl":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
	}
	for _, bad := range []struct {
		line string
		id   any
		code int
	}{
		{"hello", nil, parseError},
		{"\x00\xff\xfe", nil, parseError},
		{`{"jsonrpc":"2.0","id":7,"method":"pi`, 7.0, parseError},
		{request(7, "ping", nil) + "}", nil, parseError},
		{request(7, "ping", nil) + toolCall(8, "step", args{"session_id": "main"}), nil, parseError},
		{rawCall(7, "step", `{"session_id":"main","ctrl":[NaN]}`), 7.0, parseError},
		{rawCall(7, "step", `{"session_id":"main","ctrl":[-Infinity]}`), 7.0, parseError},
		{rawCall(7, "step", nested(1_000_000)), 7.0, parseError},
		{"[]", nil, invalidRequest},
		{"[" + toolCall(7, "step", args{"session_id": "main"}) + "]", nil, invalidRequest},
		{"42", nil, invalidRequest},
		{"null", nil, invalidRequest},
		{`{"id":7,"method":"ping"}`, 7.0, invalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, nil, invalidRequest},
		{request("x", "no/such", args{}), "x", methodNotFound},
	} {
		label := bad.line[:min(len(bad.line), 120)]
		m := w.ask(bad.line)
		require.NotNil(t, m.Error, label)
		require.Equal(t, bad.code, m.Error.Code, label)
		if bad.id != nil {
			require.Equal(t, bad.id, m.ID, label)
		}
	}
	for _, params := range []string{`null`, `[]`, `{"name":7}`} {
		require.NotNil(t, w.ask(`{"jsonrpc":"2.0","id":8,"method":"tools/call","params":`+params+`}`).Error, params)
	}
	for _, arguments := range []string{nested(500), `{"session_id":"main","ctrl":[1e999]}`, `{"session_id":"main","ctrl":["NaN"]}`, `[1]`, `{"session_id":"\ud800"}`} {
		m := w.ask(rawCall(9, "step", arguments))
		require.True(t, m.Result.IsError, "%.80s: %+v", arguments, m.Error)
		require.NotZero(t, m.Result.Meta.Receipt.Seq)
	}
	for _, padding := range []string{"%s ", "%s\r", "\t %s", "\n\n%s", "\uFEFF%s"} {
		m := w.ask(fmt.Sprintf(padding, toolCall(10, "get_state", args{"session_id": "main"})))
		require.Equal(t, before.StateHash, m.Result.Meta.Receipt.StateHash, "%q", padding)
	}
}

func TestRepliesInFlightAreWrittenAtEndOfInput(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home)
	w.send(toolCall(0, "load_model", args{"sample": "cartpole", "session_id": "a"}))
	const calls = 20
	for id := 1; id < calls; id++ {
		w.send(toolCall(id, "step", args{"session_id": "a", "nsteps": 500}))
	}
	_, err := io.WriteString(w.Stdin, toolCall(calls, "step", args{"session_id": "a", "nsteps": 500})) // with no newline
	require.NoError(t, err)
	require.NoError(t, w.Stdin.Close())
	for range calls + 1 {
		m := w.receive()
		require.False(t, m.Result.IsError, m.text())
	}
	w.requireEnd()
	require.EqualValues(t, calls*500, home.Replays())
}

func TestAClientThatStopsReadingEndsTheServerCleanly(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home, "--sample", "pendulum")
	w.call("step", args{"session_id": "main"})
	require.NoError(t, w.Stdout.Close())
	w.send(toolCall(1, "step", args{"session_id": "main"})) // it runs or is cancelled
	require.NoError(t, w.Stdin.Close())
	require.Zero(t, w.Wait(), w.Stderr())
	events := home.Events()
	require.Equal(t, "checkpoint", events[len(events)-1].Tool)
}

// Left alone, MuJoCo prints its warnings and writes them to a file in the working directory.
func TestEngineWarningsStayOffStdout(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home, "--sample", "pendulum")
	require.True(t, w.ask(toolCall(1, "load_model", args{"xml_string": "<mujoco><nonsense/></mujoco>"})).Result.IsError)
	w.call("load_model", args{"session_id": "a", "xml_string": `<mujoco><option timestep="1"/><worldbody><body>
		<joint type="slide" stiffness="1e6" springref="1"/><geom size=".1"/></body></worldbody></mujoco>`})
	require.True(t, w.ask(toolCall(2, "step", args{"session_id": "a", "nsteps": 1000})).Result.IsError)
	require.NoError(t, w.Stdin.Close())
	w.requireEnd()
	_, err := os.Stat(home.Path("MUJOCO_LOG.TXT"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestPipelinedCallsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	w := dial(t, harness.NewHome(t), "--sync", "interval")
	w.call("load_model", args{"session_id": "busy", "xml_string": slowModel()})
	w.send(toolCall("long", "step", args{"session_id": "busy", "nsteps": 100_000}))

	const sessions = 3
	calls := harness.Scale(3000, 60_000)
	var input strings.Builder
	for id := range calls {
		session := fmt.Sprint("s", id%sessions)
		if id < sessions {
			fmt.Fprintln(&input, toolCall(id, "load_model", args{"session_id": session, "sample": "pendulum"}))
		} else {
			fmt.Fprintln(&input, toolCall(id, "step", args{"session_id": session, "include": []string{}}))
		}
	}
	go func() { _, _ = io.WriteString(w.Stdin, input.String()) }() // a failure shows as missing replies
	for range calls {
		m := w.receive()
		require.IsType(t, 0.0, m.ID, "the other sessions waited for the long call")
		if nth := int(m.ID.(float64)) / sessions; nth > 0 {
			require.Contains(t, m.text(), fmt.Sprintf(`"time":%v`, float64(2*nth)/1000))
		}
	}
}

// A call with _meta goes through the SDK, and one without it is answered directly.
func TestACancelledCallChangesNothing(t *testing.T) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { cancelTwoCalls(t, toolCall) })
	t.Run("with _meta", func(t *testing.T) {
		cancelTwoCalls(t, func(id any, tool string, arguments args) string {
			return request(id, "tools/call", args{"name": "mujoco_" + tool, "arguments": arguments, "_meta": args{"a": 1}})
		})
	})
}

func cancelTwoCalls(t *testing.T, toolCall func(id any, tool string, arguments args) string) {
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home)
	w.call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	w.call("load_model", args{"session_id": "other", "sample": "pendulum"})
	before := w.call("step", args{"session_id": "a"}).Result.Meta.Receipt
	w.send(toolCall("running", "step", args{"session_id": "a", "nsteps": 100_000}))
	time.Sleep(50 * time.Millisecond) // so that it is read alone, and its reader runs it
	w.send(toolCall(7, "reset", args{"session_id": "a"}))
	require.Contains(t, w.ask(request("running", "ping", args{})).Error.Message, "in use")
	w.call("step", args{"session_id": "other", "nsteps": 1000})
	w.send(request(nil, "notifications/cancelled", args{"requestId": 7}))
	w.call("step", args{"session_id": "other", "nsteps": 1000})
	w.send(request(nil, "notifications/cancelled", args{"requestId": "running"}))
	w.send(toolCall("after", "get_state", args{"session_id": "a"}))
	after := w.receive()
	require.Equal(t, "after", after.ID)
	require.Equal(t, before.StateHash, after.Result.Meta.Receipt.StateHash)
	require.NoError(t, w.Stdin.Close())
	w.requireEnd() // with no reply to the cancelled calls
	require.EqualValues(t, 2001, home.Replays())
}

// No version allows a null id, and the older ones allow no error without an id.
func TestALineWithNoIDIsRefusedWithinTheVersionsSchema(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	for _, version := range handshakeVersions {
		w := spawn(t, home)
		require.NotContains(t, w.ask("before any handshake").line, `"id"`)
		w.send(initialize(version) + "\nhello")
		first, second := w.receive(), w.receive()
		if first.ID == nil {
			second = first
		}
		require.NotContains(t, second.line, `"id"`)
		if version == handshakeVersion {
			require.Equal(t, parseError, second.Error.Code)
		} else {
			require.Nil(t, second.Error)
			require.Equal(t, []any{"notifications/message", "error", parseError}, []any{second.Method, second.Params.Level, second.Params.Data.Code})
		}
		require.Equal(t, 7.0, w.ask(rawCall(7, "step", "NaN")).ID)
		w.Stop()
	}
}

func TestACallsIDComesBackExactly(t *testing.T) {
	t.Parallel()
	w := dial(t, harness.NewHome(t))
	for _, id := range []string{`0`, `-3`, `9007199254740991`, `9007199254740993`, `""`, `"a\"b"`} {
		m := w.ask(`{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"mujoco_list_sessions"}}`)
		require.Contains(t, m.line, `"id":`+id+`,"result":`)
	}
}
