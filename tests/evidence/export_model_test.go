package evidence_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const (
	wedgeMesh = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
	wedgeArm  = `<robot name="r"><link name="base"/><link name="arm"><collision><geometry><mesh filename="package://kit/wedge.obj"/></geometry></collision></link>
<joint name="j" type="continuous"><parent link="base"/><child link="arm"/></joint></robot>`
)

func TestAnExportedModelLoadsElsewhereToTheSamePhysics(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	h.Write("ws/kit/wedge.obj", wedgeMesh)
	tool := `<mujoco><asset><mesh file="` + h.Write("far/tip.obj", wedgeMesh) + `"/></asset>
<worldbody><body name="tool" pos="0 .2 0"><geom type="mesh" mesh="tip"/></body></worldbody></mujoco>`
	move := args{"session_id": "s", "nsteps": 100, "ctrl": []float64{1}}
	s := h.Start()
	s.Call("load_model", args{
		"session_id": "s", "file_path": h.Write("ws/arm/arm.urdf", wedgeArm), "actuators": "position",
		"attach": []args{{"to": "arm", "xml_string": tool, "prefix": "t_"}},
	})
	expected := s.Call("step", move).StateHash
	h.MustRun("export", h.Store, "--all", "-o", "runs.bundle")

	elsewhere := harness.NewHome(t)
	require.NoError(t, os.RemoveAll(h.Path("far")))
	require.Contains(t, elsewhere.MustRun("export", h.Path("runs.bundle"), "--all", "--format", "model", "-o", "."), "1 model")
	var load args
	require.NoError(t, json.Unmarshal([]byte(read(t, elsewhere.Path("load.json"))), &load))
	require.Equal(t, "arm.urdf", load["file_path"])
	require.Contains(t, read(t, elsewhere.Path("HOW-TO-LOAD.txt")), "load.json")
	load["session_id"] = "s"
	there := elsewhere.Start()
	there.Call("load_model", load)
	require.Equal(t, expected, there.Call("step", move).StateHash)

	require.Contains(t, h.Run("export", h.Store, "--all", "--format", "model", "-o", elsewhere.Dir).Stderr, "not empty")
}

func TestEachModelIsExportedWithItsPrograms(t *testing.T) {
	t.Parallel()
	const program = "def run(sim, params):\n    sim.step(3)\n"
	h := harness.NewHome(t)
	s := h.Start()
	load(s, "a", "peg")
	load(s, "b", "pendulum")
	s.Call("run_program", args{"session_id": "b", "program": program})
	inTrials := args{"tool": "mujoco_run_program", "arguments": args{"program": program + "    return True\n"}}
	s.Call("run_trials", args{"session_id": "b", "seeds": []int{1, 2}, "calls": []args{inTrials}})
	require.Contains(t, h.MustRun("export", h.Store, "--all", "--format", "model", "-o", "out"), "2 models and 2 programs")
	folderOf := func(id string) string {
		return h.Path("out/" + s.Call("get_provenance", args{"session_id": id}).Get("model_sha256").(string)[:12])
	}
	require.Equal(t, string(testkit.Must(samples.XML("peg"))), read(t, folderOf("a")+"/peg.xml"))
	require.Equal(t, program, read(t, folderOf("b")+"/programs/"+content.Sum([]byte(program)).Short()+".py"))
	require.NoDirExists(t, folderOf("a")+"/programs")
}

func TestAForgedModelIsWrittenNowhereButInItsFolder(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	load(s, "s", "pendulum")
	s.Stop()
	model := []byte("<mujoco/>")
	for _, top := range []string{"a.xml", "../a.xml", "..", h.Path("a.xml")} {
		forged := rewrite(t, h.Store, func(e *eventlog.Event) {
			if e.Start == nil {
				return
			}
			var sources content.Sources
			for _, path := range []string{top, "../x", "y/../../z", h.Path("absolute"), "package://../../p", "file://" + h.Path("url"), "", "."} {
				sources.Files = append(sources.Files, content.SourceFile{Path: path, Hash: e.Attach(model), Size: int64(len(model))})
			}
			e.Start.Sources, e.Start.Model = e.Attach(content.Pack(&sources)), sources.ModelHash()
		})
		h.MustRun("export", forged, "--all", "--format", "model", "-o", "out")
		require.NoError(t, os.RemoveAll(h.Path("out")))
		require.NoError(t, filepath.WalkDir(filepath.Dir(h.Dir), func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path) // a folder has none
			require.NotEqual(t, model, data, path)
			return err
		}))
	}
}
