//go:build linux

package project

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

func TestMuJoCoFromAPythonPackage(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	deps, folder := t.TempDir(), run(t, ".", nil, testkit.Python(t), "-c", "import mujoco; print(*mujoco.__path__, end='')")
	output, err := fetch(t, deps, "MUJOCO_DIR="+folder)
	require.NoError(t, err, output)
	require.NotContains(t, output, "untested")
	require.FileExists(t, filepath.Join(deps, "mujoco/lib/libmujoco.so"))
}

// The layout is that which the wheel's setup.py makes.
func TestALaterMuJoCoFromAWheel(t *testing.T) {
	t.Parallel()
	const layOut = `mkdir -p mujoco/include mujoco/plugin mujoco-1.dist-info/licenses && cp -RL "$0" mujoco/include/ &&
touch "mujoco/$1" mujoco/plugin/libsensor mujoco-1.dist-info/licenses/LICENSE &&
sed -i "s/define mjVERSION_HEADER .*/define mjVERSION_HEADER $2/" mujoco/include/mujoco/mujoco.h`
	wheel := func(library, version string) string {
		packages := t.TempDir()
		run(t, packages, nil, "bash", "-c", layOut, inCheckout(t, ".deps/mujoco/include/mujoco"), library, version)
		return packages + "/mujoco"
	}
	for library, files := range map[string][]string{
		"libmujoco.so.40.1.0": {"lib/libmujoco.so", "lib/libmujoco.so.40.1.0", "bin/mujoco_plugin/libsensor"},
		"libmujoco.40.1.0.dylib": {
			"lib/libmujoco.dylib", "lib/mujoco.framework/Versions/A/libmujoco.40.1.0.dylib",
			"lib/mujoco.framework/Versions/bin/mujoco_plugin/libsensor",
		},
	} {
		deps, folder := t.TempDir(), wheel(library, "40001000")
		output, err := fetch(t, deps, "MUJOCO_DIR="+folder)
		require.NoError(t, err, output)
		require.Contains(t, output, "MuJoCo 40.1.0 is untested")
		require.NoError(t, os.RemoveAll(folder))

		output, err = fetch(t, deps, "MUJOCO_DIR="+wheel(library, "3009000"))
		require.Error(t, err)
		require.Contains(t, output, "has version 3.9.0, and 3.12.0 or later is needed")
		output, err = fetch(t, deps)
		require.NoError(t, err, "the chosen one stays: %s", output)
		for _, file := range append(files, "../licenses/mujoco/LICENSE") {
			testkit.Must(os.Stat(filepath.Join(deps, "mujoco", file)))
		}
	}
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

// It runs the bundle as a desktop client does: unpacked, by its manifest, in "/" and with a short PATH.
func TestTheBundleForDesktopClientsRuns(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	tree := h.Path("dist/mujoco-mcp-1.2.3-linux-amd64")
	run(t, h.Dir, nil, "sh", "-c", `mkdir -p "$0/bin" "$0/lib" "$0/share" && ln -s "$1" "$0/bin/mujoco-mcp"`, tree, harness.Binary)
	h.Write("dist/mujoco-mcp-1.2.3-darwin-arm64.mcpb", "from another machine")
	h.Write("dist/mujoco-mcp-1.2.2-linux-amd64.mcpb", "of another release")
	run(t, h.Dir, []string{"ZIPOPT=-0"}, inCheckout(t, "cmd/bundle.sh"), tree, "1.2.3", "linux")
	runBundle(t, h, tree+".mcpb")

	var listing struct {
		Version  string
		Packages []struct{ Identifier, FileSha256 string }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, h.Path("dist/server.json"))), &listing))
	require.Equal(t, "1.2.3", listing.Version)
	require.Len(t, listing.Packages, 2)
	for _, bundle := range listing.Packages {
		_, name, _ := strings.Cut(bundle.Identifier, "/releases/download/v1.2.3/")
		require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, h.Path("dist/"+name))))), bundle.FileSha256)
	}
}

func runBundle(t *testing.T, h *harness.Home, bundle string) {
	folder := h.Path("Claude Extensions")
	archive := testkit.Must(zip.OpenReader(bundle))
	defer archive.Close()
	require.NoError(t, os.CopyFS(folder, archive))
	var manifest struct {
		Server struct {
			Config struct{ Command string } `json:"mcp_config"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, folder+"/manifest.json")), &manifest))
	start := exec.Command(strings.Replace(manifest.Server.Config.Command, "${__dirname}", folder, 1))
	start.Dir, start.Env = "/", slices.Concat(h.Env, []string{"PATH=/usr/bin:/bin"})
	client := harness.Connect(t, &sdk.CommandTransport{Command: start})
	client.Call("load_model", harness.Args{"sample": "peg", "session_id": "s"})
	require.Positive(t, client.Call("step", harness.Args{"session_id": "s"}).Number("time"))
	require.NoError(t, client.Session.Close())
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

	bundle := fromArchive.Path("release.mcpb")
	require.NoError(t, os.Rename(testkit.Must(filepath.Glob(checkout + "/dist/*.mcpb"))[0], bundle))
	const unpackAndInstall = `tar -xzf "$0"/dist/*.tar.gz && mujoco-mcp-*/install.sh && rm -r mujoco-mcp-*`
	run(t, fromArchive.Dir, fromArchive.Env, "sh", "-c", unpackAndInstall, checkout)
	require.NoError(t, os.RemoveAll(checkout))
	runBundle(t, harness.NewHome(t), bundle)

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
