package compiler_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

func TestMain(m *testing.M) {
	compiler.RunIfChild()
	// Each compiler that the tests start would otherwise linger for a second under the race detector.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

type files map[string]string

// write makes the files in a new folder, and returns it.
func (f files) write(t *testing.T) string {
	dir := t.TempDir()
	f.writeIn(t, dir)
	return dir
}

func (f files) writeIn(t *testing.T, dir string) {
	for name, text := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func load(t *testing.T, settings compiler.Settings, input compiler.Input) (*compiler.Loaded, error) {
	loaded, err := compiler.NewLibrary(settings).Load(t.Context(), input, func(content.Hash) bool { return false })
	if err == nil {
		t.Cleanup(loaded.Release)
	}
	return loaded, err
}

func mustLoad(t *testing.T, settings compiler.Settings, path string) *compiler.Loaded {
	t.Helper()
	loaded, err := load(t, settings, compiler.Input{Path: path})
	require.NoError(t, err)
	return loaded
}

func loadText(t *testing.T, settings compiler.Settings, xml string) error {
	_, err := load(t, settings, compiler.Input{Path: "model.xml", Text: []byte(xml)})
	return err
}

func cached(t *testing.T) compiler.Settings {
	settings := compiler.DefaultSettings()
	settings.CacheDir = t.TempDir()
	return settings
}

// requireRebuilds compiles the model again from what was captured, with no cache.
func requireRebuilds(t *testing.T, loaded *compiler.Loaded) {
	t.Helper()
	lease, err := compiler.NewLibrary(compiler.DefaultSettings()).Rebuild(context.Background(), &loaded.Sources, blobsOf(loaded))
	require.NoError(t, err)
	defer lease.Release()
	require.Equal(t, content.Sum(loaded.MJB()), content.Sum(lease.MJB()))
}

// tetrahedron is an OBJ mesh that weighs side³/6 tonnes. Its first vertex is not needed, but is counted.
func tetrahedron(side float64) string {
	return fmt.Sprintf("v 0 0 0\nv 0 0 0\nv %[1]g 0 0\nv 0 %[1]g 0\nv 0 0 %[1]g\nf 2 4 3\nf 2 3 5\nf 2 5 4\nf 3 4 5\n", side)
}

// slider is a model whose one body, a mesh, is pushed by 1 N. head goes before its assets.
func slider(head, mesh string) string {
	return `<mujoco>` + head + `<option gravity="0 0 0"/><asset><mesh name="m" file="` + mesh + `"/></asset>
<worldbody><body name="Körper"><joint name="x" type="slide"/><geom type="mesh" mesh="m"/></body></worldbody>
<actuator><general joint="x" biastype="affine" biasprm="1"/></actuator></mujoco>`
}

// requireSide finds the size of a slider's tetrahedron from how it accelerates.
func requireSide(t *testing.T, side float64, loaded *compiler.Loaded) {
	t.Helper()
	sim, err := engine.NewSim(loaded.Model, configs.Config{})
	require.NoError(t, err)
	defer sim.Close()
	_, err = sim.Apply(&engine.Step{}, nil)
	require.NoError(t, err)
	require.InEpsilon(t, 1000*side*side*side/6, loaded.Timestep/sim.Qvel()[0], 1e-5)
}
