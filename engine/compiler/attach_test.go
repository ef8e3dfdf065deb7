package compiler_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	workcell = `<mujoco><worldbody><body name="table" pos="1 0 .5" euler="0 0 90"><site name="spot" pos=".2 0 .1"/><site name="table"/></body>
<body name="arm" pos="0 0 2"><joint name="shoulder"/><geom size=".1"/><site name="flange" pos="0 0 .5"/></body>
<body name="door" pos="0 3 0"><joint name="hinge"/><geom size=".1"/></body></worldbody>
<keyframe><key name="home" qpos=".3 .7" qvel="1 2"/></keyframe></mujoco>`
	ball    = `<mujoco><worldbody><body name="ball" pos=".05 0 0"><freejoint name="ball"/><geom size=".02"/></body></worldbody></mujoco>`
	gripper = `<mujoco><worldbody><body name="palm"><geom size=".02"/><body name="finger"><joint name="grip" ref="0.25" type="slide"/>
<geom size=".01"/></body></body></worldbody><actuator><motor name="grip" joint="grip"/></actuator></mujoco>`
)

func put(xml, to, prefix string) compiler.Attachment {
	return compiler.Attachment{File: compiler.File{Path: "text", Text: []byte(xml)}, Attachment: content.Attachment{To: to, Prefix: prefix}}
}

func with(input compiler.Input, attachments ...compiler.Attachment) compiler.Input {
	input.Attachments = attachments
	return input
}

func TestAttachmentsGoWhereTheyArePutAndKeyframesSurvive(t *testing.T) {
	t.Parallel()
	loaded := build(t, with(text(workcell), put(gripper, "flange", "g_"), put(ball, "g_finger", "held_"), put(ball, "spot", "")))
	require.Empty(t, loaded.Warnings)
	require.Equal(t, []string{"shoulder", "g_grip", "hinge", "ball"}, loaded.Joints.Names, "a held ball is not free, and one on the table is")
	require.Equal(t, []string{"g_grip"}, loaded.Actuators.Names)
	palm, _ := loaded.Bodies.ID("g_palm")
	require.Equal(t, [3]float64{0, 0, 0.5}, loaded.Link(palm).Offset)
	require.InDeltaSlice(t, []float64{0.3, 0.25, 0.7, 1, 0.25, 0.6}, loaded.KeyframeQpos(0)[:6], 1e-12)

	hashes := map[content.Hash]bool{}
	for _, attachment := range []compiler.Attachment{put(ball, "arm", ""), put(ball, "arm", "a"), put(ball, "body:table", ""), put(gripper, "arm", "")} {
		hashes[build(t, with(text(workcell), attachment)).Hash] = true
	}
	require.Len(t, hashes, 4)
}

func TestAPartsOwnOptionsAreReported(t *testing.T) {
	t.Parallel()
	loaded := build(t, with(text(workcell), put(`<mujoco><option impratio="10"/></mujoco>`, "arm", "")))
	require.Len(t, loaded.Warnings, 1)
	require.Contains(t, loaded.Warnings[0], "impratio: the model has 1 (default), a part 10. If")
}

func TestEachPartFindsItsOwnFiles(t *testing.T) {
	t.Parallel()
	model := urdf("package://kit/m.obj", "m.obj")
	dir := files{
		"one/r.urdf": model, "one/kit/m.obj": tetrahedron(0.1), "one/m.obj": tetrahedron(0.2),
		"two/r.urdf": model, "two/kit/m.obj": tetrahedron(0.3), "two/m.obj": tetrahedron(0.4),
	}.write(t)
	input := compiler.Input{Path: "one/r.urdf", Workspace: &compiler.Workspace{Dir: dir}, Actuators: "motor"}
	input = with(input, compiler.Attachment{File: compiler.File{Path: "two/r.urdf"}, Attachment: content.Attachment{To: "world", Prefix: "b/"}})
	settings := cached(t)
	loaded, err := load(t, settings, input)
	require.NoError(t, err)
	requireRebuilds(t, loaded)
	require.Equal(t, []string{"j0", "j1", "b/j0", "b/j1"}, loaded.Actuators.Names)
	require.InEpsilon(t, 3, loaded.HalfSizes(2)[0]/loaded.HalfSizes(0)[0], 0.3)
	require.InEpsilon(t, 1000*0.064/6, loaded.Link(len(loaded.Bodies.Names)-1).Mass, 1e-5)
	require.NotContains(t, string(content.Pack(&loaded.Sources)), filepath.Base(dir))

	files{"two/m.obj": tetrahedron(0.5)}.writeIn(t, dir)
	changed, err := load(t, settings, input)
	require.NoError(t, err)
	require.NotEqual(t, loaded.Hash, changed.Hash)

	input.Workspace.Roots = []string{filepath.Join(dir, "one")}
	_, err = load(t, settings, input)
	require.ErrorContains(t, err, compiler.RootsSetting)
	require.NotContains(t, err.Error(), dir)
}

func TestAnAttachmentThatCannotBeMadeNamesTheCause(t *testing.T) {
	t.Parallel()
	mjb := string(build(t, text(ball)).MJB())
	for phrase, attachments := range map[string][]compiler.Attachment{
		`did you mean "flange"`: {put(ball, "flang", "")},
		"write body:table":      {put(ball, "table", "")},
		"a prefix of its own":   {put(ball, "world", ""), put(ball, "world", "")},
		"attach[1]: XML":        {put(ball, "world", ""), put("<mujoco>", "world", "")},
		"already compiled":      {put(mjb, "world", "")},
		"could not read m.obj":  {put(slider("", "m.obj"), "world", "")},
	} {
		_, err := load(t, compiler.DefaultSettings(), with(text(workcell), attachments...))
		require.ErrorContains(t, err, phrase)
	}
}
