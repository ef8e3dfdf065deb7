package isaac

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
)

func TestCheckFollowsIsaacThroughItsLife(t *testing.T) {
	t.Parallel()
	for _, dialect := range isaactest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			standIn := isaactest.Start(t, isaactest.Options{Dialect: dialect})
			bridge := newBridge(t, Settings{Address: standIn.Address})
			result := bridge.Check(t.Context())
			expect(t, result, Reachable, "Dialect: isaacsim.code_editor."+string(dialect), dialect.Version(), standIn.LogPath)
			if result.Mark.Path != standIn.LogPath || result.Mark.Offset == 0 {
				t.Errorf("mark %+v is not the end of the log", result.Mark)
			}

			require.NoError(t, os.Remove(standIn.LogPath))
			expect(t, bridge.Check(t.Context()), Reachable, standIn.LogPath, "could not be read")

			standIn.Kill()
			expect(t, bridge.Check(t.Context()), ConnectionRefused, "NOT reachable",
				"--enable isaacsim.code_editor.python_server", "--enable isaacsim.code_editor.vscode")

			standIn.Restart()
			expect(t, bridge.Check(t.Context()), Reachable, standIn.LogPath)
		})
	}
}

func TestCheckOfHungIsaacIsSilentWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	standIn := isaactest.Start(t, isaactest.Options{})
	standIn.Hang()
	start := time.Now()
	expect(t, newBridge(t, Settings{Address: standIn.Address}).Check(t.Context()), Silent, "NOT reachable", "hung")
	const busyMachine = 1500 * time.Millisecond // less than a second wait would add
	if elapsed := time.Since(start); checkLimit >= 2*time.Second || elapsed > checkLimit+busyMachine {
		t.Errorf("took %v with a limit of %v", elapsed, checkLimit)
	}
}

func TestTokenRefused(t *testing.T) {
	t.Parallel()
	standIn := isaactest.Start(t, isaactest.Options{Token: "another"})
	for token, cause := range map[string]string{"": "none is set", testToken: "refused the token"} {
		bridge := newBridge(t, Settings{Address: standIn.Address, Token: token})
		expect(t, bridge.Check(t.Context()), TokenRefused, "NOT reachable", cause, "MUJOCO_MCP_ISAAC_TOKEN")
		expect(t, bridge.Execute(t.Context(), "1", time.Second, forbidIntent(t)), TokenRefused, "Not sent", cause)
	}
}

func TestOtherServersAreNotIsaac(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(net.Conn){
		"http":         answering("HTTP/1.1 400 Bad Request\r\n\r\n"),
		"closes":       answering(""),
		"other JSON":   answering(`{"jsonrpc":"2.0"}`),
		"cut JSON":     answering(`{"status":"ok","out`),
		"runs nothing": answering(`{"status":"ok","output":""}`),
		"echo":         func(conn net.Conn) { _, _ = io.Copy(conn, conn) },
	} {
		t.Run(name, func(t *testing.T) {
			bridge := newBridge(t, Settings{Address: listen(t, serve), Token: testToken})
			expect(t, bridge.Check(t.Context()), NotIsaac, "NOT reachable", "not Isaac")
			expect(t, bridge.Execute(t.Context(), "1", time.Second, forbidIntent(t)), NotSent, "not Isaac")
		})
	}
}

func forbidIntent(t *testing.T) func(Intent) error {
	return func(Intent) error {
		t.Error("an intent was recorded for code that cannot be sent")
		return nil
	}
}
