package restart

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// These tests concern the life of the process that a default store's clients share.

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func rawCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"mujoco_%s","arguments":%s}}`+"\n", id, tool, arguments)
}

// endless is a batch that takes minutes.
func endless(id string) args {
	long := args{"tool": "mujoco_step", "arguments": args{"nsteps": 100_000}}
	return args{"session_id": id, "seeds": []int{1}, "calls": slices.Repeat([]args{long}, 500)}
}

func awaitBatch(t *testing.T, watcher *harness.Server) {
	testkit.Await(t, "the batch to begin", func() bool { return len(watcher.Call("get_history", args{"tool": "run_trials"}).Rows()) > 0 })
}

func TestClientsThatStartTogetherShareOneProcessWhichGoesWithTheLast(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	var clients []*harness.Process
	for range 5 {
		clients = append(clients, home.Spawn())
	}
	store := clients[0].Store()
	require.Equal(t, "stdio-1", filepath.Base(store))
	for _, client := range clients {
		require.Equal(t, store, client.Store())
		require.Equal(t, clients[0].Host(), client.Host())
	}
	for _, name := range []string{".", "host.sock"} {
		require.Zero(t, testkit.Must(os.Stat(filepath.Join(store, "..", name))).Mode().Perm()&0o077, "%s is not private", name)
	}
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		require.NoError(t, clients[i].Cmd.Process.Signal(signal))
		require.Zero(t, clients[i].Wait(), clients[i].Stderr())
	}
	clients[3].Kill()
	_, err := io.ReadAll(clients[3].Stdout) // which ends only when the shared process has let go of it
	require.NoError(t, err)
	require.True(t, eventlog.IsHeld(store))
	require.NoError(t, clients[4].Stdin.Close())
	require.Zero(t, clients[4].Wait())
	require.False(t, eventlog.IsHeld(store))
}

func TestAClientMayComeWhileTheLastIsLeaving(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewProject(t)
	server := home.Start("--sample", "pendulum")
	for round := range harness.Scale(12, 500) {
		next := home.Spawn()
		time.Sleep(time.Duration(round%12) * 2 * time.Millisecond)
		if round%2 == 0 {
			server.Kill()
		} else {
			server.Stop()
		}
		server = next.Connect()
		require.InDelta(t, 0.002*float64(round+1), server.Call("step", on("main")).Number("time"), 1e-9)
	}
	server.Kill()
	home.AwaitHosts()
}

func TestAKilledClientsCallsAreCancelledAndItsSessionsRecoverable(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	doomed, neighbour := home.Start(), home.Start()
	want, own := begin(doomed, "a", 5), begin(neighbour, "b", 7)
	go func() { _, _ = doomed.Try(t.Context(), "run_trials", endless("a"), nil) }() // it is never answered
	awaitBatch(t, neighbour)
	doomed.Kill()
	testkit.Await(t, "the session to be listed", func() bool { return len(listed(neighbour, "recoverable")) == 1 })
	require.Equal(t, want.StateHash, neighbour.Call("get_state", on("a")).StateHash)
	require.Equal(t, own.StateHash, neighbour.Call("get_state", on("b")).StateHash)
}

func TestAClientsEndDoesNothingToAnothersBatch(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	starter, another, busy := home.Start(), home.Start(), home.Start()
	begin(busy, "a", 1)
	batch := endless("a")
	batch["calls"] = batch["calls"].([]args)[:3]
	reply := later(t, busy, "run_trials", batch)
	awaitBatch(t, starter)
	starter.Kill()
	another.Stop()
	require.EqualValues(t, 300_000, reply().Rows()[0]["steps"])
}

func TestASuspendedClientThatReadsNothingHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	stuck := home.Spawn("--sample", "peg")
	calls := initialize
	for id := range 300 { // their replies are more than a pipe holds
		calls += rawCall(id+1, "model_info", `{"session_id":"main"}`)
	}
	testkit.Must(stuck.Stdin.WriteString(calls))
	stuck.Store()
	require.NoError(t, stuck.Cmd.Process.Signal(syscall.SIGSTOP))
	neighbour := home.Start()
	testkit.Await(t, "its calls to run", func() bool {
		return len(neighbour.Call("get_history", args{"tool": "model_info", "limit": 300, "max_bytes": 1 << 20}).Rows()) == 300
	})
	began := time.Now()
	neighbour.Call("load_model", args{"sample": "peg"})
	require.Empty(t, listed(neighbour, "recoverable"))
	stuck.Kill()
	testkit.Await(t, "its session to be listed", func() bool { return len(listed(neighbour, "recoverable")) == 1 })
	neighbour.Call("step", on("main"))
	require.Less(t, time.Since(began), 4*time.Second)
}

func TestClientsOfAKilledHostSaySoAndLoseNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	servers, last := map[string]*harness.Server{"a": home.Start(), "b": home.Start("--sync", "interval")}, map[string]*harness.Reply{}
	for id, server := range servers {
		last[id] = begin(server, id, 5+len(last))
	}
	require.NoError(t, syscall.Kill(servers["a"].Host(), syscall.SIGKILL))
	for id, server := range servers {
		require.Equal(t, 2, server.Wait())
		require.Contains(t, server.Stderr(), "start this server again")
		require.Equal(t, last[id].StateHash, home.Start().Call("get_state", on(id)).StateHash)
	}
}

func TestAHostThatIsAskedToStopEndsItsClientsCleanly(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	servers := []*harness.Server{home.Start("--sample", "pendulum"), home.Start()}
	require.NoError(t, syscall.Kill(servers[0].Host(), syscall.SIGTERM))
	for _, server := range servers {
		require.Zero(t, server.Wait(), server.Stderr())
	}
	require.False(t, eventlog.IsHeld(home.Store))
}

func TestClientsOfASuspendedHostAreToldAndLoseNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel() // it waits ten seconds
	idle := harness.NewProject(t).Start("--sample", "pendulum")
	home := harness.NewProject(t)
	server := home.Start()
	begin(server, "a", 5)
	host := testkit.Must(os.FindProcess(server.Host()))
	require.NoError(t, host.Signal(syscall.SIGSTOP))
	defer func() { _ = host.Signal(syscall.SIGCONT) }()
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	taken := 5
	for err := error(nil); err == nil; { // on a busy machine, a call may get in before all its threads have stopped
		taken++
		_, err = server.Try(ctx, "step", on("a"), harness.Key(fmt.Sprint(taken)))
	}
	require.NoError(t, ctx.Err(), "the call was left waiting")
	require.Equal(t, 2, server.Wait())
	require.Regexp(t, "silent for 10s.*start this server again", server.Stderr())
	repeated := home.Start().Send("step", on("a"), harness.Key(fmt.Sprint(taken)))
	require.InDelta(t, 0.002*float64(taken), repeated.Number("time"), 1e-9)
	idle.Call("step", on("main")) // a host that only had nothing to do is not silent
}

func TestANewClientOfASuspendedHostIsToldAndNotServedLater(t *testing.T) {
	t.Parallel()
	testkit.NeedTorture(t) // it waits twelve seconds
	home := harness.NewProject(t)
	server := home.Start("--sample", "pendulum")
	// As when a whole job is suspended. The time is not held against the host afterwards.
	job := []int{server.Cmd.Process.Pid, server.Host()}
	signalJob := func(signal syscall.Signal) {
		for _, id := range job {
			require.NoError(t, syscall.Kill(id, signal))
		}
	}
	signalJob(syscall.SIGSTOP)
	resume := sync.OnceFunc(func() { signalJob(syscall.SIGCONT) })
	defer resume()
	late := home.Spawn()
	require.Equal(t, 2, late.Wait())
	require.Contains(t, late.Stderr(), "may be suspended")
	require.Empty(t, testkit.Must(io.ReadAll(late.Stdout)))
	time.Sleep(2 * time.Second)
	resume()
	server.Call("step", on("main"))
}

func TestAClientOfAnotherBuildIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	program := testkit.Must(os.ReadFile(harness.Binary))
	runCopy := func(name string, text []byte) (string, int) {
		require.NoError(t, os.WriteFile(home.Path(name), text, 0o700))
		var said []byte
		var status int
		testkit.Await(t, "the copy to start", func() bool { // another test's fork may still have it open
			copied := home.Command()
			copied.Path = home.Path(name)
			said, _ = copied.CombinedOutput()
			status = copied.ProcessState.ExitCode()
			return copied.ProcessState != nil
		})
		return string(said), status
	}
	server := home.Start("--sample", "pendulum")
	said, status := runCopy("same", program)
	require.Zero(t, status, said)
	said, status = runCopy("other", append(program, 0))
	require.Equal(t, 2, status)
	require.Regexp(t, fmt.Sprintf("process %d, another build.*Close its clients.*--store", server.Host()), said)
	server.Call("step", on("main"))
}

// A server that is given the store holds it as release 0.1.0 did.
func TestAClientIsToldWhoHoldsTheStoreWithoutSharingIt(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	holder := home.Start("--store", home.Store)
	want := begin(holder, "a", 5)
	refused := home.Spawn()
	require.Equal(t, 2, refused.Wait())
	require.Regexp(t, fmt.Sprintf("held by process %d.*does not share.*--store", holder.Cmd.Process.Pid), refused.Stderr())
	holder.Stop()
	require.Equal(t, want.StateHash, home.Start().Call("get_state", on("a")).StateHash)
}

func TestClientsMeetUnderALongPathAndWithoutATemporaryFolder(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	home.Dir = filepath.Dir(home.Write("work/file", ""))
	temp := testkit.Must(os.MkdirTemp("", "t"))
	home.Env = append(home.Env, "TMPDIR="+temp, "XDG_DATA_HOME="+filepath.Join(home.Dir, "..", strings.Repeat("long name ", 20)))
	first := home.Start()
	require.NoError(t, os.RemoveAll(temp))
	require.NoError(t, os.RemoveAll(home.Dir))
	home.Write("model.xml", "<mujoco/>")
	second := home.Start()
	require.Equal(t, first.Host(), second.Host())
	second.Call("load_model", args{"file_path": "model.xml"})
}

func TestAClientMayBeAPairOfFiles(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	script := home.Command("--sample", "pendulum")
	input := testkit.Must(os.Open(home.Write("in", initialize+rawCall(1, "step", `{"session_id":"main","nsteps":500}`))))
	defer input.Close()
	output := testkit.Must(os.Create(home.Path("out")))
	defer output.Close()
	var stderr bytes.Buffer
	script.Stdin, script.Stdout, script.Stderr = input, output, &stderr
	require.NoError(t, script.Run(), &stderr)
	require.Contains(t, string(testkit.Must(os.ReadFile(home.Path("out")))), `\"time\":1.0,`)
}
