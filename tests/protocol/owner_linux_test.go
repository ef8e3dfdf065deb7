package protocol

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const anotherUser = 65534

// beginRequest connects with a socket that belongs to user, and sends the headers of a body of that length.
func beginRequest(t *testing.T, endpoint string, user, length int, moreHeaders string) net.Conn {
	t.Helper()
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) (err error) {
		require.NoError(t, socket.Control(func(fd uintptr) { err = syscall.Fchown(int(fd), user, -1) }))
		return err
	}}
	host := testkit.Must(url.Parse(endpoint)).Host
	connection, err := dialer.DialContext(t.Context(), "tcp", host)
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, err = fmt.Fprintf(connection, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n%s\r\n", host, length, moreHeaders)
	require.NoError(t, err)
	return connection
}

func sendAs(t *testing.T, endpoint string, user int, body, moreHeaders string) net.Conn {
	t.Helper()
	connection := beginRequest(t, endpoint, user, len(body), moreHeaders)
	testkit.Must(io.WriteString(connection, body))
	return connection
}

func answerOn(t *testing.T, connection net.Conn) (status int, text string) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode, string(testkit.Must(io.ReadAll(response.Body)))
}

func TestWithoutATokenOnlyTheOwnerIsAdmitted(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		testkit.Missing(t, "the right to act as another user", "run it as root")
	}
	list := toolCall(1, "list_sessions", nil)
	home := harness.NewHome(t)
	server := spawnHTTP(home)
	status, text := answerOn(t, sendAs(t, server.URL(), anotherUser, list, ""))
	require.Equal(t, http.StatusForbidden, status)
	require.Contains(t, text, "MUJOCO_MCP_TOKEN")

	// By the time the server looks, this client has closed its socket, which the kernel then lists as root's.
	require.NoError(t, server.Cmd.Process.Signal(syscall.SIGSTOP))
	require.NoError(t, sendAs(t, server.URL(), anotherUser, toolCall(1, "load_model", args{"sample": "peg"}), "").Close())
	require.NoError(t, server.Cmd.Process.Signal(syscall.SIGCONT))

	status, text = answerOn(t, sendAs(t, server.URL(), os.Geteuid(), list, ""))
	require.Equal(t, http.StatusOK, status, text)
	server.Stop()
	log := home.MustRun("log", home.Store)
	require.Equal(t, 1, strings.Count(log, "mujoco_"), log)

	status, _ = answerOn(t, sendAs(t, spawnHTTP(harness.NewHome(t), "--allowed-host", "proxy.example").URL(), anotherUser, list, ""))
	require.Equal(t, http.StatusOK, status)
	withToken := spawnHTTP(homeWith(t, "MUJOCO_MCP_TOKEN=secret"))
	status, _ = answerOn(t, sendAs(t, withToken.URL(), anotherUser, list, "Authorization: Bearer secret\r\n"))
	require.Equal(t, http.StatusOK, status)
}
