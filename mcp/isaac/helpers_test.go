package isaac

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac/isaactest"
)

const testToken = "Zq7_kT0k3n-ForTestsOnly9xWv"

// onBothDialects runs test in parallel against a fresh stand-in of each dialect.
func onBothDialects(t *testing.T, test func(*testing.T, *isaactest.StandIn, *Bridge)) {
	t.Parallel()
	for _, dialect := range isaactest.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			standIn := isaactest.Start(t, isaactest.Options{Dialect: dialect, Token: testToken})
			test(t, standIn, newBridge(t, Settings{Address: standIn.Address, Token: testToken}))
		})
	}
}

func newBridge(t testing.TB, settings Settings) *Bridge {
	t.Helper()
	if settings.Address == "" {
		t.Fatal("a test must not use the default address")
	}
	bridge, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return bridge
}

// listen returns the address of a server that is not Isaac.
func listen(t testing.TB, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func answering(text string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 64<<10))
		_, _ = io.WriteString(conn, text)
	}
}

// bridgeToLog returns a bridge with no Isaac behind it, and its log's path.
func bridgeToLog(t testing.TB, content string) (*Bridge, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kit_20260301_100000.log")
	appendFile(t, path, content)
	return newBridge(t, Settings{Address: listen(t, answering("")), Token: testToken, LogPath: path}), path
}

func appendFile(t testing.TB, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	_, err = file.WriteString(text)
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

// markRun does to the log's mark what an execution would.
func markRun(t testing.TB, bridge *Bridge) {
	t.Helper()
	mark, err := bridge.markLog()
	require.NoError(t, err)
	bridge.Resume(mark)
}

func logLine(level, message string) string {
	return "2026-03-01T10:00:01Z [1,812ms] [" + level + "] [test] " + message + "\n"
}

func acceptIntent(Intent) error { return nil }

func execute(t *testing.T, bridge *Bridge, code string) Result {
	return bridge.Execute(t.Context(), code, DefaultTimeout, acceptIntent)
}

// expect checks what holds for every result, its outcome, and parts of its text.
func expect(t testing.TB, result Result, outcome Outcome, parts ...string) {
	t.Helper()
	succeeds := slices.Contains([]Outcome{Reachable, Ran, LogRead}, outcome)
	if result.Outcome != outcome || result.IsError == succeeds {
		t.Fatalf("outcome %s, isError %t; want %s:\n%s", result.Outcome, result.IsError, outcome, result.Text)
	}
	if len(result.Text) > MaxTextBytes || !utf8.ValidString(result.Text) {
		t.Errorf("the text has %d bytes or is not UTF-8", len(result.Text))
	}
	expectAbsent(t, result, testToken[:6], testToken[len(testToken)-6:])
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			t.Errorf("the text lacks %q:\n%s", part, result.Text)
		}
	}
}

func expectAbsent(t testing.TB, result Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(result.Text, part) {
			t.Errorf("the text has %q:\n%s", part, result.Text)
		}
	}
}
