package physics

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestLooseArgumentsMeanTheSame(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	open(server, "7", sample("arm2"))
	var first *harness.Reply
	for _, arguments := range []string{
		`{"session_id":"7","nsteps":5,"ctrl":[1,0]}`,
		`{"session_id":7,"nsteps":"5","ctrl":"[1, 0]","include":null,"precision":null,"segments":null}`,
		`{"session_id":"7","nsteps":5.0,"ctrl":"{\"shoulder_motor\": \"1\"}","precision":"5"}`,
		`{"session_id":"7","segments":"[{\"nsteps\":5,\"ctrl\":{\"shoulder_motor\":1},\"ramp\":\"false\"}]"}`,
	} {
		server.Call("reset", object{"session_id": "7", "keyframe": nil})
		reply := server.Call("step", json.RawMessage(arguments))
		if first == nil {
			first = reply
		}
		require.Equal(t, first.Text, reply.Text)
		require.Equal(t, first.StateHash, reply.StateHash)
	}
}

func TestBadCallsAreExplainedAndLoggedAndChangeNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("models/self.xml", `<mujoco><asset><model name="m" file="self.xml"/></asset></mujoco>`)
	home.Write("private.xml", `<mujoco/>`)
	home.Env = append(home.Env, "MUJOCO_MCP_MODEL_ROOTS="+home.Path("models"), "MUJOCO_MCP_MAX_COMPILE_MEMORY_MB=200")
	server := home.Start()
	s, twin := open(server, "s", sample("peg")), open(server, "twin", sample("peg"))
	onward := object{"nsteps": 20, "ctrl": object{"az": -0.01}}
	var failures []*harness.Reply
	for _, c := range [][3]string{
		{"step", `"nstep":5`, `did you mean "nsteps"`},
		{"step", `"nsteps":0`, "from 1 to 100000"},
		{"step", `"nsteps":100001`, "from 1 to 100000"},
		{"step", `"ctrl":[1]`, "in this order: ax, ay, az"},
		{"step", `"ctrl":{"ax":1,"z":1}`, "Valid: ax, ay, az"},
		{"step", `"ctrl":["NaN",0,0]`, "not a finite number"},
		{"step", `"include":["pos"]`, `did you mean "qpos"`},
		{"step", `"precision":18`, "from 0 to 17"},
		{"step", `"segments":[{"nsteps":100},{"nsteps":100,"ctrl":[1e10,0,0]}]`, "diverged"},
		{"step_guarded", `"body_name":"peg"`, "force_limit: is required"},
		{"step_guarded", `"body_name":"peg","force_limit":-1`, "at least 0"},
		{"step_guarded", `"body_name":"peg","force_limit":1,"nsteps":10001`, "from 1 to 10000"},
		{"step_guarded", `"body_name":"pig","force_limit":1,"record_every":1`, `did you mean "peg"`},
		{"get_wrench", `"body_name":"world"`, "name the body"},
		{"set_state", `"qpos":[0,0,1],"qvel":[0]`, "nv = 3"},
		{"set_state", `"mocap":{"peg":{"pos":[0,0,0]}}`, "Valid: socket"},
		{"reset", `"keyframe":"home"`, "there are none"},
		{"configure_experiment", `"config":{"frction":{}}`, `did you mean "friction"`},
		{"configure_experiment", `"config":{"friction":{"peg":[1]}}`, "expected 3 numbers"},
		{"restore_snapshot", `"snapshot":{}`, "mujoco_get_snapshot"},
		{"run_trials", `"seeds":[1],"configs":[{}],"calls":[{"tool":"mujoco_step"}]`, "either configs"},
		{"run_trials", `"configs":[{},{"friction":{"pig":[1,1,1]}}],"calls":[{"tool":"mujoco_step"}]`, "trial 1: config.friction"},
		{"run_trials", `"seeds":[1],"calls":[{"tool":"mujoco_step","arguments":{"ctrl":[1]}}]`, "calls[0]"},
		{"run_trials", `"seeds":[1],"calls":[{"tool":"mujoco_close_session"}]`, "a trial cannot call"},
		{"run_trials", `"seeds":[` + strings.Repeat("1,", 10000) + `1],"calls":[{"tool":"mujoco_step"}]`, "seeds: has more than the limit of 10000"},
		{"load_model", `"sample":"peg"`, "already exists"},
	} {
		before := s.do("step", onward).StateHash
		require.Equal(t, twin.do("step", onward).StateHash, before)
		reply := server.Fail(c[0], json.RawMessage(`{"session_id":"s",`+c[1]+`}`), c[2])
		require.Equal(t, before, reply.StateHash, c[1])
		failures = append(failures, reply)
	}
	for _, c := range [][2]string{
		{`{}`, "exactly one of"},
		{`{"sample":"peg","xml_string":"<mujoco/>"}`, "exactly one of"},
		{`{"sample":"cart_pole"}`, `did you mean "cartpole"`},
		{`{"sample":"peg","session_id":"a/b"}`, "letters, digits"},
		{`{"xml_string":"<mujoco><wordbody/></mujoco>"}`, "wordbody"},
		{`{"file_path":"private.xml"}`, "MUJOCO_MCP_MODEL_ROOTS"},
		{`{"xml_string":"<mujoco><include file='private.xml'/></mujoco>"}`, "MUJOCO_MCP_MODEL_ROOTS"},
		{`{"file_path":"models/self.xml"}`, "model"},
	} {
		failures = append(failures, server.Fail("load_model", json.RawMessage(c[0]), c[1]))
	}
	failures = append(failures, server.Fail("step", object{"session_id": "twine"}, "Valid: s, twin"))
	require.Equal(t, twin.do("step", onward).StateHash, s.do("step", onward).StateHash)

	events := home.Events()
	for _, failure := range failures {
		require.True(t, events[failure.Seq-1].IsError)
		logged, _, _ := strings.Cut(failure.Text, "\nThe server's working directory is")
		require.Equal(t, logged, events[failure.Seq-1].Reply)
	}
	require.NoFileExists(t, home.Path("MUJOCO_LOG.TXT"))
	home.Replays()
}
