package protocol

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func homeWith(t *testing.T, settings ...string) *harness.Home {
	home := harness.NewHome(t)
	home.Env = append(home.Env, settings...)
	return home
}

func TestAnOversizedRequestIsRefusedAndNotLogged(t *testing.T) {
	t.Parallel()
	const setting = "MUJOCO_MCP_MAX_REQUEST_MB"
	home := homeWith(t, setting+"=1")
	ofSize := func(bytes int) string {
		return toolCall(5, "load_model", args{"xml_string": "<mujoco/><!--" + strings.Repeat("x", bytes) + "-->"})
	}
	w := dial(t, home)
	m := w.ask(ofSize(3 << 20))
	require.Equal(t, 5.0, m.ID)
	require.Contains(t, m.Error.Message, "limit of 1 MB ("+setting+")")
	w.call("list_sessions", nil)
	w.Stop()

	endpoint := spawnHTTP(home).URL()
	const justOver = 1<<20 + 100
	for _, body := range []io.Reader{strings.NewReader(ofSize(justOver)), io.MultiReader(strings.NewReader(ofSize(justOver)))} { // with and without a length
		status, text := post(t, endpoint, body, headers{"Expect": "100-continue"})
		require.Equal(t, http.StatusRequestEntityTooLarge, status)
		require.Contains(t, text, setting)
	}
	require.NotContains(t, home.MustRun("log", home.Store, "--json"), "load_model")
	require.False(t, postMessage(t, endpoint, ofSize(1<<20-200), nil).Result.IsError)
}

// A snapshot that could not come back in a request is not given.
func TestAnySnapshotFitsInARequest(t *testing.T) {
	t.Parallel()
	load := func(server *harness.Server, numbers int) {
		server.Call("load_model", args{"session_id": "a", "xml_string": fmt.Sprintf(`<mujoco><size nuserdata="%d"/></mujoco>`, numbers)})
	}
	for _, numbers := range []int{10_000, 17_000, 27_000, 80_000} {
		server := homeWith(t, "MUJOCO_MCP_MAX_REQUEST_MB=0.125").StartHTTP()
		load(server, numbers)
		snapshot := server.Send("get_snapshot", args{"session_id": "a"}, nil)
		if snapshot.IsError {
			require.Greater(t, numbers, 10_000, snapshot.Text)
			require.Contains(t, snapshot.Text, "MUJOCO_MCP_MAX_REQUEST_MB")
		} else {
			asPythonWritesIt := strings.ReplaceAll(snapshot.Text, ",", ", ")
			restored := server.Call("restore_snapshot", args{"session_id": "a", "snapshot": asPythonWritesIt})
			require.Equal(t, snapshot.StateHash, restored.StateHash)
		}
	}
}

func TestASnapshotMayPassTheUsualLimitOfAList(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	server := harness.NewHome(t).Start()
	server.Call("load_model", args{"session_id": "a", "xml_string": `<mujoco><size nuserdata="1100000"/></mujoco>`})
	snapshot := server.Call("get_snapshot", args{"session_id": "a"})
	require.Equal(t, snapshot.StateHash, server.Call("restore_snapshot", args{"session_id": "a", "snapshot": snapshot.Text}).StateHash)
}

func TestARequestOfSeveralMegabytesIsOrdinary(t *testing.T) {
	t.Parallel()
	endpoint := spawnHTTP(harness.NewHome(t)).URL()
	require.Nil(t, postMessage(t, endpoint, strings.Repeat(" ", 5<<20)+request(1, "ping", args{}), nil).Error)
}

func TestACallPastTheTimeLimitChangesNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	before := server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	server.Stop()

	home.Env = append(home.Env, "MUJOCO_MCP_MAX_CALL_SECONDS=0.3")
	server = home.Start()
	require.Eventually(t, func() bool { // on a busy machine, resuming may pass the limit too
		reply, err := server.Try(t.Context(), "get_state", args{"session_id": "a"}, nil)
		return err == nil && !reply.IsError
	}, harness.Patience, 1)
	late := server.Fail("step", args{"session_id": "a", "nsteps": 100_000}, "time limit of 300ms", "MUJOCO_MCP_MAX_CALL_SECONDS")
	require.Equal(t, before.StateHash, late.StateHash)
	require.Zero(t, home.Replays())
}

func TestTheSessionLimitHoldsUnderRaces(t *testing.T) {
	t.Parallel()
	const limit, callers = 3, 24
	server := homeWith(t, fmt.Sprint("MUJOCO_MCP_MAX_SESSIONS=", limit)).StartHTTP("--sample", "pendulum")
	origin := server.Call("get_state", args{"session_id": "main"}).Seq
	server.Fail("load_model", args{"xml_string": "<broken"})
	for range 3 {
		replies, errs := make([]*harness.Reply, callers), make([]error, callers)
		var calls sync.WaitGroup
		for i := range callers {
			calls.Go(func() {
				tool, arguments := "load_model", args{"sample": "pendulum"}
				if i%2 == 0 {
					tool, arguments = "fork", args{"seq": origin}
				}
				replies[i], errs[i] = server.Try(t.Context(), tool, arguments, nil)
			})
		}
		calls.Wait()
		var made []any
		for i, reply := range replies {
			if require.NoError(t, errs[i]); reply.IsError {
				require.Contains(t, reply.Text, "limit of 3 sessions is reached (MUJOCO_MCP_MAX_SESSIONS)")
			} else {
				made = append(made, reply.Get("session_id"))
			}
		}
		require.Len(t, made, limit-1)
		require.Len(t, server.Call("list_sessions", nil).Get("sessions"), limit)
		for _, id := range made {
			server.Call("close_session", args{"session_id": id})
		}
	}
}

func TestALimitThatIsNoPositiveNumberIsRefused(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"0", "-1", "many", "NaN"} {
		out := homeWith(t, "MUJOCO_MCP_MAX_SESSIONS="+value).Run()
		require.Equal(t, 2, out.Status)
		require.Contains(t, out.Stderr, "MUJOCO_MCP_MAX_SESSIONS must be a positive number")
	}
}
