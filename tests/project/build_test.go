//go:build linux

package project

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// fetch runs the script that gets MuJoCo, with no source but those in env.
func fetch(t *testing.T, deps string, env ...string) (string, error) {
	nowhere := []string{"MUJOCO_DIR=", "CONDA=", "MUJOCO_RELEASES=file://" + t.TempDir()}
	return try(t.TempDir(), append(nowhere, env...), inCheckout(t, "engine/mujoco/fetch.sh"), deps)
}

func TestMuJoCoFromAFolder(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	deps, library := t.TempDir(), "mujoco/lib/libmujoco.so"
	output, err := fetch(t, deps, "MUJOCO_DIR="+inCheckout(t, ".deps/mujoco"))
	require.NoError(t, err, output)
	require.FileExists(t, filepath.Join(deps, library))

	output, err = fetch(t, deps, "MUJOCO_DIR="+t.TempDir())
	require.Error(t, err)
	require.Contains(t, output, "MUJOCO_DIR")
	output, err = fetch(t, deps)
	require.NoError(t, err, "the earlier MuJoCo is kept: %s", output)
}

// The layout is that of the release's disk image. The files are stand-ins, since nothing here links them.
func TestMuJoCoFromAMacRelease(t *testing.T) {
	t.Parallel()
	release, library := filepath.Join(t.TempDir(), "MuJoCo 3"), "libmujoco."+mujoco.Version()+".dylib"
	const layOut = `mkdir -p "$0" && cd "$0" && mkdir -p mujoco.framework/Versions/A MuJoCo.app/Contents/{Frameworks,MacOS/mujoco_plugin} &&
touch THIRD_PARTY_NOTICES.txt MuJoCo.app/Contents/MacOS/mujoco_plugin/libsensor.dylib "mujoco.framework/Versions/A/$1" &&
cp -RL "$2" mujoco.framework/Versions/A/Headers && ln -s A mujoco.framework/Versions/Current &&
ln -s Versions/Current/Headers mujoco.framework/Headers && cp -R mujoco.framework MuJoCo.app/Contents/Frameworks/`
	run(t, ".", nil, "bash", "-c", layOut, release, library, inCheckout(t, ".deps/mujoco/include/mujoco"))
	deps := t.TempDir()
	for _, folder := range []string{"/MuJoCo.app", "/mujoco.framework", ""} {
		output, err := fetch(t, deps, "MUJOCO_DIR="+release+folder)
		require.NoError(t, err, output)
	}
	require.NoError(t, os.RemoveAll(release+"/MuJoCo.app"))
	output, err := fetch(t, deps, "MUJOCO_DIR="+release)
	require.Error(t, err)
	require.Contains(t, output, "no MuJoCo.app")

	require.NoError(t, os.RemoveAll(release))
	for _, file := range []string{
		"mujoco/include/mujoco/mujoco.h", "mujoco/lib/libmujoco.dylib", "licenses/mujoco/THIRD_PARTY_NOTICES.txt",
		"mujoco/lib/mujoco.framework/Versions/bin/mujoco_plugin/libsensor.dylib",
	} {
		_, err = os.Stat(filepath.Join(deps, file))
		require.NoError(t, err)
	}
}

func TestMuJoCoFromAnArchive(t *testing.T) {
	t.Parallel()
	releases, version := t.TempDir(), mujoco.Version()
	name := "mujoco-" + version + "-linux-" + strings.TrimSpace(run(t, ".", nil, "uname", "-m")) + ".tar.gz"
	archive := filepath.Join(releases, version, name)
	require.NoError(t, os.Mkdir(filepath.Dir(archive), 0o755))
	run(t, inCheckout(t, ".deps"), nil, "tar", "-czhf", archive, "mujoco/include/mujoco", "mujoco/lib/libmujoco.so", "mujoco/bin/mujoco_plugin")
	site := httptest.NewServer(http.FileServer(http.Dir(releases)))
	defer site.Close()
	publish := func(content string) {
		require.NoError(t, os.WriteFile(archive+".sha256", fmt.Appendf(nil, "%x  %s\n", sha256.Sum256([]byte(content)), name), 0o644))
	}
	deps := t.TempDir()
	refused := func(cause string) {
		output, err := fetch(t, deps, "MUJOCO_RELEASES="+site.URL)
		require.Error(t, err)
		require.Contains(t, output, cause)
		require.Empty(t, run(t, deps, nil, "ls", "-A"))
	}

	refused("could not download " + site.URL + "/" + version + "/" + name + ".sha256")
	publish("another archive")
	refused("but the published one is")
	publish(read(t, archive))
	output, err := fetch(t, deps, "MUJOCO_RELEASES="+site.URL)
	require.NoError(t, err, output)
	require.FileExists(t, filepath.Join(deps, "mujoco/bin/mujoco_plugin/libactuator.so"))
}

