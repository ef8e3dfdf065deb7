package protocol

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const megabyte = 1 << 20

func peakMegabytes(p *harness.Process) int {
	status := testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid)))
	return testkit.Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))) >> 10
}

func TestAFloodOfEmptyItemsIsRefusedBeforeItIsDecoded(t *testing.T) {
	t.Parallel()
	flood := "[" + strings.Repeat("{},", 50_000) + "{}]"
	configs := rawCall(1, "run_trials", `{"session_id":"main","calls":[{"tool":"mujoco_step"}],"configs":`+flood+"}")
	meta := rawCall(1, "list_sessions", `{},"_meta":{"arguments":`+flood+"}")
	w := dial(t, harness.NewHome(t), "--sample", "pendulum")
	require.Contains(t, w.ask(configs).text(), "configs: has more than the limit of 10000")
	require.Contains(t, w.ask(meta).Error.Message, "at most 10000 names and values")
	w.call("list_sessions", nil)

	endpoint := spawnHTTP(harness.NewHome(t), "--sample", "pendulum").URL()
	require.Contains(t, postMessage(t, endpoint, configs, nil).text(), "configs: has more than the limit of 10000")
	for _, body := range []string{meta, flood} {
		status, text := post(t, endpoint, strings.NewReader(body), nil)
		require.Equal(t, http.StatusBadRequest, status)
		require.Contains(t, text, "at most 10000 names and values")
	}
}

func TestStalledUploadsHoldNoMemoryAndDelayNobody(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	server.Call("list_sessions", nil)
	before := peakMegabytes(server.Process)
	const uploads, sentMegabytes = 10, 20
	part := strings.Repeat(" ", sentMegabytes*megabyte)
	for range uploads {
		testkit.Must(io.WriteString(beginRequest(t, server.URL(), os.Geteuid(), 60*megabyte, ""), part))
	}
	require.Less(t, peakMegabytes(server.Process)-before, uploads*sentMegabytes/4)
	server.Call("load_model", args{"xml_string": "<mujoco/>" + part[:300<<10]})
}

// longReplies prepares a call that is cheap to make and has a reply of about that size.
func longReplies(megabytes int, load func(arguments args) (seq uint64)) args {
	seq := load(args{"xml_string": "<mujoco/>" + strings.Repeat(" ", megabytes*megabyte)})
	return args{"seq": seq, "max_bytes": 8_000_000}
}

func TestAClientThatDoesNotReadGetsNoMoreWorkDone(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home)
	history := longReplies(3, func(arguments args) uint64 { return w.call("load_model", arguments).Result.Meta.Receipt.Seq })
	done := func() int { return strings.Count(home.MustRun("log", home.Store), "mujoco_get_history") }
	calls := harness.Scale(16, 300)
	for id := range calls {
		w.send(toolCall(id, "get_history", history))
	}
	testkit.Await(t, "16 MB of replies", func() bool { return done() >= 6 })
	time.Sleep(time.Second)
	require.LessOrEqual(t, done(), 14)
	for range harness.Scale(0, calls) { // reading them all is slow under the race detector
		require.NoError(t, w.Stdout.SetReadDeadline(time.Now().Add(harness.Patience)))
		require.Greater(t, len(testkit.Must(w.lines.ReadBytes('\n'))), 3*megabyte)
	}
}

func TestHTTPClientsThatDoNotReadAreCutOffForOneThatDoes(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	// The kernel's buffers take up to about 4 MB of a reply that nobody reads.
	history := longReplies(7, func(arguments args) uint64 { return server.Call("load_model", arguments).Seq })
	var stalled []net.Conn
	for range 30 {
		stalled = append(stalled, sendAs(t, server.URL(), os.Geteuid(), toolCall(1, "get_history", history), ""))
	}
	testkit.Await(t, "the stalled clients' calls", func() bool {
		return strings.Count(home.MustRun("log", home.Store), "mujoco_get_history") == len(stalled)
	})
	require.Greater(t, len(server.Call("get_history", history).Text), 7*megabyte)
	cutOff := 0
	for _, connection := range stalled {
		response := testkit.Must(http.ReadResponse(bufio.NewReader(connection), nil))
		if _, err := io.Copy(io.Discard, response.Body); err != nil {
			cutOff++
		}
		_ = response.Body.Close()
	}
	require.Positive(t, cutOff)
	require.Less(t, cutOff, len(stalled), "those in nobody's way keep their replies")
}

func TestStalledClientsOfASharedProcessDoNotStarveTheOthers(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	home := harness.NewProject(t)
	reader := home.Start()
	history := longReplies(7, func(arguments args) uint64 { return reader.Call("load_model", arguments).Seq })
	var stalled []*wire
	for range 5 {
		w := dial(t, home)
		for id := range 100 {
			w.send(toolCall(id, "get_history", history))
		}
		stalled = append(stalled, w)
	}
	testkit.Await(t, "a stalled client to be cut off", func() bool {
		require.Greater(t, len(reader.Call("get_history", history).Text), 7*megabyte)
		return slices.ContainsFunc(stalled, func(w *wire) bool { return strings.Contains(w.Stderr(), "stopped reading") })
	})
	reader.Call("load_model", args{"sample": "pendulum"})
}
