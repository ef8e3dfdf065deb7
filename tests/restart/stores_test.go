package restart

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestWhichStoreAServerTakes(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	home.Env = append(home.Env, "XDG_DATA_HOME="+home.Path("data"))
	taken := func(flags ...string) string {
		server := home.Start(flags...)
		defer server.Stop()
		return server.Store()
	}
	require.Equal(t, 2, home.Run("log").Status)
	first := taken()
	require.Contains(t, first, home.Path("data/mujoco-mcp/"))
	require.Equal(t, first, taken())
	for _, path := range []string{first, filepath.Join(first, "log.db")} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, "%s is not private", path)
	}

	home.Dir = filepath.Dir(home.Write("elsewhere/file", ""))
	second := taken()
	require.NotEqual(t, first, second)
	require.Contains(t, home.Run("log").Stderr, second)
	require.Contains(t, home.MustRun("log", "--stores"), first)

	home.Env = append(home.Env, "MUJOCO_MCP_STORE="+home.Path("by-variable"))
	require.Equal(t, home.Path("by-variable"), taken())
	require.Equal(t, home.Path("by-flag"), taken("--store", "by-flag"))
	require.Contains(t, home.Run("verify").Stderr, home.Path("by-variable"))
}

func TestAReadingCommandDefaultsToTheLastWrittenStore(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	servers := []*harness.Server{home.Start(), home.StartHTTP()}
	for _, server := range servers {
		server.Call("list_sessions", nil)
		home.MustRun("log", server.Store()) // after which the server has nothing left to write
	}
	for i, server := range []*harness.Server{servers[0], servers[1], servers[0]} {
		time.Sleep(20 * time.Millisecond) // files' times are coarse
		begin(server, fmt.Sprint("s", i), 1)
		out := home.Run("log")
		require.Contains(t, out.Stderr, server.Store())
		require.Contains(t, out.Stdout, fmt.Sprint("s", i))
	}
}

func TestAHeldNamedStoreIsAnErrorThatNamesItsHolder(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	holder := home.Start("--sample", "pendulum")
	second := home.Spawn()
	require.Equal(t, 2, second.Wait())
	require.Contains(t, second.Stderr(), fmt.Sprint("held by process ", holder.Cmd.Process.Pid))
	holder.Call("step", on("main"))
	require.EqualValues(t, 1, home.Replays())
}

func TestReadingCommandsAppendNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	readAll := func(last *harness.Reply) {
		events := home.Events()
		require.Equal(t, last.Hash, events[len(events)-1].Hash)
		home.MustRun("verify", home.Store)
		home.MustRun("replay", home.Store)
		home.MustRun("seal", home.Store)
		home.MustRun("diff", home.Store, last.Run, last.Run)
		home.MustRun("export", home.Store, "--run", last.Run, "--format", "bundle", "-o", home.Path(fmt.Sprint(last.Seq, ".bundle")))
	}
	live := begin(server, "a", 10)
	readAll(live)
	last := server.Call("step", on("a"))
	require.Equal(t, live.Seq+1, last.Seq)

	server.Kill()
	before := hashFiles(t, home.Store)
	readAll(last)
	require.Equal(t, before, hashFiles(t, home.Store))
}

func hashFiles(t *testing.T, dir string) map[string][sha256.Size]byte {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	hashes := map[string][sha256.Size]byte{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		hashes[entry.Name()] = sha256.Sum256(data)
	}
	return hashes
}
