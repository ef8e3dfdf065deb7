package recording

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTheScriptKeepsItsOutputItsStatusAndItsSitecustomize(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	h.Write("site/sitecustomize.py", "MINE = 5\n")
	h.Env = append(h.Env, "PYTHONPATH="+h.Path("site"))
	h.Write("mine.py", "import runpy, sitecustomize\nrunpy.run_path('"+scripts+"')['plain']()\nraise SystemExit(sitecustomize.MINE)\n")
	alone := exec.Command(python, "mine.py")
	alone.Dir, alone.Env = h.Dir, h.Env
	printed, _ := alone.Output()

	out := h.Run("record", "--store", h.Store, python, "mine.py")
	assert.Equal(t, 5, out.Status, out.Stderr)
	assert.Equal(t, string(printed), out.Stdout)
	assert.NotEmpty(t, out.Stdout)
	assert.Contains(t, out.Stderr, "1 of 1 reproduce")
}

func TestASitecustomizeMayImportMuJoCoAndTheRecordersDoesNot(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	// With MUJOCO_GL=disable, mujoco does not import glfw, which would start another Python.
	h.Env = append(h.Env, "MUJOCO_GL=disable")
	assert.Equal(t, "False\n", h.Run("record", "--store", h.Store, python, "-c", "import sys; print('mujoco' in sys.modules)").Stdout)

	h.Write("site/sitecustomize.py", "open('starts', 'a').write('.')\nimport mujoco\n")
	h.Env = append(h.Env, "PYTHONPATH="+h.Path("site"))
	recorded(h, python, "plain")
	assert.Equal(t, "..", string(testkit.Must(os.ReadFile(h.Path("starts")))), "the script and its check")
}

func TestAScriptGoesOnUnderAMuJoCoThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	h.Write("mujoco.py", "__version__ = '2.1'\n")
	out := h.Run("record", "--store", h.Store, testkit.Python(t), "-c", "import mujoco; print('done')")
	assert.Equal(t, 2, out.Status)
	assert.Equal(t, "done\n", out.Stdout)
	assert.Regexp(t, "recording failed: .*mujoco 2.1 .*It takes MuJoCo 3", out.Stderr)
}

func TestWithACopyOfTheModuleAScriptRunsRecordedOrNot(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	h.Write("mujoco_mcp.py", h.MustRun("record", "--module"))
	arguments := []string{"-c", "import runpy; runpy.run_path('" + scripts + "')['results']()"}
	alone := exec.Command(python, arguments...)
	alone.Dir, alone.Env = h.Dir, h.Env
	printed, err := alone.CombinedOutput()
	require.NoError(t, err, string(printed))
	assert.Contains(t, h.Run("record", "--store", h.Store, python, arguments[0], arguments[1]).Stderr, "success rate 50")
}

func TestWhatAKilledScriptHadSteppedIsKept(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	assert.Equal(t, 128+int(syscall.SIGKILL), record(h, testkit.Python(t), "killed").Status)
	assert.EqualValues(t, 5003, h.Replays())

	// It may have had more episodes to run.
	assert.Contains(t, h.MustRun("log", h.Store, "--batches"), "stopped")
	h.MustRun("export", h.Store, "--all", "-o", "all.bundle")
	for _, path := range []string{h.Store, "all.bundle"} {
		assert.Regexp(t, `1 of at least 1 trials.*did not end well`, h.MustRun("verify", path))
		assert.Equal(t, 1, h.Run("verify", path, "--whole").Status)
		assert.Equal(t, 1, h.Run("verify", path, "--require", h.Write("require.json", `{"errors": "== 0"}`)).Status)
	}
}

func TestAProcessThatOutlivesTheScriptKeepsItsSteps(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	cmd := exec.Command(harness.Binary, "record", "--store", h.Store, testkit.Python(t), scripts, "outlived")
	cmd.Dir, cmd.Env = h.Dir, h.Env
	_ = testkit.Must(cmd.StdinPipe()) // it closes once the command has ended
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, string(printed))
	assert.EqualValues(t, 5003, h.Replays())
}

func TestASignalIsTheScriptsToAnswer(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	cmd := exec.Command("nohup", harness.Binary, "record", "--store", h.Store, testkit.Python(t), scripts, "terminated")
	cmd.Dir, cmd.Env = h.Dir, h.Env
	output := bufio.NewReader(testkit.Must(cmd.StdoutPipe()))
	require.NoError(t, cmd.Start())
	assert.Equal(t, "ready\n", testkit.Must(output.ReadString('\n')))
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, cmd.Wait(), "exit status 7")
	assert.EqualValues(t, 120, h.Replays())
}

func TestTwoScriptsInOneFolderAreRecordedAtOnce(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	first := exec.Command(harness.Binary, "record", python, scripts, "terminated")
	first.Dir, first.Env = h.Dir, h.Env
	output := bufio.NewReader(testkit.Must(first.StdoutPipe()))
	require.NoError(t, first.Start())
	assert.Equal(t, "ready\n", testkit.Must(output.ReadString('\n')))
	assert.Regexp(t, "recorded 1 episode .*/record-2\n", h.Run("record", python, scripts, "plain").Stderr)
	require.NoError(t, first.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, first.Wait(), "exit status 7")
}

func TestTheScriptGoesOnWhenTheStoreCannotGrow(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	const limited = `ulimit -f 4096; exec "$@"` // in blocks of 512 bytes
	cmd := exec.Command("sh", "-c", limited, "sh", harness.Binary, "record", "--store", h.Store, testkit.Python(t), scripts, "long", "60000")
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = h.Dir, h.Env, &complaints
	printed, err := cmd.Output()
	assert.EqualError(t, err, "exit status 2")
	assert.Equal(t, "done\n", string(printed))
	assert.Regexp(t, "recording failed: .*file too large", complaints.String())
}

func TestACommandThatStepsNothingIsToldWhatCannotBeSeen(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	out := h.Run("record", "--store", h.Store, testkit.Python(t), "-c", "import mujoco")
	assert.Equal(t, 2, out.Status)
	assert.Regexp(t, "nothing was recorded.*MJX", out.Stderr)
	assert.Equal(t, 127, h.Run("record", "--store", h.Store, "./absent").Status)
}

func TestABundleHasTheModelOnceAndNotTheCommand(t *testing.T) {
	t.Parallel()
	h, python := harness.NewHome(t), testkit.Python(t)
	h.Env = append(h.Env, "TOKEN=secret")
	require.Zero(t, h.Run("record", "--store", h.Store, "-o", "all.bundle", python, scripts, "threads", "--token=secret").Status)
	// The model's file and its listing, the build, the start that all share, and four tapes.
	assert.Regexp(t, `4 of 4 trials(.|\n)* 4 runs and 8 blobs`, h.MustRun("verify", "all.bundle"))
	assert.NotContains(t, string(testkit.Must(os.ReadFile(h.Path("all.bundle")))), "secret")
	assert.Contains(t, h.MustRun("replay", "all.bundle", "--python", python), "identical: 4 runs")
}
