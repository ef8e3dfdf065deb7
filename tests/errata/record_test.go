package errata

import (
	"archive/zip"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// oldStore has a session for each example, under the example's name.
const oldStore = "testdata/format-2-faults.zip"

var record = flag.Bool("record", false, "record each missing fixture, with the release that MUJOCO_MCP_TEST_BINARY names")

// recordOldStore makes a fixture under -record, unless it exists: a fixture is never recorded again.
func recordOldStore(t *testing.T, path string, script func(*harness.Server)) {
	if _, err := os.Stat(path); !*record || err == nil {
		return
	}
	h := harness.NewHome(t)
	s := h.Start()
	script(s)
	s.Stop()
	database := testkit.Must(os.ReadFile(filepath.Join(h.Store, "log.db")))
	file := testkit.Must(os.Create(path))
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(fstest.MapFS{"log.db": {Data: database}}))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}

// moreFaults are those for which testdata/cases has no file.
var moreFaults = []example{
	{
		Name: "attach_fromto",
		XML:  `<mujoco><worldbody><body name="l"><joint/><geom size=".05"/><site name="fl" type="capsule" size=".01" fromto="0 0 0 .2 0 0"/></body></worldbody></mujoco>`,
		Part: `<mujoco><worldbody><body name="p" pos="0 0 .1"><geom size=".02"/></body></worldbody></mujoco>`,
	},
	{
		Name: "set_unlimited",
		XML:  `<mujoco><compiler angle="radian"/><worldbody><body><joint name="j" axis="0 1 0" limited="false"/><geom size=".05" pos=".2 0 0"/></body></worldbody></mujoco>`,
		Set:  object{"joint:j.range": []float64{-0.1, 0.1}}, Steps: 300,
	},
	{
		Name: "set_springdamper",
		XML:  `<mujoco><worldbody><body name="b"><joint type="slide" springdamper=".1 1"/><geom size=".05" mass="1"/></body></worldbody></mujoco>`,
		Set:  object{"body:b.mass": 4}, Steps: 300,
	},
	{
		Name: "set_weld",
		XML: `<mujoco><worldbody><body name="a" pos="0 0 1"><geom size=".02"/></body><body name="b" pos=".2 0 1"><freejoint/><geom size=".05"/></body></worldbody>` +
			`<equality><weld body1="a" body2="b"/></equality></mujoco>`,
		Set: object{"body:b.pos": []float64{0.4, 0, 1}}, Steps: 300,
	},
}

// leftOpen are the sessions of oldStore that can be resumed.
var leftOpen = []string{"set_derived", "urdf_inertial_rpy", "force_on_frame", "ik_coupled", "rerun_noise", "rerun_order"}

func meetEveryFault(t *testing.T, server *harness.Server) {
	for _, e := range append(examples(t, "*"), moreFaults...) {
		options := e.Load
		switch {
		case e.Part != "":
			options = object{"attach": []object{{"to": "fl", "prefix": "g_", "xml_string": e.Part}}}
		case e.Name == "planar":
			options = object{"actuators": "position"}
		}
		s, _ := load(server, e.Name, e.XML, options)
		if e.Timestep != 0 {
			e.Set, e.Ctrl = object{"option.timestep": e.Timestep}, []float64{1}
		}
		if e.Set != nil {
			s.do("configure_experiment", object{"config": object{"set": e.Set}})
		}
		step := object{"nsteps": max(e.Steps, 100)}
		if len(e.Ctrl) > 0 {
			step["ctrl"] = e.Ctrl
		}
		if e.Body != "" {
			step["forces"] = object{e.Body: e.Force}
			step["include"] = []string{"qpos", "body:" + e.Body + ".com"}
		}
		if e.Pos != nil {
			s.Send("ik", s.with(object{"frame": "site:t", "pos": e.Pos}), nil)
		}
		if strings.HasPrefix(e.Name, "rerun_") {
			rerunOnEditedModel(s, e)
		}
		s.do("step", step)
		if !slices.Contains(leftOpen, e.Name) {
			s.do("close_session", nil)
		}
	}
}

func rerunOnEditedModel(s session, e example) {
	step := object{"nsteps": 200}
	if e.Config == nil {
		e.Config, step["ctrl"] = object{}, []float64{0.3, 0}
	}
	batch := s.do("run_trials", object{
		"trials": 3, "config": e.Config, "calls": []object{{"tool": "mujoco_step", "arguments": step}},
	})
	edited, _ := load(s.Server, e.Name+"_edited", e.Edited, nil)
	edited.do("rerun", object{"batch": batch.Get("batch")})
}

func TestRunsThatMetAFaultReplayAsTheyDid(t *testing.T) {
	t.Parallel()
	recordOldStore(t, oldStore, func(s *harness.Server) { meetEveryFault(t, s) })
	require.Positive(t, openOldStore(t, oldStore).Replays())
}
