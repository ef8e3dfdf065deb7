package restart

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// longLog gives the session "a" more events than a pipe can hold the listing of, and returns the last.
func longLog(server *harness.Server) (last *harness.Reply) {
	begin(server, "a", 1)
	for range 200 {
		last = server.Call("step", args{"session_id": "a", "ctrl": []float64{1}})
	}
	return last
}

// pager starts "log" on a path, and reads only its first line, as less would.
func pager(home *harness.Home, path string) (cmd *exec.Cmd, rest io.Reader) {
	cmd = home.Command("log", path, "--json")
	lines := bufio.NewReader(testkit.Must(cmd.StdoutPipe()))
	require.NoError(home.T, cmd.Start())
	home.T.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	testkit.Must(lines.ReadString('\n'))
	return cmd, lines
}

func ownTempDir(home *harness.Home) string {
	dir := home.T.TempDir()
	home.Env = append(home.Env, "TMPDIR="+dir)
	return dir
}

func TestNoReaderBlocksAServerOrSeesItsLaterEvents(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start("--sync", "interval")
	last := longLog(server)
	suspended, restOfLive := pager(home, home.Store)
	require.NoError(t, suspended.Process.Signal(syscall.SIGSTOP))
	server.Kill()
	_, restOfKilled := pager(home, home.Store)
	home.Start().Stop()
	stoppedSize := len(home.Events())
	_, restOfStopped := pager(home, home.Store)

	server = home.Start()
	for range 20 {
		server.Call("step", on("a"))
		server.Call("get_history", args{"limit": 1}) // each makes a commit, which reuses pages
	}
	server.Call("close_session", on("a"))
	server.Stop()
	home.MustRun("prune", home.Store, "--run", last.Run)

	require.NoError(t, suspended.Process.Signal(syscall.SIGCONT))
	for rest, size := range map[io.Reader]int{restOfLive: int(last.Seq), restOfKilled: int(last.Seq), restOfStopped: stoppedSize} {
		listing := string(testkit.Must(io.ReadAll(rest)))
		require.Equal(t, size-1, strings.Count(listing, "\n"))
		require.Contains(t, listing, last.Hash)
	}
}

func TestReadersNeedNoTemporaryFolderAndLeaveNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	temp := ownTempDir(home)
	server := home.Start("--sync", "interval")
	last := longLog(server)
	require.NoError(t, os.RemoveAll(temp))
	require.NoError(t, server.Cmd.Process.Signal(syscall.SIGSTOP)) // nor do they need the server's help
	require.Contains(t, home.MustRun("log", home.Store, "--json"), last.Hash)
	home.MustRun("export", home.Store, "--all", "-o", "all.bundle")
	require.NoDirExists(t, temp)

	before := hashFiles(t, home.Store)
	for _, path := range []string{home.Store, "all.bundle"} {
		reader, _ := pager(home, path)
		require.NoError(t, reader.Process.Kill())
	}
	require.Empty(t, testkit.Must(os.ReadDir(temp)))
	require.Equal(t, before, hashFiles(t, home.Store))
}

func TestABackupOfABusyStoreHasEveryAcknowledgedEvent(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	begin(server, "a", 10)
	begin(server, "busy", 10)
	done := make(chan struct{})
	var busy errgroup.Group
	busy.Go(func() error {
		for {
			for _, tool := range []string{"step", "get_history"} {
				if _, err := server.Try(t.Context(), tool, on("busy"), nil); err != nil {
					return err
				}
			}
			select {
			case <-done:
				return nil
			default:
			}
		}
	})
	acknowledged := map[string]*harness.Reply{}
	for i := range 3 {
		dir := home.Path(fmt.Sprint("backups/", i))
		acknowledged[dir] = server.Call("step", on("a"))
		require.Contains(t, home.MustRun("backup", home.Store, dir), "verified")
	}
	close(done)
	require.NoError(t, busy.Wait())
	for dir, last := range acknowledged {
		backup := *home
		backup.Store = dir
		backup.MustRun("verify", home.Store, "--seal", home.Write("seal", home.MustRun("seal", dir)))
		require.Equal(t, last.StateHash, backup.Start().Call("get_state", on("a")).StateHash)
		refusal := home.Run("backup", home.Store, dir)
		require.Equal(t, 2, refusal.Status)
		require.Contains(t, refusal.Stderr, "is not empty")
	}
}

func TestVerifySaysWhenAStoreHasLostItsJournal(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	begin(server, "a", 10)
	server.Call("get_history", args{}) // which moves those events to log.db
	server.Kill()
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(home.Store, "journal.*"))) {
		require.NoError(t, os.Remove(path))
	}
	verdict := home.Run("verify", home.Store)
	require.Equal(t, 1, verdict.Status)
	require.Contains(t, verdict.Stdout, "its journal is gone")
	require.Equal(t, 1, home.Run("seal", home.Store).Status)
	listing := home.Run("log", home.Store)
	require.Zero(t, listing.Status)
	require.Contains(t, listing.Stderr, "may be missing")

	server = home.Start()
	server.Stop()
	require.Contains(t, server.Stderr(), "has lost its journal")
	require.Contains(t, home.MustRun("verify", home.Store), "lost its journal before event")
}
