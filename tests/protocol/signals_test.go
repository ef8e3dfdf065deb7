package protocol

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// tests/interactive checks that no child process outlives the server.

func TestASignalCancelsCallsAndLeavesACheckpoint(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		home := harness.NewHome(t)
		w := dial(t, home, "--sample", "pendulum")
		w.call("load_model", args{"session_id": "busy", "xml_string": slowModel()})
		w.send(toolCall("long", "step", args{"session_id": "busy", "nsteps": 100_000}))
		last := w.call("step", args{"session_id": "main", "nsteps": 10}).Result.Meta.Receipt
		require.NoError(t, w.Cmd.Process.Signal(signal))
		require.Contains(t, w.receive().text(), "shutting down")
		w.requireEnd()
		requireCheckpointed(t, home, last)
	}
}

func TestASignalEndsAnHTTPServerWithAnIdleClient(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP("--sample", "pendulum")
	last := server.Call("step", args{"session_id": "main", "nsteps": 10}).Receipt
	status, _ := post(t, server.URL(), strings.NewReader(request(1, "ping", args{})), nil)
	require.Equal(t, http.StatusOK, status)
	server.Stop()
	requireCheckpointed(t, home, last)
}

// requireCheckpointed looks at log.db alone, which after a clean exit is the whole record.
func requireCheckpointed(t *testing.T, home *harness.Home, last harness.Receipt) {
	t.Helper()
	log, err := eventlog.OpenLog(copyDatabase(t, home))
	require.NoError(t, err)
	defer log.Close()
	e, err := eventlog.First(log.Events(eventlog.EventQuery{Run: last.Run, Range: eventlog.Range{NewestFirst: true}}))
	require.NoError(t, err)
	require.Equal(t, last.StateHash, e.State.String())
	require.NotEmpty(t, e.Checkpoints)
}

func copyDatabase(t *testing.T, home *harness.Home) string {
	data, err := os.ReadFile(filepath.Join(home.Store, "log.db"))
	require.NoError(t, err)
	return home.Write("copy/log.db", string(data))
}
