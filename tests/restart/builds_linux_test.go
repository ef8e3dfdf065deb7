package restart

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// These tests check that a client is served by its own build and engine, and in its own environment.

func with(home *harness.Home, variables ...string) *harness.Home {
	changed := *home
	changed.Env = slices.Concat(home.Env, variables)
	return &changed
}

// install puts a file in place as an installer does, by a rename.
func install(t *testing.T, path string, data []byte) {
	require.NoError(t, os.WriteFile(path+".new", data, 0o700))
	require.NoError(t, os.Rename(path+".new", path))
}

// copyMuJoCo gives a home whose servers load a copy of the library that server has, and the copy's path.
func copyMuJoCo(t *testing.T, home *harness.Home, server *harness.Server) (*harness.Home, string) {
	mapped := testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/maps", server.Cmd.Process.Pid)))
	original := string(regexp.MustCompile(`/\S+/libmujoco\.so\S*`).Find(mapped))
	copied := home.Write("mujoco/lib/"+filepath.Base(original), string(testkit.Must(os.ReadFile(original))))
	require.NoError(t, os.Symlink(filepath.Join(original, "../../bin"), home.Path("mujoco/bin")))
	return with(home, "LD_LIBRARY_PATH="+filepath.Dir(copied)+":"+filepath.Dir(original)), copied
}

func TestAClientWithAnotherMuJoCoIsNotGivenTheFirsts(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	first := home.Start()
	other, library := copyMuJoCo(t, home, first)
	require.Equal(t, first.Host(), other.Start().Host(), "the same bytes are the same engine")

	install(t, library, append(testkit.Must(os.ReadFile(library)), 0))
	refused := other.Run()
	require.Equal(t, 2, refused.Status)
	require.Regexp(t, "another engine.*another build of the MuJoCo library.*--store", refused.Stderr)
}

func TestAClientWithOtherMathsIsNotGivenTheFirsts(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	engineOf := func(home *harness.Home, flags ...string) any {
		return home.Start(append(flags, "--sample", "pendulum")...).Call("get_provenance", on("main")).Get("engine")
	}
	older := with(home, otherMaths)
	want := engineOf(older, "--store", home.Path("older"))
	if reflect.DeepEqual(want, engineOf(home, "--store", home.Path("newer"))) {
		testkit.Missing(t, "a C library with two kinds of maths", "glibc on an x86-64 CPU with FMA")
	}
	require.Equal(t, want, engineOf(older))
	refused := home.Run()
	require.Equal(t, 2, refused.Status)
	require.Regexp(t, "another engine.*C library's maths.*--store", refused.Stderr)
}

func TestTheSharedProcessHasNothingOfItsFirstClientsEnvironment(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewProject(t)
	first := with(home, "TMPDIR="+home.Path("removed"), "MUJOCO_MCP_ISAAC_TOKEN=private", "MUJOCO_GL=none").Start()
	second := home.Start("--sample", "pendulum")
	run := second.Call("step", steps("main", 10)).Run
	second.Call("export", args{"format": "gif", "runs": run, "view": args{"width": 64, "height": 48}})
	require.NotRegexp(t, "private|removed|MUJOCO_GL", string(testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", first.Host())))))
}

func newModel(name string) args {
	return args{"xml_string": fmt.Sprintf(`<mujoco model=%q/>`, name)}
}

// macOS has no way to start a program that was replaced, so there its own file counts as the library does here.
func TestAServerStartsNoChildOnAnotherMuJoCo(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	probe := home.Start()
	other, library := copyMuJoCo(t, home, probe)
	probe.Stop()
	server := with(other, "XDG_CACHE_HOME="+home.Path("cache")).Start("--sample", "pendulum")
	same := testkit.Must(os.ReadFile(library))
	install(t, library, same)
	server.Call("load_model", newModel("installed again"))

	install(t, library, append(same, 0))
	server.Fail("load_model", newModel("upgraded"), library, "was replaced", "start them again")
	server.Fail("render", on("main"), "was replaced")
	last := server.Call("step", on("main"))
	server.Stop()
	require.Equal(t, last.StateHash, other.Start().Call("get_state", on("main")).StateHash)
}

func TestARebuiltServerGoesOnWithItsOwnBuild(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	program := home.Path("mujoco-mcp")
	install(t, program, testkit.Must(os.ReadFile(harness.Binary)))
	testkit.Await(t, "the copy to start", func() bool { // another test's fork may still have it open
		version := home.Command("--version")
		version.Path = program
		return version.Run() == nil
	})
	command := with(home, "XDG_CACHE_HOME="+home.Path("cache")).Command("--store", home.Store)
	command.Path = program
	client := harness.Connect(t, &sdk.CommandTransport{Command: command})
	install(t, program, []byte("#!/bin/sh\nexit 1\n"))
	client.Call("load_model", newModel("rebuilt"))
}
