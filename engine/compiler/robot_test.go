package compiler_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

const cube = `<collision><geometry><box size=".04 .04 .04"/></geometry></collision>`

// link is a cube of 4 cm, with more inside it.
func link(name string, mass float64, more ...string) string {
	return fmt.Sprintf(`<link name="%s"><inertial><mass value="%g"/><inertia ixx="%[3]g" iyy="%[3]g" izz="%[3]g" ixy="0" ixz="0" iyz="0"/>
</inertial>%s%s</link>`, name, mass, mass*2.7e-4, strings.Join(more, ""), cube)
}

// joint is named after its child, and its axis is y.
func joint(kind, parent, child, xyz string, more ...string) string {
	return fmt.Sprintf(`<joint name="%s" type="%s"><parent link="%s"/><child link="%[1]s"/><origin xyz="%[4]s"/><axis xyz="0 1 0"/>
<limit lower="-2" upper="2" effort="50" velocity="1"/>%s</joint>`, child, kind, parent, xyz, strings.Join(more, ""))
}

func robot(parts ...string) string {
	return `<robot name="r">` + strings.Join(parts, "\n") + `</robot>`
}

func text(xml string) compiler.Input { return compiler.Input{Path: "text", Text: []byte(xml)} }

func driven(xml, actuators string) compiler.Input {
	input := text(xml)
	input.Actuators = actuators
	return input
}

// build loads a model, and requires that its record gives the same one.
func build(t *testing.T, input compiler.Input) *compiler.Loaded {
	t.Helper()
	loaded, err := load(t, compiler.DefaultSettings(), input)
	require.NoError(t, err)
	requireRebuilds(t, loaded)
	return loaded
}

// stepped is the model after mujoco_step with those arguments.
func stepped(t *testing.T, loaded *compiler.Loaded, arguments string) *engine.Sim {
	t.Helper()
	sim, err := engine.NewSim(loaded.Model, configs.Config{})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	var step engine.Step
	require.NoError(t, args.Decode([]byte(arguments), &step))
	_, err = sim.Apply(&step, nil)
	require.NoError(t, err)
	return sim
}

func overlaps(t *testing.T, loaded *compiler.Loaded) []mujoco.Overlap {
	found, err := loaded.Overlaps(-1)
	require.NoError(t, err)
	return found
}

func TestMimicJointsFollowTheirLeader(t *testing.T) {
	t.Parallel()
	loaded := build(t, driven(robot(link("palm", 1), link("a", 0.02), link("b", 0.02), link("c", 0.02),
		joint("revolute", "palm", "c", "0 0 .1", `<mimic joint="b" multiplier="0.5"/>`),
		joint("prismatic", "palm", "b", ".1 0 0", `<mimic joint="a" multiplier="-2" offset="0.1"/>`),
		joint("prismatic", "palm", "a", "-.1 0 0")), "position"))
	require.Equal(t, []string{"c", "b", "a"}, loaded.Joints.Names)
	require.Equal(t, []string{"a"}, loaded.Actuators.Names)
	require.Equal(t, []float64{0.05, 0.1, 0}, loaded.StartQpos())
	b, _ := loaded.Bodies.ID("b")
	require.Equal(t, [3]float64{0.1, 0.1, 0}, loaded.Link(b).Offset, "the link starts where its offset puts it")
	require.InDeltaSlice(t, []float64{-0.25, -0.5, 0.3}, stepped(t, loaded, `{"nsteps":500,"ctrl":[0.3]}`).Qpos(), 1e-3)

	circle := build(t, text(robot(link("palm", 1), link("a", 1), joint("revolute", "palm", "a", "0 0 1", `<mimic joint="a"/>`))))
	require.Contains(t, circle.Warnings[0], "<mimic> of a is ignored")
}

func TestOnlyAdjacentLinksPassThroughEachOther(t *testing.T) {
	t.Parallel()
	arm := link("base", 1) + link("arm", 1)
	direct := arm + joint("revolute", "base", "arm", "0 0 .03")
	for name, c := range map[string]struct {
		xml     string
		collide bool
	}{
		"on the base":     {direct, false},
		"through a frame": {arm + `<link name="f"/>` + joint("fixed", "base", "f", "0 0 0") + joint("revolute", "f", "arm", "0 0 .03"), false},
		"the next link":   {direct + link("hand", 1) + joint("revolute", "arm", "hand", "0 0 -.06"), true},
		"excluded": {direct + link("hand", 1) + joint("revolute", "arm", "hand", "0 0 -.06") +
			`<mujoco><contact><exclude body1="hand" body2="base"/></contact></mujoco>`, false},
		"floating":        {arm + joint("floating", "base", "arm", "0 0 .03"), true},
		"its own setting": {direct + `<mujoco><option><flag filterparent="disable"/></option></mujoco>`, true},
	} {
		require.Equal(t, c.collide, len(overlaps(t, build(t, text(robot(c.xml))))) > 0, name)
	}
	plain := text(robot(direct))
	plain.PlainURDF = true
	require.NotEmpty(t, overlaps(t, build(t, plain)))
}

