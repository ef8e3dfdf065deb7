package studies

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// groupsOf gives the rows of a reply's table of groups.
func groupsOf(reply *harness.Reply) (rows []object) {
	for _, cells := range reply.Get("groups", "rows").([]any) {
		row := object{}
		for i, column := range reply.Get("groups", "columns").([]any) {
			row[column.(string)] = cells.([]any)[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestAGridGivesEachGroupItsOwnStatisticsUnderTheSameSeeds(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	reply := server.Call("run_trials", races(5, object{
		"calls":   programCall(race, object{"goal": 9, "steps": 9}), // the grid comes before these
		"grid":    object{"params.goal": []float64{0.5, 1}, "params.steps": []int{10, 20}},
		"require": object{"success.rate": ">= 0.9", "joint:x.max": "< 1"},
	}))
	groups, rows := groupsOf(reply), reply.Rows()
	require.Len(t, groups, 4)
	require.Len(t, rows, 20)
	for g, group := range groups {
		goal, steps := []float64{0.5, 1}[g/2], []float64{10, 20}[g%2]
		var speeds []float64
		var successes float64
		for seed := range 5 {
			row := rows[4*seed+g]
			require.Subset(t, row, object{"params.goal": goal, "steps": steps, massPlace: rows[4*seed][massPlace]})
			if speeds = append(speeds, row["speed"].(float64)); speeds[seed] > goal {
				successes++
			}
		}
		slices.Sort(speeds)
		require.Subset(t, group, object{
			"params.goal": goal, "params.steps": steps, "trials": 5.0, "success.rate": successes / 5, "outcomes.timeout": 5 - successes,
			"speed.median": speeds[2], "speed.max": speeds[4], "passed": goal == 0.5,
		})
		require.Positive(t, group["joint:x.max"])
	}
	require.NotContains(t, reply.Get(), "success", "a rate across the groups means nothing")
	require.Equal(t, false, reply.Get("verdict", "passed"))
	require.Subset(t, reply.Get("verdict", "criteria", 1),
		object{"value": groups[2]["success.rate"], "worst_group": object{"params.goal": 1.0, "params.steps": 10.0}, "passed": false})
	require.Equal(t, groups, groupsOf(server.Call("get_history", object{"view": "trials", "batch": batchOf(reply)})))

	lighter := server.Call("rerun", object{"batch": batchOf(reply), "config": object{"set": object{"body:puck.mass": 0.5}}})
	for g, group := range groupsOf(lighter) {
		require.Subset(t, group, object{"params.goal": groups[g]["params.goal"], "success.rate": 1.0, "changed": groups[g]["outcomes.timeout"]})
	}
	server.Fail("rerun", object{"batch": batchOf(reply), "config": object{"params": object{"goal": 2}}}, "params.goal, which the batch's grid sweeps")
	require.NotContains(t, server.Call("rerun", object{"run": rows[1]["run"], "config": object{"params": object{"goal": 2}}}).Get(), "groups")

	home.MustRun("export", home.Store, "--batch", batchOf(reply), "-o", home.Path("trials.csv"), "--per-trial")
	exported := testkit.Must(csv.NewReader(strings.NewReader(read(home.Path("trials.csv")))).ReadAll())
	require.Equal(t, "20", exported[2][slices.Index(exported[0], "params.steps")])
	home.Replays()
}

func TestAGridTakesWhatItDoesNotSweepFromTheModel(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	server.Call("load_model", object{"session_id": "m", "xml_string": `<mujoco><worldbody>
		<body name="goal" mocap="true" pos="1 2 3"><geom name="pad" size=".1" friction=".7 .2 .1"/></body></worldbody></mujoco>`})
	const reads = "def run(sim, params):\n    sim.metric('friction', sum(sim.read('geom:pad.friction')))\n"
	reply := server.Call("run_trials", object{
		"session_id": "m", "calls": programCall(reads, nil), "include": "body:goal.pos", "seeds": []int{4, 5}, "max_seconds": 0,
		"grid": []object{{"mocap.goal.pos[1]": 5, "friction.pad[0]": 0}, {"mocap.goal.pos[1]": object{"uniform": []int{6, 7}}, "friction.pad[0]": 1}},
	})
	require.Positive(t, reply.Number("remaining"))
	server.Kill()
	reply = home.Start().Call("run_trials", object{"resume": batchOf(reply)})
	rows := reply.Rows()
	require.Equal(t, []any{1.0, 5.0, 3.0}, rows[2]["body:goal.pos"])
	require.InDelta(t, 6.5, rows[3]["mocap.goal.pos[1]"], 0.5)
	require.InDelta(t, 1.3, rows[3]["friction"], 1e-12)
	require.Equal(t, object{"uniform": []any{6.0, 7.0}}, groupsOf(reply)[1]["mocap.goal.pos[1]"])
	home.Replays()
}

func TestAnExpressionFollowsWhatIsSweptAndDrawn(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	offset := object{"x": object{"expr": "r * cos(a) + shift"}}
	reply := server.Call("run_trials", races(2, object{
		"config": object{"params": object{"a": object{"uniform": []float64{0, 6}}}, "joint_offsets": offset},
		"grid":   object{"params.r": []float64{0.1, 0.2}},
		"calls":  programCall("def run(sim, params):\n    sim.metric('x', sim.read('joint:x'))\n", object{"shift": 1}),
	}))
	for _, row := range reply.Rows() {
		require.InDelta(t, row["params.r"].(float64)*math.Cos(row["params.a"].(float64))+1, row["x"], 1e-15)
		require.Equal(t, row["x"], row["joint_offsets.x"])
	}
	changes := object{"params": object{"shift": 2}}
	server.Fail("rerun", object{"batch": batchOf(reply), "config": changes}, "changes params.shift", "give that expression here too")
	again := server.Call("rerun", object{"batch": batchOf(reply), "config": with(changes, object{"joint_offsets": offset})})
	require.InDelta(t, reply.Rows()[1]["x"].(float64)+1, trialsOf(server, batchOf(again), nil)[1]["x"], 1e-15)

	configured := server.Call("configure_experiment", object{"session_id": "s", "config": object{
		"params": object{"r": 1, "a": 0, "shift": 0.5}, "joint_offsets": offset,
	}})
	require.Equal(t, 1.5, configured.Number("realised", "drawn", "joint_offsets.x"))
	home.Replays()
}

func TestAWrongGridIsRefusedBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	hundred := make([]int, 100)
	for i := range hundred {
		hundred[i] = i
	}
	for want, grid := range map[string]any{
		"must start with one of keyframe, friction":     object{"goal": []int{1}},
		`did you mean "params.goal"?`:                   object{"params.gaol": []int{1}},
		`did you mean "params.goal.speed"?`:             object{"params.goal.sped": []int{1}},
		`did you mean "puck"?`:                          object{"set.body:pukc.mass": []int{1}},
		`did you mean "mass"?`:                          object{"set.body:puck.mas": []int{1}},
		`"puck" is not a mocap body`:                    object{"mocap.puck.pos[0]": []int{1}},
		`at {"set.body:puck.mass":-1}`:                  object{massPlace: []int{1, -1}},
		"can only be replaced whole":                    object{massPlace + ".scale": []int{1}},
		`the name "r" is not defined`:                   object{massPlace: []any{1, object{"expr": "2 * r"}}},
		"takes a list of at least one value":            object{"params.goal": 1},
		"has 1 twice":                                   object{"params.goal": []int{1, 1}},
		"overlap":                                       object{"params.goal": []int{1}, "params.goal.x": []int{1}},
		"point 1: must have the same places":            []object{{"params.goal": 1}, {"params.steps": 1}},
		"takes 1 to 50 places":                          object{},
		"10000 groups of 3 trials make 30000":           object{"params.goal": hundred, "params.steps": hundred},
		"has 1000000 combinations, and the limit is 10": object{"params.goal": hundred, "params.steps": hundred, "params.x": hundred},
	} {
		server.Fail("run_trials", races(3, object{"grid": grid}), "grid: ", want)
	}
	server.Fail("run_trials", races(3, object{"config": object{"force_noise_std": object{"expr": "2 * gaol"}}, "calls": programCall(race, object{"goal": 1})}),
		`the name "gaol" is not defined`, `did you mean "goal"?`)
	require.NotContains(t, home.MustRun("log", home.Store), "trial-")
}

func TestALargeGridKeepsItsGroupsWithinTheReply(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	goals := make([]float64, 40)
	for i := range goals {
		goals[i] = float64(i) / 20
	}
	reply := server.Call("run_trials", races(1, object{"grid": object{"params.goal": goals}, "max_bytes": 4000}))
	require.LessOrEqual(t, len(reply.Text), 4000)
	require.Len(t, groupsOf(reply), 40)
	require.NotContains(t, groupsOf(reply)[0], "speed.p95")
	page := object{"view": "trials", "batch": batchOf(reply), "max_bytes": 1000}
	small := server.Call("get_history", page)
	require.EqualValues(t, 40, len(groupsOf(small))+int(small.Number("groups_omitted")))
	require.Contains(t, groupsOf(server.Call("get_history", with(page, object{"max_bytes": 100_000})))[39], "speed.p95")
	home.Replays()
}

func TestAGridsShardsAreJudgedTogether(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	file := writeStudy(home, object{"trials": 4, "grid": object{"params.goal": []float64{0.1, 0.2, 9}}, "require": object{"errors": "== 0"}})
	var bundles []any
	for shard := range 2 {
		bundles = append(bundles, home.Path(fmt.Sprint(shard, ".bundle")))
		home.Run("run", file, "--shard", fmt.Sprint(shard, "/2"), "--store", home.Path(fmt.Sprint(shard)), "-o", bundles[shard])
	}
	require.Contains(t, home.MustRun(append([]any{"verify"}, bundles...)...), "12 of 12 trials")
	stricter := home.Run(append([]any{"verify", "--require", home.Write("rate.json", `{"success.rate": "> 0.5"}`)}, bundles...)...)
	require.Equal(t, 1, stricter.Status, "the pooled rate would pass")
	require.Contains(t, stricter.Stdout, `{"params.goal":9}`)

	printed := home.MustRun("run", file, "--store", home.Store)
	require.Regexp(t, `(?m)^0\.2 +4 +100\.0%.*\n9 +4 +0\.0%`, printed)
	require.NotContains(t, printed, "success rate")

	heavier := home.Run("rerun", home.Store, "--config", home.Write("heavy.json", `{"set": {"body:puck.mass": 7}}`))
	require.Equal(t, 1, heavier.Status)
	require.Regexp(t, `(?m)^0\.1 +4 +100\.0% +100\.0%.*\n0\.2 +4 +100\.0% +0\.0%`, heavier.Stdout, "each group's rate, as it was and is")
}

func TestAGridsReportComparesItsGroupsOnTheirSeeds(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, server := start(t)
	withoutPictures(home)
	report := func(status int, arguments object) (*harness.Reply, string) {
		reply := server.Call("run_trials", arguments)
		require.Equal(t, status, home.Run("report", home.Store, "--batch", batchOf(reply), "-o", home.Path("report.html")).Status)
		page := read(home.Path("report.html"))
		require.NotContains(t, page, "<script>")
		require.NotContains(t, page, `class="rate"`, "a rate across the groups means nothing")
		results, _, _ := strings.Cut(page, "How the trials were chosen")
		require.NotContains(t, results, "NaN")
		return reply, results
	}

	reply, page := report(0, races(12, object{"grid": object{"params.goal": []float64{9, 0.1, 1}}}))
	words, middle := tags.ReplaceAllString(page, "|"), int(groupsOf(reply)[2]["outcomes.success"].(float64))
	require.Contains(t, words, "|9|0.1|12|0|12|0.1 (p = 0.001)|", "3 pairs, times 2 in 2**12")
	require.Contains(t, words, fmt.Sprintf("|0.1|1|12|%d|0|", 12-middle))
	require.Contains(t, words, "|0.1|1|9|params.goal|", "the curve's axis")
	require.Equal(t, 6, strings.Count(page, `r="3.5"`), "three dots for the rate, and three for the speed")

	_, page = report(1, races(1, object{
		"grid":    object{"params.label": []string{"a", "<script>"}, massPlace: []float64{0.5, 2}},
		"calls":   programCall(race, object{"label": ""}),
		"require": object{"success.rate": "== 1"},
	}))
	words = tags.ReplaceAllString(page, "|")
	require.Contains(t, words, "|100%|0%|a|100%|0%|", "the rows of the map")
	require.Contains(t, words, "Every group must meet the criteria, and 2 of 4 do.")
}

func TestATrialCannotClaimAnotherGroup(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	batch, rows := runStudy(home, writeStudy(home, object{"trials": 2, "grid": object{"params.goal": []int{1, 2}}}), "--store", home.Store)
	forged := rewritten(t, home.Store, func(e *eventlog.Event) {
		if e.Trial != nil && e.Trial.Index == 2 {
			e.Trial.Group = `{"params.goal":2}`
		}
	})
	_, err := study.Read(forged, uint64(batch.Batch))
	require.ErrorAs(t, err, new(*eventlog.Damage))

	home.MustRun("export", home.Store, "--run", int(rows[0]["run"].(float64)), int(rows[1]["run"].(float64)), "-o", home.Path("some.bundle"))
	require.Contains(t, home.MustRun("verify", home.Path("some.bundle")), "2 of 4 trials")
}
