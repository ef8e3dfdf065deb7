package evidence_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// analysis reads each table with both tools, as an analyst would, and prints what it finds.
const analysis = `
import duckdb, pandas

for name in ["steps.csv", "steps.parquet"]:
    print(*duckdb.sql(f'select typeof(max("ctrl[0]")), max("ctrl[0]"), count(*) from "{name}"').fetchone())
steps = pandas.read_csv("steps.csv", float_precision="round_trip")
print(steps["ctrl[0]"].dtype, steps["ctrl[0]"].max(), len(steps))
assert steps["qpos[0]"].equals(duckdb.sql('from "steps.parquet"').df()["qpos[0]"])

for name in ["trials.csv", "trials.parquet"]:
    table = duckdb.sql(f'select trial, success, attempts, "mocap.socket.pos[0]", "params.spare", outcome from "{name}"')
    print(*table.types, table.filter("success").count("*").fetchone()[0])
trials = pandas.read_csv("trials.csv")
print(trials.attempts.dtype, trials.success.dtype, trials.success.sum())
`

func TestTablesInDuckDBAndPandas(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	python := testkit.Python(t)
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "rest", "pendulum")
	s.Call("step", args{"session_id": "rest", "nsteps": 21_000}) // longer than DuckDB looks before it chooses types
	s.Call("step", args{"session_id": "rest", "nsteps": 9, "ctrl": []float64{0.37}})
	load(s, "peg", "peg")
	batch := insert(s, 2)
	for _, format := range []string{"csv", "parquet"} {
		home.MustRun("export", home.Store, "--run", run, "-o", "steps."+format)
		home.MustRun("export", home.Store, "--batch", batch.Get("batch"), "--per-trial", "--signal", "body:peg.pos", "-o", "trials."+format)
	}
	analyst := exec.CommandContext(t.Context(), python, "-c", analysis)
	analyst.Dir = home.Dir
	printed, err := analyst.CombinedOutput()
	require.NoError(t, err, string(printed))
	successes := batch.Get("outcomes", "success")
	types := fmt.Sprint("BIGINT BOOLEAN DOUBLE DOUBLE BIGINT VARCHAR ", successes)
	want := []string{"DOUBLE 0.37 21010", "DOUBLE 0.37 21010", "float64 0.37 21010", types, types, fmt.Sprint("float64 bool ", successes)}
	require.Equal(t, want, strings.Split(strings.TrimSpace(string(printed)), "\n"))

	_, rows := readCSV(t, home.Path("trials.csv"))
	for i, row := range batch.Rows() {
		require.Equal(t, []any{row["status"], row["outcome"]}, []any{rows[i]["status"], rows[i]["outcome"]})
		require.InDelta(t, row["peak_force_N"], rows[i].number(t, "peak_force_N"), 1e-3)
		require.NotEmpty(t, rows[i]["body:peg.pos.z"])
	}
}

func TestAllCoresGiveTheSameBytes(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start("--sync", "interval")
	runs := []any{}
	for _, id := range []string{"a", "b"} {
		runs = append(runs, load(s, id, "peg"))
		s.Call("step", args{"session_id": id, "nsteps": 12_000, "ctrl": args{"ax": 0.003}, "ramp": true})
		// Each round trips, and then lowers the load by a change of state, which gives its step two rows.
		for range 60 {
			s.Call("step_guarded", args{"session_id": id, "body_name": "peg", "force_limit": 1, "nsteps": 500, "ctrl": args{"az": -0.02}})
			s.Call("acknowledge_stop", args{"session_id": id, "reason": "again"})
			s.Call("set_state", args{"session_id": id, "joints": args{"z": 0}})
			s.Call("step", args{"session_id": id, "nsteps": 150, "ctrl": args{"az": 0}})
		}
	}
	last := s.Call("step", args{"session_id": "a"})
	s.Call("step", args{"session_id": "b", "ctrl": args{"ay": 0.001}})
	load(s, "peg", "peg")
	insert(s, 2)
	s.Stop()
	outputs := func(cores string) []string {
		home.Env = append(home.Env, "GOMAXPROCS="+cores)
		home.MustRun("export", home.Store, "--all", "--signal", "load:peg", "--signal", "ctrl", "-o", "all.csv")
		home.MustRun("export", home.Store, "--run", runs[0], "--signal", "wrench:peg", "-o", "a.parquet")
		diff := home.MustRun("diff", home.Store, runs[0], runs[1])
		return []string{read(t, home.Path("all.csv")), read(t, home.Path("a.parquet")), diff}
	}
	alone := outputs("1")
	require.True(t, slices.Equal(alone, outputs("4")))
	_, rows := readParquet(t, home.Path("a.parquet"))
	end := int(rows[len(rows)-1].number(t, "step"))
	require.Len(t, rows, end+1+60)
	require.Equal(t, fmt.Sprint(last.Run), rows[0]["run"])
	require.Contains(t, alone[2], fmt.Sprintf("the states part at step %d (step %[1]d of b): ctrl[1]", end-1))
}

func TestControlCharactersAreSpelledOutEverywhere(t *testing.T) {
	t.Parallel()
	const hidden = "\x1b[2J\u009b\u202e\u2066\x7f"
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start()
	other := load(s, "a", "pendulum")
	run := s.Call("configure_experiment", args{"session_id": "a", "config": args{"metadata": args{hidden: hidden}, "params": args{"text": hidden}}}).Run
	program := "def run(sim, params):\n    sim.mark(params['text'])\n    sim.step(3)\n    sim.metric('=' + params['text'], 1)\n    return 'x\u202e'"
	s.Call("run_program", args{"session_id": "a", "program": program})
	s.Call("annotate", args{"run": run, "note": hidden, "author": hidden})
	outputs := []string{
		home.MustRun("log", home.Store, "--json"), home.MustRun("log", home.Store, "--runs", "--json"),
		home.MustRun("diff", home.Store, other, run, "--json"),
	}
	for _, command := range [][]any{{"export", "-o", "a.csv"}, {"export", "-o", "b.csv", "--per-trial"}, {"report", "-o", "a.html"}} {
		home.MustRun(append(command, home.Store, "--all")...)
		outputs = append(outputs, read(t, home.Path(command[2].(string))))
	}
	for _, output := range outputs {
		require.False(t, strings.ContainsAny(output, "\x1b\u009b\u202e\u2066\x7f"), output)
		require.Contains(t, output, `\u202e`)
	}
	header, rows := readCSV(t, home.Path("b.csv"))
	require.Contains(t, header, `'=\u001b[2J\u009b\u202e\u2066\u007f`)
	require.JSONEq(t, string(testkit.Must(json.Marshal(args{hidden: hidden}))), rows[0]["metadata"])
}
