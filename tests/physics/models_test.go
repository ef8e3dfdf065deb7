package physics

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/samples"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTheSOARM100sURDFHoldsItsPoseAndWaves(t *testing.T) {
	t.Parallel()
	h, urdf := harness.NewHome(t), testkit.Model(t, "so_arm100/so100.urdf")
	s := session{h.Start(), "arm"}
	require.Contains(t, s.do("load_model", object{"file_path": urdf}).Get("note"), `actuators: "position"`)
	loaded := s.do("load_model", object{"file_path": urdf, "actuators": "position", "replace": true})
	require.Equal(t, loaded.Get("joints"), loaded.Get("actuators"))
	require.NotContains(t, loaded.Text, "warnings")

	held := s.do("step_guarded", object{"body_name": "shoulder", "force_limit": 10, "nsteps": 1000})
	require.Equal(t, 1000.0, held.Number("steps_taken"), "the folded arm only rests on its base")
	require.InDeltaSlice(t, make([]float64, 6), held.Vector("qpos"), 0.005)

	raised := []float64{0, 1.7, -2.6, 0, 1.5, 1}
	require.InDeltaSlice(t, raised, s.do("step", object{"nsteps": 500, "ctrl": raised}).Vector("qpos"), 0.01)
	for _, angle := range []float64{0.7, -0.7, 0.7, -0.7} {
		waved := s.do("step", object{"nsteps": 200, "ctrl": object{"wrist_flex": angle}})
		require.InDelta(t, angle, waved.Number("qpos", 3), 0.01)
		require.Less(t, math.Abs(waved.Number("qpos", 1)-raised[1]), 0.01)
	}
	require.Less(t, len(h.Events()), 10)
	h.Replays()
}

func TestCtrlWithoutActuatorsNamesTheArgument(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	s := open(server, "s", sample("box_drop"))
	for _, ctrl := range []any{[]float64{1}, object{"j": 1}} {
		server.Fail("step", s.with(object{"ctrl": ctrl}), `actuators: "position" or "motor"`)
	}
}

func TestSoundModelsGetNoWarning(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := session{harness.NewHome(t).Start(), "s"}
	for _, name := range samples.Names {
		require.NotContains(t, s.do("load_model", object{"sample": name, "replace": true}).Text, "warnings")
	}
	for _, name := range []string{
		"franka_emika_panda/panda.xml", "connector/scene.xml", "wonik_allegro/scene_right.xml", "dm_control/quadruped.xml", "gymnasium/ant.xml",
		"mujoco/balloons/balloons.xml", "mujoco/humanoid/humanoid.xml", "mujoco/sleep/dominos.xml", "mujoco/plugin/elasticity/cable.xml",
	} {
		require.NotContains(t, s.do("load_model", object{"file_path": testkit.Model(t, name), "replace": true}).Text, "warnings")
	}
}

func TestALargeModelIsDescribedInPages(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const bodies, limit = 1500, 48_000
	var xml strings.Builder
	for i := range bodies {
		fmt.Fprintf(&xml, `<body name="b%d" pos="%[1]d 0 0"><joint name="ein \"Gelenk\" mit längerem Namen %[1]d"/><geom size=".1"/></body>`, i)
	}
	model := strings.ReplaceAll("<mujoco><worldbody>"+xml.String()+"</worldbody></mujoco>", `\"`, "'")
	s := session{harness.NewHome(t).Start(), "s"}
	loaded, info := s.do("load_model", object{"xml_string": model}), s.do("model_info", nil)
	for _, reply := range []*harness.Reply{loaded, info} {
		require.Less(t, len(reply.Text), limit)
		require.EqualValues(t, bodies, len(reply.Get("joints").([]any))+int(reply.Number("omitted", "joints")))
		require.Contains(t, reply.Get("more"), "only")
	}
	require.Empty(t, info.Get("geoms"))
	require.Len(t, info.Get("bodies"), bodies+1)

	pages := func(arguments object, add func(*harness.Reply)) {
		for more := true; more; {
			page := s.do("model_info", arguments)
			require.Less(t, len(page.Text), limit)
			add(page)
			if more = strings.Contains(page.Text, "next_offset"); more {
				arguments["offset"] = page.Number("next_offset")
			}
		}
	}
	var geoms []any
	pages(object{"only": "geoms"}, func(page *harness.Reply) { geoms = append(geoms, page.Get("geoms").([]any)...) })
	require.Len(t, geoms, bodies)
	require.Equal(t, "b1499", geoms[bodies-1].(map[string]any)["body"])
	var text string
	pages(object{"file": info.Get("files", 0)}, func(page *harness.Reply) { text += page.Get("text").(string) })
	require.Equal(t, model, text)

	s.do("load_model", object{"sample": "peg", "replace": true})
	require.Equal(t, string(testkit.Must(samples.XML("peg"))), s.do("model_info", object{"file": "peg.xml"}).Get("text"))
}

func TestAnAssembledModelResumesAndKeepsTheWorkingDirectoryToItself(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	h.Write("parts/tool.xml", `<mujoco><asset><mesh file="tip.obj"/></asset><worldbody><body name="tool"><geom type="mesh" mesh="tip"/></body></worldbody></mujoco>`)
	h.Write("parts/tip.obj", "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
	h.Write("arm.xml", `<mujoco><worldbody><body name="arm"><joint axis="0 1 0"/><geom size=".01"/></body></worldbody></mujoco>`)
	server := h.Start()
	server.Fail("load_model", object{"xml_string": `<mujoco><include file="gone.xml"/></mujoco>`}, "gone.xml")
	server.Fail("load_model", object{"sample": "peg", "attach": []object{{"to": "world", "file_path": "gone.xml"}}}, "attach[0]", "gone.xml")
	s := open(server, "s", object{
		"xml_string": `<mujoco><include file="arm.xml"/></mujoco>`,
		"attach":     []object{{"to": "arm", "file_path": "parts/tool.xml", "prefix": "t_"}},
	})
	require.NotZero(t, s.do("step", object{"nsteps": 50}).Number("qpos", 0), "the tool's weight turns the arm")
	before, provenance := s.state(), s.do("get_provenance", nil)
	require.Equal(t, "t_", provenance.Get("built_with", "attach", 0, "prefix"))
	server.Stop()

	require.NoError(t, os.RemoveAll(h.Path("parts")))
	require.Equal(t, before, session{h.Start(), "s"}.state())
	require.NotContains(t, provenance.Text, h.Dir)
	for _, event := range h.Events() {
		require.NotContains(t, fmt.Sprint(event), filepath.Base(filepath.Dir(h.Dir)))
	}
}
