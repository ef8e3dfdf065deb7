package interactive

import (
	"bytes"
	"fmt"
	"image/gif"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func exported(reply *harness.Reply) []byte {
	return testkit.Must(os.ReadFile(reply.Get("path").(string)))
}

func TestExportWritesWhatTheCommandsWrite(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	server := home.Start("--sample", "box_drop")
	run := server.Call("step", args{"session_id": "main", "nsteps": 100}).Run
	calls := []args{{"tool": "mujoco_step", "arguments": args{"nsteps": 5}}}
	batch := server.Call("run_trials", args{"session_id": "main", "trials": 3, "calls": calls}).Number("batch")
	byCommand := func(name string, command ...any) []byte {
		home.MustRun(append(command, home.Store, "-o", name)...)
		return testkit.Must(os.ReadFile(home.Path(name)))
	}

	movie := server.Call("export", args{"format": "gif", "runs": run, "view": args{"lookat": "box", "azimuth": 0, "width": 64, "height": 48}})
	require.Equal(t, byCommand("a.gif", "view", "--run", run, "--lookat", "box", "--azimuth", 0, "--width", 64, "--height", 48), exported(movie))
	require.Len(t, testkit.Must(gif.DecodeAll(bytes.NewReader(exported(movie)))).Image, int(movie.Number("frames")))

	table := server.Call("export", args{"format": "csv", "session_id": "main", "signals": []string{"body:box.pos"}})
	require.Equal(t, string(byCommand("a.csv", "export", "--run", run, "--signal", "body:box.pos")), string(exported(table)))
	trials := server.Call("export", args{"format": "csv", "batch": batch, "per_trial": true})
	require.Equal(t, string(byCommand("b.csv", "export", "--batch", batch, "--per-trial")), string(exported(trials)))
	require.True(t, bytes.HasPrefix(exported(server.Call("export", args{"format": "parquet", "batch": batch})), []byte("PAR1")))

	bundle := server.Call("export", args{"format": "bundle", "batch": batch})
	require.Contains(t, bundle.Get("summary", 0), "3 trials")
	require.Contains(t, home.MustRun("replay", bundle.Get("path")), "identical")

	page := server.Call("export", args{"format": "html", "runs": []uint64{run}})
	require.Contains(t, page.Get("summary", 0), "verifies")
	require.Contains(t, string(exported(page)), "data:image/")
	require.Contains(t, string(byCommand("a.html", "export", "--run", run)), "data:image/")
	plain := server.Call("export", args{"format": "gif", "runs": run, "view": args{}})
	require.Equal(t, byCommand("b.gif", "export", "--run", run), exported(plain))

	home.MustRun("export", home.Store, "--run", run, "--format", "model", "-o", "model")
	files := testkit.Must(os.ReadDir(home.Path("model")))
	require.NotEmpty(t, files)
	for _, ending := range []string{".model", ".2.model"} {
		folder := server.Call("export", args{"format": "model", "runs": run}).Get("path").(string)
		require.Equal(t, fmt.Sprint("run-", run, ending), filepath.Base(folder))
		for _, file := range files {
			want := testkit.Must(os.ReadFile(home.Path("model/" + file.Name())))
			require.Equal(t, want, testkit.Must(os.ReadFile(filepath.Join(folder, file.Name()))))
		}
	}
	home.Replays()
}

func TestExportStaysInItsFolderAndReplacesNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start("--sample", "pendulum")
	server.Fail("export", args{"format": "gif", "session_id": "main"}, "no steps")
	run := server.Call("step", on("main")).Run
	table := args{"format": "csv", "runs": []uint64{run, run}}
	first := server.Send("export", table, harness.Key("once"))
	path, folder := first.Get("path").(string), filepath.Join(home.Store, "exports")
	require.Equal(t, 1.0, first.Number("runs"), "a run that is named twice counts once")
	require.Equal(t, folder, filepath.Dir(path))
	require.Equal(t, first.Text, server.Send("export", table, harness.Key("once")).Text)

	require.NoError(t, os.WriteFile(path, []byte("edited"), 0o600))
	require.NoError(t, os.Symlink(home.Path("elsewhere"), strings.Replace(path, ".csv", ".2.csv", 1)))
	require.Equal(t, strings.Replace(path, ".csv", ".3.csv", 1), server.Call("export", table).Get("path"))
	require.Equal(t, "edited", string(exported(first)))
	require.NoFileExists(t, home.Path("elsewhere"))

	server.Fail("export", args{"format": "csv"}, "one of runs, batch and session_id")
	server.Fail("export", args{"format": "csv", "runs": run, "path": "mine.csv"}, "path")
	server.Fail("export", args{"format": "../csv", "runs": run}, "parquet")
	server.Fail("export", args{"format": "csv", "runs": 999}, "999")
	server.Fail("export", args{"format": "csv", "runs": run, "signals": []string{"nonsense"}}, "nonsense")
	server.Fail("export", args{"format": "bundle", "runs": run, "per_trial": true}, "per_trial is for")
	server.Fail("export", args{"format": "gif", "runs": []uint64{run, server.Call("reset", on("main")).Run}}, "one run, not 2")
	require.Len(t, testkit.Must(os.ReadDir(folder)), 3, "a failure leaves nothing")
}
