package protocol

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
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

// longReplies prepares a call that is cheap to make and has a reply of about three megabytes.
func longReplies(load func(arguments args) (seq uint64)) args {
	seq := load(args{"xml_string": "<mujoco/>" + strings.Repeat(" ", 3*megabyte)})
	return args{"seq": seq, "max_bytes": 8_000_000}
}

func TestAClientThatDoesNotReadGetsNoMoreWorkDone(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	w := dial(t, home)
	history := longReplies(func(arguments args) uint64 { return w.call("load_model", arguments).Result.Meta.Receipt.Seq })
	done := func() int { return strings.Count(home.MustRun("log", home.Store), "mujoco_get_history") }
	calls := harness.Scale(16, 300)
	for id := range calls {
		w.send(toolCall(id, "get_history", history))
	}
	testkit.Await(t, "16 MB of replies", func() bool { return done() >= 6 })
	time.Sleep(time.Second)
	require.LessOrEqual(t, done(), 14)
	for range calls {
		require.NoError(t, w.Stdout.SetReadDeadline(time.Now().Add(harness.Patience)))
		require.Greater(t, len(testkit.Must(w.lines.ReadBytes('\n'))), 3*megabyte)
	}
}

func TestHTTPClientsThatDoNotReadAreCutOffForOneThatDoes(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	server := harness.NewHome(t).StartHTTP()
	history := longReplies(func(arguments args) uint64 { return server.Call("load_model", arguments).Seq })
	for range 100 {
		sendAs(t, server.URL(), os.Geteuid(), toolCall(1, "get_history", history), "")
	}
	require.Greater(t, len(server.Call("get_history", history).Text), 3*megabyte)
}
