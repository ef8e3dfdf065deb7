package evidence_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// heavyModel has a comment that compresses to no less than a megabyte.
func heavyModel(home *harness.Home, seed byte) string {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise) // documented never to fail
	return home.Write(fmt.Sprint(seed, ".xml"), "<mujoco><!--"+hex.EncodeToString(noise)+`--><worldbody><body><freejoint/><geom size="1"/></body></worldbody></mujoco>`)
}

func sizeOf(t *testing.T, store string) int64 {
	info, err := os.Stat(filepath.Join(store, "log.db"))
	require.NoError(t, err)
	return info.Size()
}

func TestPruneFreesTheDiskAndKeepsWhatOthersNeed(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	record := func(id, model string) uint64 {
		run := s.Call("load_model", args{"session_id": id, "file_path": model}).Run
		s.Call("step", args{"session_id": id, "nsteps": 40})
		s.Call("close_session", args{"session_id": id})
		return run
	}
	alone, parent := record("DOOMED", heavyModel(home, 1)), record("parent", heavyModel(home, 2))
	fork := s.Call("fork", args{"run": parent, "step": 25, "new_session_id": "fork"}).Run
	before := s.Call("step", args{"session_id": "fork", "nsteps": 5})
	seal := home.Write("kept.seal", home.MustRun("seal", home.Store))
	refused(t, home.Run("prune", home.Store, "--run", alone), 2, "to itself")
	s.Stop()
	require.NoError(t, os.Remove(home.Path("2.xml")))
	home.Env = append(home.Env, "XDG_CACHE_HOME="+home.Path("cache"))

	full := sizeOf(t, home.Store)
	refused(t, home.Run("prune", home.Store, "--run", alone, fork), 2, "still open")
	refused(t, home.Run("prune", home.Store, "--older-than", "soon"), 2, "30d")
	refused(t, home.Run("prune", home.Store, "--older-than", "1d"), 0, "removed 0 runs")
	refused(t, home.Run("prune", home.Store, "--run", alone, parent, "--dry-run"), 0, "would remove 2 runs")
	require.Len(t, home.Events("--run", alone), 2)
	refused(t, home.Run("prune", home.Store, "--run", alone, parent), 0, "removed 2 runs")
	require.Less(t, sizeOf(t, home.Store), full-1<<20)
	require.Greater(t, sizeOf(t, home.Store), int64(1<<20), "the fork still has its model")

	refused(t, home.Run("verify", home.Store, "--seal", seal), 0, "pruned", "the seal matches")
	require.Contains(t, home.MustRun("log", home.Store, "--json"), fmt.Sprintf(`"pruned":{"runs":[%d,%d]`, alone, parent))
	require.EqualValues(t, 5, home.Replays())
	refused(t, home.Run("replay", home.Store, "--run", parent), 2, "not in this log")
	home.MustRun("export", home.Store, "--all", "-o", "fork.bundle")
	require.Equal(t, 1, replayed(t, home, 0, "fork.bundle").Runs)

	s = home.Start()
	require.Equal(t, before.StateHash, s.Call("get_state", args{"session_id": "fork"}).StateHash)
	s.Call("close_session", args{"session_id": "fork"})
	kept := jam(t, s, "kept", nil)
	s.Kill()
	refused(t, home.Run("prune", home.Store, "--older-than", "0s"), 0, "removed 2 runs")
	require.Less(t, sizeOf(t, home.Store), int64(200<<10))
	files, err := os.ReadDir(home.Store)
	require.NoError(t, err)
	for _, file := range files {
		if file.Type().IsRegular() {
			require.False(t, strings.Contains(read(t, filepath.Join(home.Store, file.Name())), "DOOMED"), file.Name())
		}
	}
	home.MustRun("verify", home.Store, "--seal", seal)
	require.EqualValues(t, kept.Number("steps_taken"), home.Replays())
}

func requireNowhere(t *testing.T, home *harness.Home, secret string, dirs ...string) {
	t.Helper()
	require.NotContains(t, home.MustRun("log", home.Store, "--json"), secret) // which expands the blobs
	for _, dir := range dirs {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, "*"))) {
			require.False(t, strings.Contains(read(t, path), secret), path)
		}
	}
}

func TestAPrunedTrialAndItsModelAreGoneAndTheRestIsExplained(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "XDG_CACHE_HOME="+home.Path("cache"))
	cache := home.Path("cache/mujoco-mcp/models")
	s := home.Start()
	loaded := s.Call("load_model", args{"session_id": "a", "xml_string": strings.Replace(unstable, "<body>", `<body name="PROTOTYPE">`, 1)}).Run
	study := args{
		"session_id": "a", "calls": []args{{"tool": "mujoco_step"}},
		"configs": []args{{"metadata": args{"customer": "SECRET"}}, {"seed": 1}},
	}
	batch := s.Send("run_trials", study, harness.Key("k"))
	s.Send("run_trials", study, harness.Key("k"))
	secret, other := batch.Rows()[0]["run"], batch.Rows()[1]["run"]
	fork := s.Call("fork", args{"run": other, "step": 1, "new_session_id": "abandoned"}).Run
	s.Call("close_session", args{"session_id": "a"})
	seal := home.Write("kept.seal", home.MustRun("seal", home.Store))
	calls := fmt.Sprint("the calls of batch ", batch.Get("batch"))
	refused(t, home.Run("prune", home.Store, "--run", secret, "--dry-run"), 0, "would remove 1 run and 5 events", calls)
	s.Kill()

	refused(t, home.Run("prune", home.Store, "--run", secret, "--reason", "asked to forget"), 0,
		"removed 1 run and 5 events", calls, fmt.Sprintf("which run %d needs", loaded))
	requireNowhere(t, home, "SECRET", home.Store)
	require.Contains(t, home.MustRun("log", home.Store), "removed 1 run: asked to forget")
	home.MustRun("verify", home.Store, "--seal", seal)
	require.EqualValues(t, 1, home.Replays())

	refused(t, home.Run("prune", home.Store, "--older-than", "0s"), 0,
		`session "abandoned" is open`, fmt.Sprintf("run %d, a fork", fork))
	entries := testkit.Must(filepath.Glob(filepath.Join(cache, "*")))
	require.True(t, slices.ContainsFunc(entries, func(path string) bool { return strings.Contains(read(t, path), "PROTOTYPE") }))
	s = home.Start()
	s.Call("close_session", args{"session_id": "abandoned"})
	s.Stop()
	refused(t, home.Run("prune", home.Store, "--run", fork), 0, "1 model that no other run needs")
	requireNowhere(t, home, "PROTOTYPE", home.Store, cache)
	home.MustRun("verify", home.Store, "--seal", seal)
}

func TestPruneSaysThatAnAgentsExportsStay(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "a", "pendulum")
	path := s.Call("export", args{"session_id": "a", "format": "bundle"}).Get("path").(string)
	s.Call("close_session", args{"session_id": "a"})
	s.Stop()
	refused(t, home.Run("prune", home.Store, "--run", run), 0, "kept: 1 file in "+filepath.Dir(path))
	require.FileExists(t, path)
}
