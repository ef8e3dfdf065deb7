package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
)

func setting(t *testing.T, entries string) engine.Command {
	return configure(t, `{"set":{`+entries+`}}`)
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	sim := start(t, fixture(t, "parameters"))
	apply(t, sim, setting(t, `"option.gravity":[0,0,-1]`))
	for entries, phrase := range map[string]string{
		`"gravity":[0,0,0]`:                                  "a path is option.FIELD or KIND:NAME.FIELD",
		`"body:ball.mas":1`:                                  `did you mean "mass"`,
		`"body:bal.mass":1`:                                  `no body is named "bal"`,
		`"body:z*.mass":1`:                                   `no body is named "z*"`,
		`"body:world.mass":1`:                                "the world body cannot be changed",
		`"body:ball.mass":0`:                                 "config.set: body:ball.mass: cannot be [0]: a moving body needs mass",
		`"body:*.mass":{"add":-0.9}`:                         "body:ball.mass: cannot be [-0.4]",
		`"body:ball.inertia":[1,1,3]`:                        "above the sum of the other two",
		`"body:ball.quat":[0,0,0,0]`:                         "cannot be zero",
		`"body:ball.mass":{"scale":2,"add":1}`:               `give a value, {"scale": x} or {"add": x}`,
		`"body:ball.pos":{"add":[1,2]}`:                      "that many or one, not 2",
		`"body:ball.pos":{"scale":1e300}`:                    "nothing beyond",
		`"option.gravity":-1.6`:                              "takes 3 number(s), not 1",
		`"option.timestep":0`:                                "above 0",
		`"geom:mesh.size":1`:                                 "comes from its asset",
		`"geom:cube.size":[0.1,0,0.1]`:                       "above 0",
		`"geom:cube.size":0.1`:                               "takes 3 number(s), not 1",
		`"geom:cube.solref":[0.02,-1]`:                       "both above 0",
		`"geom:cube.solimp":{"scale":2}`:                     "from 0 to 1",
		`"joint:loose.range":[0,1]`:                          "a free joint has no range",
		`"joint:elbow.range":[1,0]`:                          "lo below hi",
		`"joint:wrist.range":[-1,1]`:                         "the largest angle",
		`"joint:elbow.damping":-1`:                           "cannot be negative",
		`"actuator:press.kp":1`:                              "it is no servo",
		`"actuator:spin.kp":1`:                               "it is no servo",
		`"geom:cube.friction":1},"friction":{"cube":[1,1,1]`: "gives it too",
	} {
		_ = refuse(t, sim, setting(t, entries), phrase)
		require.Equal(t, [3]float64{0, 0, -1}, sim.Actual().Gravity)
	}
}

func TestSettingsThatCannotActAreReported(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, strings.NewReplacer(`density="1" `, ``, `name="elbow"`, `name="elbow" limited="false"`).Replace(fixtureXML(t, "parameters"))))
	for entries, phrase := range map[string]string{
		`"body:*.mass":{"scale":2},"joint:*.range":{"scale":2},"geom:*.solref":0.01,"body:ball.pos":[0,0,1]`: "",
		`"option.wind":[1,0,0]`:                                    "in a vacuum",
		`"body:table.mass":2`:                                      "no joint lets the body move",
		`"joint:elbow.damping":{"scale":2}`:                        "it scales 0",
		`"joint:elbow.range":[-1,1]`:                               `limited="false"`,
		`"joint:shoulder.range":[-45,45]`:                          "in radians",
		`"geom:floor.size":[1,1,1]`:                                "a plane has no end",
		`"geom:cube.solref":0.001`:                                 "MuJoCo uses 0.004",
		`"geom:cube.friction":0.1`:                                 "the larger friction",
		`"joint:elbow.stiffness":1e9`:                              `joint "elbow" is too stiff`,
		`"body:ba*.mass":1,"body:ball.mass":2`:                     "given more exactly elsewhere",
		`"body:paddle.pos":[0,0,1]},"keyframe":"placed","mocap":{`: `keyframe "placed" places the body`,
	} {
		apply(t, sim, setting(t, entries))
		if phrase == "" {
			require.Empty(t, sim.Warnings())
		} else {
			require.Contains(t, strings.Join(sim.Warnings(), "\n"), phrase, entries)
		}
	}
}

func TestWhatWasSetCanBeRead(t *testing.T) {
	t.Parallel()
	model := fixture(t, "parameters")
	sim := start(t, model)
	apply(t, sim, setting(t, `"body:ball.mass":{"scale":{"choice":[3]}},"body:framed.quat":[0,2,0,0],"actuator:b*.kp":{"add":1}`))
	realised := sim.Realised()
	require.Equal(t, map[string]lookup.Inputs{"body:ball.mass": {1.5}, "body:framed.quat": {0, 1, 0, 0}, "actuator:bend.kp": {9}}, realised.Set)
	require.Equal(t, "3", string(realised.Drawn["set.body:ball.mass.scale"]))

	parameters, err := set.List(sim.Actual().Model, []string{"spin", "body:ba*.mass", "option.timestep"})
	require.NoError(t, err)
	require.Equal(t, []set.Parameter{
		{Path: "option.timestep", Value: lookup.Inputs{0.002}}, {Path: "body:ball.mass", Value: lookup.Inputs{1.5}},
		{Path: "actuator:spin.kv", Value: lookup.Inputs{0.5}}, {Path: "actuator:spin.gear", Value: lookup.Inputs{1}},
		{Path: "actuator:spin.forcerange", Value: lookup.Inputs{0, 0}}, {Path: "actuator:spin.ctrlrange", Value: lookup.Inputs{0, 0}},
	}, parameters)
	_, err = set.List(model.Model, []string{"ball", "bal"})
	require.ErrorContains(t, err, `nothing that set can change is named "bal"`)
}