func TestFixedLinksKeepTheirNamesUnlessTheFileSaysOtherwise(t *testing.T) {
	t.Parallel()
	arm := "<!-- ---- & \xff --> \x1b" + link("base", 1) + `<link name="arm"/><link name="tool0"/>` + link("mass", 1) +
		joint("continuous", "base", "arm", "0 0 1") + joint("fixed", "arm", "mass", "0 0 1") + joint("fixed", "arm", "tool0", "0 0 1")
	loaded := build(t, text(`<?xml version="1.1"?>`+robot(arm)))
	require.Equal(t, []string{"world", "base", "arm", "mass", "tool0"}, loaded.Bodies.Names)
	require.Nil(t, loaded.Joints.Items[0].Range, "a continuous joint has no range")
	require.NotContains(t, build(t, text(robot(arm, `<mujoco><compiler fusestatic="true"/></mujoco>`))).Bodies.Names, "tool0")
}

func visual(file, more string) string {
	return `<visual name="shape"><geometry><mesh filename="` + file + `" ` + more + `/></geometry></visual>`
}

func TestVisualsAreShownOrLeftOutWithAWarning(t *testing.T) {
	t.Parallel()
	const textSTL = "solid s\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 0 1 0\nvertex 1 0 0\nendloop\nendfacet\n" +
		"vertex 0 0 0 vertex 1 0 0 vertex 0 0 1\nvertex 0 0 0 vertex 0 0 1 vertex 0 1 0\nvertex 1 0 0 vertex 0 1 0 vertex 0 0 1\nendsolid"
	scaled := `<collision><geometry><mesh filename="a.obj" scale="2 2 2"/></geometry></collision>`
	named := strings.Replace(scaled, "<collision>", `<collision name="shape">`, 1)
	shapes := visual("a.obj", "") + visual("b.stl", "") + visual("c.dae", "") + visual("gone.stl", "") + visual("bad.stl", "") + named + scaled
	dir := files{
		"r.urdf": robot(link("base", 1, shapes)), "a.obj": tetrahedron(0.1), "b.stl": textSTL, "c.dae": "<COLLADA/>", "bad.stl": "x",
		"none.urdf": robot(`<mujoco><compiler discardvisual="true"/></mujoco>`, link("base", 1, shapes)),
	}.write(t)
	loaded := build(t, compiler.Input{Path: filepath.Join(dir, "r.urdf")})
	require.Equal(t, []string{"geom0", "geom1", "shape", "geom3", "geom4"}, loaded.Geoms.Names)
	require.Equal(t, loaded.HalfSizes(2), loaded.HalfSizes(3), "each use of a mesh has its own scale")
	require.Len(t, loaded.Warnings, 1)
	require.Regexp(t, `^3 visual.*c.dae \(MuJoCo reads only.*gone.stl \(not found\).*bad.stl`, loaded.Warnings[0])
	require.NotContains(t, loaded.Warnings[0], "~")

	none := build(t, compiler.Input{Path: filepath.Join(dir, "none.urdf")})
	require.Len(t, none.Geoms.Names, 3)
	require.Empty(t, none.Warnings)
}

func TestAnImpossibleInertiaIsEvenedOutWithAWarning(t *testing.T) {
	t.Parallel()
	const impossible = `<link name="%s"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="%g" ixy="%g" ixz="0" iyz="0"/></inertial></link>`
	loaded := build(t, text(robot(fmt.Sprintf(impossible, "a", 4.0, 0.0), fmt.Sprintf(impossible, "b", 1.0, 2.0),
		fmt.Sprintf(impossible, "sound", 1.5, 0.0), joint("revolute", "a", "b", "0 0 1"), joint("fixed", "b", "sound", "0 0 1"))))
	require.Len(t, loaded.Warnings, 1)
	require.Contains(t, loaded.Warnings[0], `axis: "a"; "b". Correct`)
	require.Equal(t, [3]float64{2, 2, 2}, loaded.Link(1).Inertia)
	require.Equal(t, [3]float64{1.5, 1, 1}, loaded.Link(3).Inertia)
}

