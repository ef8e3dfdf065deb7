package physics

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestSnapshotsStayExactAcrossServersAndLanguages(t *testing.T) {
	t.Parallel()
	xml, err := os.ReadFile("../../engine/testdata/sleep.xml")
	require.NoError(t, err)
	config := func(tag string) object {
		return object{"config": object{
			"seed": int64(1<<62 + 1), "sensor_noise_std": object{"sensor0": 0.1}, "ctrl_bias": object{"push": 1e-7}, "metadata": object{"on": tag},
		}}
	}
	from := open(harness.NewHome(t).Start(), "s", object{"xml_string": string(xml)})
	from.do("configure_experiment", config("first"))
	from.do("step", object{"nsteps": 60, "ctrl": json.RawMessage(`{"lazy":-0.0}`)})
	snapshot := from.do("get_snapshot", nil)
	require.NotEmpty(t, snapshot.Get("negative_zeros"))
	require.NotEmpty(t, snapshot.Get("sleep", "derived"))
	wake := object{"nsteps": 80, "ctrl": object{"push": 0.2}, "precision": 17}
	expected := from.do("step", wake)

	home := harness.NewHome(t)
	server := home.Start()
	to := open(server, "s", object{"file_path": home.Write("elsewhere/renamed.xml", string(xml))})
	restore := to.with(object{"snapshot": json.RawMessage(snapshot.Text)})
	server.Fail("restore_snapshot", restore, "the config differs", "ctrl_bias.push is 1e-7 in the snapshot")
	server.Fail("restore_snapshot", open(server, "other", sample("peg")).with(object{"snapshot": snapshot.Text}), "the model differs")
	to.do("configure_experiment", config("second"))
	for name, program := range map[string][]string{
		"unchanged": {"cat"},
		"Python":    {"python3", "-c", "import json,sys; print(json.dumps(json.load(sys.stdin), sort_keys=True, indent=1))"},
		"floats":    {"python3", "-c", "import json,sys; print(json.dumps(json.load(sys.stdin, parse_int=float)))"},
		"Node":      {"node", "-e", "console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0))))"},
	} {
		if _, err := exec.LookPath(program[0]); err != nil {
			t.Log("not tried:", name)
			continue
		}
		text := filter(t, snapshot.Text, program[0], program[1:]...)
		for _, form := range []any{json.RawMessage(text), text} {
			require.Equal(t, snapshot.StateHash, to.do("restore_snapshot", object{"snapshot": form}).StateHash, name)
			actual := to.do("step", wake)
			require.Equal(t, expected.StateHash, actual.StateHash, name)
			require.Equal(t, expected.Text, actual.Text, "the noise carries over")
		}
	}
	home.Replays()
}

func TestConfigureAndProvenanceDescribeTheExperiment(t *testing.T) {
	t.Parallel()
	s := open(harness.NewHome(t).Start(), "s", sample("peg"))
	before := s.do("get_provenance", nil)
	config := object{
		"seed": 3.0, "joint_offsets": object{"x": 0.001}, "joint_noise_std": object{"x": 0.0001}, "sensor_noise_std": object{"force": 1.0},
		"friction": object{"floor": []any{0.9, 0.005, 0.0001}}, "metadata": object{"trial_id": "a"},
	}
	configured := s.do("configure_experiment", object{"config": config})
	require.Contains(t, configured.Get("warnings", 0), "higher priority")
	state := s.do("get_state", object{"precision": 17, "include": []string{"qpos", "sensors", "sensors_raw"}})
	require.Equal(t, state.Number("qpos", 0), configured.Number("realised", "joint_offsets", "x"))
	require.NotEqual(t, state.Get("sensors_raw", "force"), state.Get("sensors", "force"))
	require.Equal(t, state.Get("sensors_raw", "torque"), state.Get("sensors", "torque"))

	after := s.do("get_provenance", nil)
	require.Equal(t, "sim", after.Get("source"))
	require.Equal(t, config, after.Get("config"))
	require.Equal(t, configured.Get("config_sha256"), after.Get("config_sha256"))
	require.NotEqual(t, before.Get("config_sha256"), after.Get("config_sha256"))
	require.Equal(t, before.Get("model_sha256"), after.Get("model_sha256"))
	require.Equal(t, fileHash(t, "../../samples/peg.xml"), after.Get("files", 0, "sha256"))
	require.Equal(t, fileHash(t, harness.Binary), after.Get("code_sha256"))
}

func fileHash(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