// Setting a parameter to the value that is listed for it must change nothing, on any model.
func TestSettingEverythingToItselfChangesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range append([]string{"parameters"}, fixtures...) {
		model := fixture(t, name)
		parameters, err := set.List(model.Model, []string{"*"})
		require.NoError(t, err)
		config := configs.Config{Set: map[string]set.Setting{}}
		for _, p := range parameters {
			config.Set[p.Path] = set.Setting{Value: p.Value}
		}
		plain, edited := start(t, model), start(t, model)
		apply(t, edited, &engine.Configure{Config: config.Template()})
		apply(t, plain, steps(50))
		apply(t, edited, steps(50))
		require.InDeltaSlice(t, plain.Qpos(), edited.Qpos(), 1e-12, name)
	}
}

func TestAChangedModelCanBeSentToTheViewer(t *testing.T) {
	t.Parallel()
	model := fixture(t, "parameters")
	sim := start(t, model)
	apply(t, sim, setting(t, `"body:ball.ipos":[0.01,0,0],"geom:cube.size":[1,2,3]`))
	require.NotEqual(t, model.Hash, sim.Actual().Hash)
	loaded, err := mujoco.LoadModel(sim.Actual().MJB())
	require.NoError(t, err)
	defer loaded.Close()
	size, err := set.List(variant.NewOriginal(loaded), []string{"geom:cube.size"})
	require.NoError(t, err)
	require.Equal(t, lookup.Inputs{1, 2, 3}, size[0].Value)
}

func TestRaysStillHitMeshesOnceAGeomHasMoved(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, `<mujoco><asset><mesh name="m" vertex="-1 -1 0  1 -1 0  0 1 0  0 0 1"/></asset>
		<worldbody><geom name="m" type="mesh" mesh="m" pos="9 0 0"/><body><site name="eye" pos="0 -.1 -2"/></body></worldbody>
		<sensor><rangefinder site="eye"/></sensor></mujoco>`))
	apply(t, sim, setting(t, `"geom:m.pos":[0,0,1]`))
	require.InDelta(t, 3, sensors(t, sim)[0], 1e-6)
}

func TestAForkWithAnotherSetWakesWhatSleeps(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, strings.Replace(world(restingBox), "<worldbody>", `<option><flag sleep="enable"/></option><worldbody>`, 1)))
	apply(t, sim, steps(1000))
	require.NotEmpty(t, sim.State().Physics.Derived, "the box sleeps")
	require.ErrorContains(t, sim.Change(template(t, `{"set":{"body:subject.pos":[0,0,1]}}`)), "sets a start position")
	require.NoError(t, sim.Change(template(t, `{"set":{"geom:floor.pos":[0,0,-1],"body:subject.ipos":[0.01,0,0]}}`)))
	apply(t, sim, steps(1000))
	require.InDelta(t, -0.9, sim.Qpos()[2], 0.01)
}

func TestASettingThatMuJoCoRefusesLeavesTheSimulationWhole(t *testing.T) {
	t.Parallel()
	xml := world(`<body sleep="init" pos="0 0 1"><freejoint/><geom name="sleeper" size=".1"/></body><body pos=".3 0 1"><freejoint/><geom size=".1"/></body>`)
	model := compile(t, strings.Replace(xml, "<worldbody>", `<option><flag sleep="enable"/></option><worldbody>`, 1))
	sim, twin := start(t, model), start(t, model)
	_ = refuse(t, sim, setting(t, `"geom:sleeper.size":0.25`), "could be slept")
	apply(t, sim, steps(20))
	apply(t, twin, steps(20))
	require.Equal(t, twin.Hash(), sim.Hash())

	reshaping, _, err := template(t, `{"set":{"body:*.ipos":[0.01,0,0]}}`).Draw()
	require.NoError(t, err)
	require.NoError(t, start(t, model).Amend(reshaping), "replay opens a run this way, and the size of the sleep state changes")
}

func TestModelsAreComparedByTheirParameters(t *testing.T) {
	t.Parallel()
	other := strings.NewReplacer(`<worldbody>`, `<option gravity="0 0 -1.62" cone="elliptic"/><worldbody><geom name="new" size="1"/>`, `friction="1"`, `friction="2"`)
	var listed []string
	for _, change := range configs.CompareModels(compile(t, bench).Model, compile(t, other.Replace(bench)).Model) {
		listed = append(listed, change.Key+" "+string(change.A)+" "+string(change.B))
	}
	require.Equal(t, []string{
		`option.cone "pyramidal" "elliptic"`, "option.gravity [0,0,-9.81] [0,0,-1.62]",
		"geom:box.friction [1,0.005,0.0001] [2,0.005,0.0001]", "geom:new  true",
	}, listed)
}

func TestAPluginsGainIsRefusedAsThePlugins(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, `<mujoco><extension><plugin plugin="mujoco.pid"/></extension>
		<worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>
		<actuator><plugin name="pid" joint="j" plugin="mujoco.pid"><config key="kp" value="4"/></plugin></actuator></mujoco>`))
	_ = refuse(t, sim, setting(t, `"actuator:pid.kp":1`), "a plugin drives it")
}
