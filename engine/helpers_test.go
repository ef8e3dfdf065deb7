package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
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

// compileAt loads a model as the server does. Its other files are found from path.
func compileAt(t testing.TB, path, xml string) *engine.Model {
	t.Helper()
	library := compiler.NewLibrary(compiler.DefaultSettings())
	loaded, err := library.Load(t.Context(), compiler.Input{Path: path, Text: []byte(xml)}, func(content.Hash) bool { return true })
	require.NoError(t, err)
	t.Cleanup(library.Close)
	t.Cleanup(loaded.Release)
	return loaded.Model
}

func compile(t testing.TB, xml string) *engine.Model {
	t.Helper()
	return compileAt(t, "m.xml", xml)
}

// fixtureXML is a model of testdata. Each has a body named "subject".
func fixtureXML(t testing.TB, name string) string {
	xml, err := os.ReadFile(filepath.Join("testdata", name+".xml"))
	require.NoError(t, err)
	return string(xml)
}

func fixture(t testing.TB, name string) *engine.Model { return compile(t, fixtureXML(t, name)) }

var fixtures = []string{"sleep", "delays", "inputs", "flex", "ceiling", "touch"}

func start(t testing.TB, model *engine.Model) *engine.Sim {
	t.Helper()
	sim, err := engine.NewSim(model, configs.Config{})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func apply(t testing.TB, sim *engine.Sim, command engine.Command) engine.Outcome {
	t.Helper()
	outcome, err := sim.Apply(command, nil)
	require.NoError(t, err)
	return outcome
}

func steps(count int) *engine.Step { return &engine.Step{NSteps: &count} }

// command decodes a call's arguments.
func command(t testing.TB, name, arguments string) engine.Command {
	t.Helper()
	decoded := calls.Find(name).New()
	require.NoError(t, args.DecodeWithout("session_id", []byte(arguments), decoded))
	return decoded.Command()
}

// refuse requires that a command fails with the phrase and changes nothing, not even what comes next.
func refuse(t *testing.T, sim *engine.Sim, command engine.Command, phrase string) error {
	t.Helper()
	before := sim.State().Clone()
	_, err := sim.Apply(command, nil)
	require.ErrorContains(t, err, phrase)
	requireSame(t, sim.Model, before, sim.State())
	require.Equal(t, before.Physics.Integration[1:1+sim.Model.NQ], sim.Qpos())
	return err
}

func requireSame(t testing.TB, model *engine.Model, expected, actual *engine.State, context ...any) {
	t.Helper()
	require.Nil(t, model.FirstDifference(expected, actual), context...)
	require.Equal(t, expected.Hash(), actual.Hash(), context...)
}

func world(bodies string) string {
	return `<mujoco><worldbody><geom name="floor" type="plane" size="1 1 .1"/>` + bodies + `</worldbody></mujoco>`
}

const restingBox = `<body name="subject" pos="0 0 .1"><freejoint/><geom name="box" type="box" size=".1 .1 .1" mass="1"/></body>`
