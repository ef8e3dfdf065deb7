package restart

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// withMount prepares the binary to run where folder is seen at place too.
func withMount(t *testing.T, home *harness.Home, folder, place string, arguments ...string) *exec.Cmd {
	if exec.Command("unshare", "-m", "true").Run() != nil {
		testkit.Missing(t, "the right to mount", "run it as root")
	}
	const script = `mount --bind "$1" "$2" && shift 2 && exec env "$@"`
	cmd := exec.Command("unshare", append([]string{"-m", "sh", "-c", script, "sh", folder, place}, arguments...)...)
	cmd.Dir, cmd.Env = home.Dir, home.Env
	return cmd
}

func TestATerminalFindsWhatADesktopClientRecorded(t *testing.T) {
	t.Parallel()
	terminal := defaultHome(t)
	desktop := *terminal
	desktop.Dir = "/"
	server := desktop.Start()
	begin(server, "from-the-desktop", 1)
	server.Stop()

	out := terminal.Run("log")
	require.Contains(t, out.Stdout, "from-the-desktop")
	require.Contains(t, out.Stderr, server.Store()+", which was recorded from /")
	require.Contains(t, terminal.Run("prune", "--older-than", "0s").Stderr, "no server has recorded anything")

	own := terminal.Start()
	own.Stop()
	require.Contains(t, terminal.Run("log").Stderr, own.Store())
}

func TestTheErrorOfARelativePathNamesTheFolderAndTheLogDoesNot(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server, folder := home.Start(), "working directory is "+home.Dir
	server.Fail("load_model", harness.Args{"file_path": "robots/arm.xml"}, "robots/arm.xml", folder)
	server.Fail("load_model", harness.Args{"xml_string": `<mujoco><include file="arm.xml"/></mujoco>`}, "arm.xml", folder)
	require.NotContains(t, server.Fail("load_model", harness.Args{"file_path": "/robots/arm.xml"}).Text, folder)
	require.NotContains(t, fmt.Sprint(home.Events()), home.Dir)
}

func TestHomebrewsFFmpegIsFoundOffThePath(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	viewertest.NeedPrograms(t, "ffmpeg")
	home := harness.NewHome(t)
	export := func() *harness.Reply {
		cmd := withMount(t, home, home.Path("opt"), "/opt", "PATH=/nowhere", harness.Binary, "--store", home.Store)
		client := harness.Connect(t, &sdk.CommandTransport{Command: cmd})
		defer client.Session.Close()
		client.Call("load_model", harness.Args{"sample": "pendulum", "session_id": "s", "replace": true})
		client.Call("step", harness.Args{"session_id": "s"})
		return client.Send("export", harness.Args{"session_id": "s", "format": "mp4", "view": harness.Args{"width": 64, "height": 64}}, nil)
	}
	require.NoError(t, os.MkdirAll(home.Path("opt/homebrew/bin"), 0o755))
	require.Contains(t, export().Text, "needs ffmpeg")
	require.NoError(t, os.Symlink(testkit.Must(exec.LookPath("ffmpeg")), home.Path("opt/homebrew/bin/ffmpeg")))
	require.Positive(t, export().Number("bytes"))
}

// On a Mac, "cd work" enters Work and leaves PWD as it was typed. A mount gives a folder such a second name.
func TestTheDefaultStoreDoesNotDependOnHowTheFolderWasTyped(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	folder, typed := home.Path("Work"), home.Path("work")
	require.NoError(t, os.Mkdir(folder, 0o755))
	require.NoError(t, os.Mkdir(typed, 0o755))
	home.Dir = folder
	server := home.Start()
	server.Stop()
	output, err := withMount(t, home, folder, typed, "PWD="+typed, harness.Binary, "log").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), server.Store())
}