func TestAReleaseHasTheLicencesOfWhatIsLinkedIn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	tree := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(tree, "bin"), 0o755))
	require.NoError(t, os.Symlink(harness.NewHome(t).Command().Path, filepath.Join(tree, "bin/mujoco-mcp")))
	run(t, inCheckout(t, "."), nil, inCheckout(t, "cmd/stage.sh"), tree)
	for _, file := range []string{
		"go/LICENSE",
		"gonum.org/v1/gonum/LICENSE",
		"gonum.org/v1/gonum/THIRD_PARTY_LICENSES/Cephes-LICENSE",
		"golang.org/x/image/font/gofont/ttfs/README",
	} {
		require.FileExists(t, filepath.Join(tree, "share/licenses", file))
	}
}

// The linker reads an argument that starts with "@", as a Mac's search path does, as the name of a file of arguments.
func TestTheReleaseFlagsLinkForAMac(t *testing.T) {
	t.Parallel()
	commands := run(t, inCheckout(t, "."), []string{"MAKEFLAGS="}, "make", "--dry-run", "release-tree", "ORIGIN=@executable_path")
	flags := regexp.MustCompile(`-ldflags '(.*?)'`).FindStringSubmatch(commands)[1]
	require.Contains(t, flags, "@executable_path/../lib")
	h := harness.NewHome(t)
	h.Write("main.go", "package main\n\nfunc main() {}\n")
	run(t, h.Dir, []string{"CGO_ENABLED=0", "GOFLAGS="}, "go", "build", "-ldflags", flags, "main.go")
	require.FileExists(t, h.Path("main"))
}

// It builds the last commit from nothing, so only "make torture" runs it.
func TestInstallOutlivesItsCheckout(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	checkout, fromClone, fromArchive := filepath.Join(t.TempDir(), "a checkout"), harness.NewHome(t), harness.NewHome(t)
	run(t, ".", nil, "git", "clone", "--quiet", "file://"+inCheckout(t, "."), checkout)
	env := []string{"MUJOCO_DIR=" + inCheckout(t, ".deps/mujoco"), "GOFLAGS=", "MAKEFLAGS="}
	run(t, checkout, env, "make", "install", "dist", "PREFIX="+fromClone.Path(".local"))

	start := fromClone.Command()
	start.Path, start.Env = filepath.Join(checkout, "start.sh"), append(append(os.Environ(), env...), "MUJOCO_MCP_STORE="+fromClone.Store)
	client := harness.Connect(t, &sdk.CommandTransport{Command: start})
	client.Call("load_model", harness.Args{"sample": "pendulum"})
	require.NoError(t, client.Session.Close())

	const unpackAndInstall = `tar -xzf "$0"/dist/*.tar.gz && mujoco-mcp-*/install.sh && rm -r mujoco-mcp-*`
	run(t, fromArchive.Dir, fromArchive.Env, "sh", "-c", unpackAndInstall, checkout)
	require.NoError(t, os.RemoveAll(checkout))

	for _, h := range []*harness.Home{fromClone, fromArchive} {
		program, tree := h.Path(".local/bin/mujoco-mcp"), h.Path(".local/lib/mujoco-mcp")
		require.Contains(t, run(t, "/", h.Env, program, "demo"), "reproduce bit for bit")
		doctor := run(t, "/", h.Env, program, "doctor")
		require.Regexp(t, `ok +plugins`, doctor)
		require.Contains(t, doctor, "from "+tree+"/lib/libmujoco")
		for _, built := range []string{"mujoco-mcp", "mujoco-mcp-viewer"} {
			require.Regexp(t, `(?m)R(UN)?PATH +\$ORIGIN/\.\./lib$`, run(t, tree, nil, "objdump", "-p", "bin/"+built))
			require.NotContains(t, run(t, tree, nil, "ldd", "bin/"+built), "not found")
		}
		require.Contains(t, read(t, h.Path(".local/share/bash-completion/completions/mujoco-mcp")), "complete ")
		require.FileExists(t, filepath.Join(tree, "share/licenses/go.etcd.io/bbolt/LICENSE"))

		run(t, "/", h.Env, filepath.Join(tree, "install.sh"), "--uninstall")
		require.Empty(t, run(t, h.Dir, nil, "find", ".local", "!", "-type", "d"))
	}
}
