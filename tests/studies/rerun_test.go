package studies

import (
	"archive/zip"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var weaker = strings.Replace(slider, `<motor `, `<motor gear="0.8" `, 1)

func TestARerunListsTheTrialsThatAChangeBreaks(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	batch := batchOf(server.Call("run_trials", races(30, nil)))
	old := trialsOf(server, batch, nil)
	var broken []any
	for _, row := range old {
		if mass := row[massPlace].(float64); 0.8 < mass && mass < 1 {
			broken = append(broken, row["run"])
		}
	}
	require.NotEmpty(t, broken)
	require.Zero(t, server.Call("rerun", object{"batch": batch}).Number("changed"))

	server.Call("load_model", object{"session_id": "weaker", "xml_string": weaker})
	for _, change := range []object{
		{"session_id": "weaker"}, {"config": object{"ctrl_bias": object{"push": -0.2}}},
		{"program": strings.Replace(race, `"push": 1.0`, `"push": 0.8`, 1)},
	} {
		reply := server.Call("rerun", with(change, object{"batch": batch, "max_seconds": 0}))
		reply = server.Call("run_trials", object{"resume": batchOf(reply)})
		require.EqualValues(t, len(broken), reply.Number("changed"), change)
		for i, row := range reply.Rows() {
			require.Equal(t, []any{broken[i], "success", "timeout"}, []any{row["was_run"], row["was_outcome"], row["outcome"]})
		}
		for i, row := range trialsOf(server, batchOf(reply), nil) {
			require.Equal(t, []any{old[i]["run"], old[i][massPlace]}, []any{row["was_run"], row[massPlace]})
		}
	}

	fixed := server.Call("rerun", object{"batch": batch, "config": object{"set": object{"body:puck.mass": 0.1}}})
	require.NotContains(t, trialsOf(server, batchOf(fixed), nil)[0], massPlace, "a draw that no longer holds")
	server.Fail("rerun", object{"batch": batch, "program": "def run("}, "line 1")
	server.Fail("rerun", object{"batch": batch, "config": object{"friction": object{"nothing": []int{1, 0, 0}}}}, "nothing")
	home.Replays()
}

var (
	ram     = object{"body_name": "puck", "force_limit": 5, "nsteps": 600, "ctrl": []int{10}}
	retreat = object{"nsteps": 40, "ctrl": []int{-10}}
	noWall  = strings.Replace(slider, `pos="3 0 0"`, `pos="300 0 0"`, 1)
)

func TestARerunMakesTheCallsThatATripCutOff(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	calls := []object{{"tool": "step_guarded", "arguments": ram}, {"tool": "step", "arguments": retreat}}
	old := server.Call("run_trials", races(3, object{"calls": calls, "config": nil}))
	require.EqualValues(t, 3, old.Number("counts", "tripped"))
	server.Call("load_model", object{"session_id": "free", "xml_string": noWall})
	home.MustRun("export", home.Store, "--run", old.Rows()[1]["run"], "-o", "one.bundle")
	for _, row := range server.Call("rerun", object{"batch": batchOf(old), "session_id": "free"}).Rows() {
		require.Equal(t, []any{"tripped", "ok", 640.0}, []any{row["was_status"], row["status"], row["steps"]})
	}
	out := home.Run("rerun", "one.bundle", "--model", home.Write("free.xml", noWall))
	require.Equal(t, 1, out.Status, out.Stderr)
	require.Contains(t, out.Stdout, "1 of 3 trials of batch")
}

func TestAnOrdinaryRunCanBeRerun(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	in := func(id string, arguments object) object { return with(arguments, object{"session_id": id}) }
	run := server.Call("configure_experiment", in("s", object{"config": object{"joint_noise_std": object{"x": 0.1}, "seed": 4}})).Run
	server.Call("step_guarded", in("s", ram))
	server.Fail("step", in("s", retreat))
	server.Call("acknowledge_stop", in("s", object{"reason": "backing out"}))
	end := server.Call("step", in("s", with(retreat, object{"precision": 17})))
	forked := server.Call("fork", object{"run": run, "step": 100, "new_session_id": "f"}).Run
	forkEnd := server.Call("step", in("f", with(retreat, object{"precision": 17})))

	finalOf := func(reply *harness.Reply) object {
		return trialsOf(server, batchOf(reply), object{"include": "qpos", "precision": 17})[0]
	}
	require.Equal(t, end.Get("qpos"), finalOf(server.Call("rerun", object{"run": run}))["qpos"])
	require.Equal(t, forkEnd.Get("qpos"), finalOf(server.Call("rerun", object{"run": forked}))["qpos"])
	heavier := object{"set": object{"body:puck.mass": 2}}
	require.NotEqual(t, forkEnd.Get("qpos"), finalOf(server.Call("rerun", object{"run": forked, "config": heavier}))["qpos"])
	server.Fail("rerun", object{"run": forked, "config": object{"joint_offsets": object{"x": 1}}}, "start position")

	server.Call("load_model", object{"session_id": "free", "xml_string": noWall})
	free := server.Call("rerun", object{"run": run, "session_id": "free"}).Rows()[0]
	require.Equal(t, []any{"tripped", "ok", 640.0}, []any{free["was_status"], free["status"], free["steps"]})
	require.Equal(t, "timeout", server.Call("rerun", object{"run": run, "program": "def run(sim, params): return 'timeout'"}).Rows()[0]["outcome"])
	home.Replays()
}

func formatOne(t *testing.T) *harness.Home {
	archive := testkit.Must(zip.OpenReader(inCheckout("tests/durability/testdata/format-1-wide.zip")))
	defer archive.Close()
	home := harness.NewHome(t)
	require.NoError(t, os.CopyFS(home.Dir, archive))
	return home
}

type listedRun struct {
	Run, Batch, Steps int
	Status            string
}

func runsIn(home *harness.Home, path string) (runs []listedRun) {
	for line := range strings.Lines(home.MustRun("log", path, "--runs", "--json")) {
		var run listedRun
		require.NoError(home.T, json.Unmarshal([]byte(line), &run))
		runs = append(runs, run)
	}
	return runs
}

func TestEveryRunOfFormat1RerunsToItsOwnEnd(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := formatOne(t)
	runs := runsIn(home, home.Store)
	server := home.Start("--sync", "interval")
	lastState := func(run any) any {
		events := server.Call("get_history", object{"run": run, "newest_first": true, "limit": 1}).Rows()
		return server.Call("get_history", object{"seq": events[0]["seq"], "max_bytes": 1_000_000}).Get("state_hash")
	}
	for _, old := range runs {
		if old.Steps > harness.Scale(3000, 1_000_000) {
			continue
		}
		reply := server.Call("rerun", object{"run": old.Run})
		require.Zero(t, reply.Number("changed"), "%v: %s", old, reply.Text)
		require.Equal(t, lastState(old.Run), lastState(trialsOf(server, batchOf(reply), nil)[0]["run"]), old)
		if old.Batch != 0 {
			require.Zero(t, server.Call("rerun", object{"batch": old.Batch}).Number("changed"))
			server.Fail("run_trials", object{"resume": old.Batch}, "earlier release")
		}
	}
	if testkit.Torture() {
		home.Replays()
	}
}

func TestRerunOnTheCommandLineWritesNothingAndFailsOnAChange(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	old, _ := runStudy(home, writeStudy(home, nil), "--store", home.Store, "-o", "old.bundle")
	before := read(home.Store+"/log.db") + read(home.Path("old.bundle"))
	for _, path := range []string{home.Store, "old.bundle"} {
		require.Contains(t, home.MustRun("rerun", path, "--batch", old.Batch), "0 of 20 trials changed")
		for _, change := range [][]any{
			{"--model", home.Write("weaker.xml", weaker)},
			{"--program", home.Write("picky.py", strings.Replace(race, `"goal", 1.0`, `"goal", 1.25`, 1))},
			{"--config", home.Write("bias.json", `{"ctrl_bias": {"push": -0.2}}`)},
		} {
			out := home.Run(append([]any{"rerun", path, "--batch", old.Batch}, change...)...)
			require.Equal(t, 1, out.Status, out.Stderr)
			require.Regexp(t, `ok: success +ok: timeout`, out.Stdout)
		}
	}
	require.Equal(t, 2, home.Run("rerun", "old.bundle", "--batch", 999).Status)
	require.Equal(t, 2, home.Run("rerun", "old.bundle", "--model", "").Status)
	require.Equal(t, before, read(home.Store+"/log.db")+read(home.Path("old.bundle")))
}
