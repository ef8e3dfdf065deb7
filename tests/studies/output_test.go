package studies

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestABundleReplacesNoneOfItsStudysFiles(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_KEY="+home.Path("new.key"))
	path := writeStudy(home, object{"trials": 2, "model": object{
		"file_path": "scene.xml", "attach": []object{{"file_path": "parts/ball.xml", "to": "world", "prefix": "b_"}},
	}})
	require.Contains(t, home.Run("run", path, "-o", "new.key").Stderr, "would replace")

	home.Write("study/scene.xml", `<mujoco><include file="slider.xml"/><compiler meshdir="meshes"/>
		<asset><mesh file="tip.obj"/></asset></mujoco>`)
	home.Write("study/meshes/tip.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
	home.Write("study/parts/ball.xml", `<mujoco><worldbody><body name="ball" pos="0 9 9"><geom size=".1"/></body></worldbody></mujoco>`)
	require.NoError(t, os.Symlink("race.py", home.Path("study/link")))
	for _, name := range []string{"race.json", "race.py", "link", "scene.xml", "slider.xml", "meshes/tip.obj", "parts/ball.xml"} {
		input := home.Path("study/" + name)
		before := read(input)
		out := home.Run("run", path, "--store", home.Store, "-o", input)
		require.Equal(t, 2, out.Status, name)
		require.Contains(t, out.Stderr, "would replace")
		require.Equal(t, before, read(input))
	}
	require.NotContains(t, home.MustRun("log", home.Store, "--runs"), "trial-")
	home.MustRun("run", path, "--store", home.Store, "-o", home.Write("older", "any other file"))
	home.MustRun("verify", "older", "--whole")
}

func TestAReportReplacesNeitherItsSealNorItsSigner(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.MustRun("run", writeStudy(home, object{"trials": 1}), "--store", home.Store)
	for name, text := range map[string]string{"seal": home.MustRun("seal", home.Store), "signer": home.MustRun("seal", "--public-key")} {
		home.Write(name, text)
	}
	for _, name := range []string{"seal", "signer"} {
		before := read(home.Path(name))
		require.Contains(t, home.Run("report", home.Store, "--all", "--seal", "seal", "--signer", "signer", "-o", name).Stderr, "would replace")
		require.Equal(t, before, read(home.Path(name)))
	}
}

// This runs the container's script, with folders in place of its volumes.
func TestTheKubernetesJobSignsWithTheKeyOfItsSecret(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_KEY="+home.Path("secret/signing.key"))
	signer := home.Write("signer.txt", home.MustRun("seal", "--public-key"))
	require.NoError(t, os.Chmod(home.Path("secret/signing.key"), 0o644)) // a Secret's default mode
	require.NoError(t, os.Rename(writeStudy(home, nil), home.Path("study/study.json")))
	require.NoError(t, os.Mkdir(home.Path("private"), 0o777))

	script := regexp.MustCompile(`(?s)- \|\n(.*)`).FindStringSubmatch(read(inCheckout("docs/examples/study-job.yaml")))[1]
	script = strings.NewReplacer("/secret/", home.Path("secret")+"/", "/private/", home.Path("private")+"/").Replace(script)
	verify := []any{"verify", "--whole", "--signer", signer}
	for _, index := range "01234567" {
		pod := exec.CommandContext(t.Context(), "sh", "-ec", script)
		pod.Dir = home.Path("study")
		pod.Env = append(slices.Clip(home.Env),
			"JOB_COMPLETION_INDEX="+string(index), "PATH="+filepath.Dir(harness.Binary)+":"+os.Getenv("PATH"))
		output, err := pod.CombinedOutput()
		require.NoError(t, err, "%s", output)
		verify = append(verify, "study/shard-"+string(index)+".bundle")
	}
	require.Regexp(t, `^ok 20 of 20 trials`, home.MustRun(verify...))
}