func TestServosHoldAndFollowWhateverTheScale(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		upper, lower, length float64
		options              string
	}{
		{0.002, 0.001, 0.05, ""}, {300, 0.01, 2, ""}, {0.001, 5, 0.3, ""}, {1, 1, 0.3, `integrator="RK4" timestep="0.01"`},
		{1, 1, 0.3, `integrator="implicitfast" timestep="0.0002"`}, {1, 1, 0.3, `gravity="0 0 0"`},
	} {
		along := fmt.Sprint(c.length, " 0 0")
		xml := robot(`<mujoco><option `+c.options+`/></mujoco>`, link("base", 1), link("a", c.upper), link("b", c.upper), link("c", c.lower),
			joint("revolute", "base", "a", "0 0 1"), joint("revolute", "a", "b", along), joint("revolute", "b", "c", along))
		loaded := build(t, driven(strings.ReplaceAll(xml, `effort="50"`, `effort="1e5"`), "position"))
		require.Empty(t, loaded.Warnings, c)
		steps := int(4 / loaded.Timestep)
		require.InDeltaSlice(t, []float64{0, 0, 0}, stepped(t, loaded, fmt.Sprintf(`{"nsteps":%d}`, steps)).Qpos(), 0.006, c)
		moved := stepped(t, loaded, fmt.Sprintf(`{"nsteps":%d,"ctrl":[-1,1,9]}`, steps))
		require.InDeltaSlice(t, []float64{-1, 1, 2}, moved.Qpos(), 0.006, c)
		require.InDeltaSlice(t, []float64{0, 0, 0}, moved.Qvel(), 1e-3, c)
	}
}

func TestActuatorsKeepToTheEffortLimit(t *testing.T) {
	t.Parallel()
	slider := robot(link("base", 1), link("a", 10), joint("prismatic", "base", "a", "0 0 1"))
	motor := build(t, driven(slider, "motor"))
	require.Equal(t, &[2]float64{-50, 50}, motor.Actuators.Items[0].Ranges[0])
	require.InDelta(t, 50.0/10*0.2, stepped(t, motor, `{"nsteps":100,"ctrl":[999]}`).Qvel()[0], 1e-9)
	servo := build(t, driven(slider, "position"))
	const armature = 0.628 // that of a servo that holds 10 kg, for each kg
	require.InEpsilon(t, 50/(10*(1+armature))*0.2, stepped(t, servo, `{"nsteps":100,"ctrl":[2]}`).Qvel()[0], 1e-3)
	require.NotEqual(t, motor.Hash, servo.Hash)
}

func TestAFloatingBaseFalls(t *testing.T) {
	t.Parallel()
	body := link("base", 1) + link("leg", 1) + joint("revolute", "base", "leg", "0 0 -.1")
	for _, above := range []string{
		"", `<link name="world"/>` + joint("fixed", "world", "base", "0 0 0"), `<link name="foot"/>` + joint("fixed", "foot", "base", "0 0 0"),
		`<link name="odom"/>` + joint("floating", "odom", "base", "0 0 0"),
	} {
		input := driven(robot(body, above), "position")
		input.FloatingBase = true
		loaded := build(t, input)
		require.Equal(t, []string{"leg"}, loaded.Actuators.Names)
		require.InDelta(t, -9.81*0.2, stepped(t, loaded, `{"nsteps":100}`).Qvel()[2], 1e-9, above)
	}
}

func TestOptionsThatCannotApplyAreRefused(t *testing.T) {
	t.Parallel()
	twoBases := robot(`<link name="world"/>`, link("a", 1), link("b", 1), joint("fixed", "world", "a", "0 0 0"), joint("fixed", "world", "b", "0 0 1"))
	for phrase, input := range map[string]compiler.Input{
		"declare them under <actuator>":   driven(part, "motor"),
		"<freejoint/>":                    {Path: "a", Text: []byte(part), FloatingBase: true},
		"there are 2 (a, b)":              {Path: "a", Text: []byte(twoBases), FloatingBase: true},
		"cannot be combined":              {Path: "a", Text: []byte(twoBases), FloatingBase: true, PlainURDF: true},
		"needs numbers":                   text(robot(link("a", 1), link("b", 1), joint("revolute", "a", "b", "0 0 1", `<mimic joint="b" offset="x"/>`))),
		"line 3":                          text(robot("<link\nname='a'/>", "<joint name='j'/>")),
		"runs MuJoCo " + mujoco.Version(): text(`<mujoco><option novelty="1"/></mujoco>`),
	} {
		_, err := load(t, compiler.DefaultSettings(), input)
		require.ErrorContains(t, err, phrase)
	}
}

func TestAMovingLinkWithoutMassIsRefusedWithItsCure(t *testing.T) {
	t.Parallel()
	parts := link("a", 1) + `<link name="m"/>` + link("b", 1) + joint("revolute", "a", "m", "0 0 1") + joint("revolute", "m", "b", "0 0 1")
	err := loadText(t, compiler.DefaultSettings(), robot(parts))
	require.ErrorContains(t, err, "'m'")
	cure := regexp.MustCompile(`<mujoco>.*</mujoco>`).FindString(err.Error())
	require.NotEmpty(t, cure, err)
	stepped(t, build(t, driven(robot(cure, parts), "position")), `{"nsteps": 100, "ctrl": [0.3, 0.3]}`)
}
