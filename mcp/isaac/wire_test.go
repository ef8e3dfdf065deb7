package isaac

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
)

// The other tests prove little unless the stand-in has Isaac's faults.
func TestStandInPunishesANaiveClient(t *testing.T) {
	t.Parallel()
	old := isaactest.Start(t, isaactest.Options{Dialect: isaactest.VSCode, ChunkBytes: 64})
	current := isaactest.Start(t, isaactest.Options{Dialect: isaactest.PythonServer})
	for _, c := range []struct {
		fault     string
		standIn   *isaactest.StandIn
		code      string
		halfClose bool
		want      string
	}{
		{"lost reply", old, "lost = 'it ran'", true, ""},
		{"per-chunk execution", old, "print(lost)" + strings.Repeat("\n", 64) + "print('rest')", false, `{"status": "ok", "output": "it ran"}`},
		{"dropped value", old, "1", false, `{"status": "ok", "output": ""}`},
		{"quitting sys.exit", old, "import sys; sys.exit()", false, ""},
		{"silence until end of input", current, "1", false, ""},
		{"bare NaN", current, "float('nan')", true, `{"status": "ok", "result": NaN, "output": ""}`},
	} {
		conn, err := net.Dial("tcp", c.standIn.Address)
		require.NoError(t, err)
		_, err = io.WriteString(conn, c.code)
		require.NoError(t, err)
		if c.halfClose {
			require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		}
		wait := DefaultTimeout
		if c.want == "" {
			wait = shortTimeout
		}
		require.NoError(t, conn.SetDeadline(time.Now().Add(wait)))
		got, _ := io.ReadAll(conn) // silence and a reset both count as no reply
		require.NoError(t, conn.Close())
		if string(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.fault, got, c.want)
		}
	}
}

func TestEndlessReplyIsRefused(t *testing.T) {
	endless := `{"status":"ok","output":"` + strings.Repeat("x", maxReplyBytes) + `"}`
	if _, err := parseReply(strings.NewReader(endless)); !errors.Is(err, errForeignReply) {
		t.Errorf("got %v", err)
	}
}

// FuzzReply checks that whatever a peer answers becomes a named error or a
// result that is bounded and redacted.
func FuzzReply(f *testing.F) {
	f.Add(`{"status":"ok","output":"NONCE{\"stdout\":{\"head\":\"a\",\"gap\":9,\"tail\":\"` + testToken + `\"}}"}`)
	f.Add(`{"status":"ok","output":"xNONCE{\"raised\":true,\"traceback\":{\"head\":\"\\ud800\",\"gap\":-1}}y"}junk`)
	f.Add(`{"status":"ok","output":"NONCE{\"refusal\":\"no\"}"}`)
	f.Add(`{"status":"error","output":"","ename":"SyntaxError","evalue":"x","traceback":["y"]}`)
	f.Add(`{"status":"ok","output":"","result":NaN}`)
	f.Add("HTTP/1.1 400 Bad Request\r\n")
	f.Add("")
	bridge := newBridge(f, Settings{Address: "host:1", Token: testToken})
	f.Fuzz(func(t *testing.T, stream string) {
		answer, err := parseReply(strings.NewReader(stream))
		if err != nil {
			if errors.Is(err, errNoReply) != (stream == "") || errors.Is(err, errForeignReply) != (stream != "") {
				t.Errorf("got %v", err)
			}
			return
		}
		execution, err := parseReport(answer, "NONCE")
		if err != nil {
			if !errors.Is(err, errNoReport) && !errors.As(err, new(undeliveredError)) {
				t.Errorf("got %v", err)
			}
			return
		}
		if text := bridge.finished(execution, LogMark{}).Text; len(text) > MaxTextBytes || strings.Contains(text, testToken) {
			t.Errorf("the text is too long or has the token: %q", text)
		}
	})
}
