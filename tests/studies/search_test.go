package studies

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// shove pushes with a force, and overshoots if the puck's acceleration passes 2. The lightest puck that is drawn has 0.9 kg.
const shove = `def run(sim, params):
    sim.step(params.get("steps", 5), {"push": params["gains"]["force"]})
    speed = sim.read("joint:x.qvel") / sim.time
    sim.metric("seconds", 1 / speed)
    sim.metric("luck", params.get("luck", 0) * params["gains"]["force"] % 1)
    return "overshot" if speed > 2 or 0.7 < speed < params.get("hole", 0) else "success"
`

const forcePlace = "params.gains.force"

var nearlyOneKg = object{"set": object{"body:puck.mass": object{"uniform": []float64{0.9, 1.1}}}}

// tuning asks for the quickest shove that never overshoots, from a force of 0.5.
func tuning(more object) object {
	return with(object{
		"session_id": "s", "config": nearlyOneKg, "trials": 6, "calls": programCall(shove, object{"gains": object{"force": 0.5}}),
		"vary": object{forcePlace: []float64{0.5, 4}}, "budget": 72, "minimize": "seconds.mean", "require": object{"success.rate": "== 1"},
	}, more)
}

func limit(more object) object {
	return tuning(with(object{"minimize": nil, "limit": forcePlace, "config": nil, "trials": nil, "budget": 20}, more))
}

func roundsOf(server *harness.Server, search int) []object {
	return server.Call("get_history", object{"view": "batches", "batch": search, "limit": 1000}).Rows()[1:]
}

// trialsOfSearch has each trial's conditions and results, in the order in which they ran.
func trialsOfSearch(server *harness.Server, search int) (all []object) {
	for _, round := range roundsOf(server, search) {
		all = append(all, without(trialsOf(server, int(round["batch"].(float64)), nil), "run", "trial")...)
	}
	return all
}

func TestASearchTunesAGainAndConfirmsItOnFreshSeeds(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, server := start(t)
	found := server.Call("search", tuning(nil))
	number := int(found.Number("search"))
	require.InDelta(t, 1.75, found.Number("best", forcePlace), 0.2)
	require.Zero(t, found.Number("remaining"))
	require.Equal(t, found.Get("verdict", "passed"), found.Get("confirmation", "passed"))
	require.Equal(t, false, found.Get("confirmation", "within_chance"))
	require.Equal(t, object{forcePlace: 0.5}, found.Get("confirmation", "start", "values"))

	all := trialsOfSearch(server, number)
	require.Len(t, all, int(found.Number("trials_used")))
	require.LessOrEqual(t, len(all), 72)
	trialsAt := map[any]int{}
	for _, trial := range all {
		trialsAt[trial[forcePlace]]++
	}
	require.Contains(t, slices.Collect(maps.Values(trialsAt)), 3, "a candidate that is clearly worse is dropped")
	answer, baseline := all[len(all)-12:len(all)-6], all[len(all)-6:]
	var seconds float64
	for i, trial := range answer {
		require.Equal(t, found.Get("best", forcePlace), trial[forcePlace])
		require.Equal(t, object{massPlace: trial[massPlace], forcePlace: 0.5}, object{massPlace: baseline[i][massPlace], forcePlace: baseline[i][forcePlace]})
		for _, earlier := range all[:len(all)-12] {
			require.NotEqual(t, trial[massPlace], earlier[massPlace])
		}
		seconds += trial["seconds"].(float64) / 6
	}
	require.InDelta(t, seconds, found.Number("confirmation", "statistics", "seconds.mean"), 1e-4)
	confirmed := server.Call("get_history", object{"view": "trials", "batch": found.Number("confirmation", "batch")})
	require.Equal(t, confirmed.Get("success", "low"), found.Get("confirmation", "statistics", "success.low"))
	require.Contains(t, fmt.Sprint(trialsOf(server, batchOf(found), nil)), fmt.Sprint(found.Get("best", forcePlace)))

	listed := server.Call("get_history", object{"view": "batches", "session_id": "s"}).Rows()
	require.Len(t, listed, 1)
	require.Equal(t, []any{float64(number), "finished", found.Get("trials_used"), []any{forcePlace}},
		[]any{listed[0]["batch"], listed[0]["state"], listed[0]["trials"], listed[0]["varied"]})
	require.Equal(t, found.Text, server.Call("get_history", object{"view": "trials", "batch": number}).Text)

	table := server.Call("export", object{"format": "csv", "batch": number, "per_trial": true})
	require.Equal(t, len(all)+1, strings.Count(read(table.Get("path").(string)), "\n"))
	bundle := server.Call("export", object{"format": "bundle", "batch": number}).Get("path")
	lenient := home.Write("lenient.json", `{"seconds.max": "< 1"}`) // the starting values miss this
	require.Contains(t, home.MustRun("verify", bundle, "--whole", "--require", lenient),
		fmt.Sprintf(`search %d: %d of up to 72 trials, in %d rounds; best {"%s":%v}`, number, len(all), len(roundsOf(server, number)), forcePlace, found.Get("best", forcePlace)))
	require.Equal(t, 1, home.Run("verify", bundle, "--require", home.Write("strict.json", `{"seconds.max": "< 0.1"}`)).Status)
	home.MustRun("replay", bundle)

	t.Run("in steps, on one core", func(t *testing.T) {
		home := harness.NewHome(t)
		home.Env = append(home.Env, "GOMAXPROCS=1")
		server := home.Start("--sync", "interval")
		server.Call("load_model", object{"session_id": "s", "xml_string": slider})
		reply := server.Call("search", tuning(object{"max_seconds": 0}))
		require.Equal(t, 1.0, reply.Number("trials_used"))
		require.Equal(t, "stopped", server.Call("get_history", object{"view": "batches"}).Rows()[0]["state"])
		server.Fail("run_trials", object{"resume": roundsOf(server, number)[0]["batch"]}, "mujoco_search")
		require.Equal(t, 1, home.Run("verify", home.Store).Status, "an unfinished search meets no criteria")
		for range 20 {
			reply = server.Call("search", advised(t, reply.Get("note"), "mujoco_search"))
		}
		require.Equal(t, 21.0, reply.Number("trials_used"))
		require.Equal(t, found.Get("best"), server.Call("search", object{"resume": number}).Get("best"))
		require.Equal(t, all, trialsOfSearch(server, number))
	})

	server.Stop()
	for name, edit := range map[string]func(*eventlog.Event){
		"the reply's best": func(e *eventlog.Event) {
			if e.Tool == eventlog.SearchTool {
				e.Reply = strings.Replace(e.Reply, `force":1.`, `force":2.`, 1)
			}
		},
		"the goal": func(e *eventlog.Event) {
			if e.Search != nil {
				e.Arguments = strings.Replace(e.Arguments, "minimize", "maximize", 1)
			}
		},
		"a round left out": func(e *eventlog.Event) {
			if e.Batch != nil && e.Batch.Round.Index == 2 {
				e.Batch.Round = nil
			}
		},
	} {
		out := home.Run("verify", forge.Rewrite(t, home.Store, edit), "--json")
		require.Contains(t, out.Stdout, `"ok":false`, name)
	}
	home.MustRun("prune", home.Store, "--run", confirmed.Rows()[0]["run"])
	require.NotContains(t, home.MustRun("log", home.Store), eventlog.SearchTool, "its calls go with any of its trials")
}

func TestASearchSaysWhenItsGainIsChance(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	_, server := start(t)
	lottery := object{"config": object{"params": object{"luck": object{"uniform": []float64{0, 1000}}}}, "minimize": "luck.mean", "require": nil}
	found := server.Call("search", tuning(lottery))
	require.Equal(t, true, found.Get("confirmation", "within_chance"))
	require.Contains(t, found.Get("note"), "within chance")

	hopeless := server.Call("search", tuning(object{"budget": 24, "vary": object{forcePlace: []float64{3, 4}}}))
	require.Equal(t, false, hopeless.Get("verdict", "passed"))
	require.Contains(t, hopeless.Get("note"), "No candidate met require")
}

func TestASearchFindsTheWorstCaseOfASignalOverListedConfigs(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	found := server.Call("search", object{
		"session_id": "s", "configs": []object{{"ctrl_bias": object{"push": 1}}, {"ctrl_bias": object{"push": 2}}},
		"calls": []object{{"tool": "mujoco_step", "arguments": object{"nsteps": 5}}},
		"vary":  object{massPlace: []float64{0.5, 2}}, "maximize": "joint:x.qvel.max", "budget": 20,
	})
	require.Equal(t, object{massPlace: 0.5}, found.Get("best"))
	require.Equal(t, object{massPlace: 1.0}, found.Get("confirmation", "start", "values"), "the model's own")
	require.InDelta(t, 0.04-0.02, found.Number("confirmation", "gain"), 1e-9)
	require.Equal(t, false, found.Get("confirmation", "within_chance"), "no seed has any effect")
	require.Contains(t, found.Get("note"), "end of its range")
}

func TestALimitIsFoundToOnePercentWithARunThatFails(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	found := server.Call("search", limit(object{"vary": object{forcePlace: []float64{1, 4.1}}}))
	held, failed := found.Number("limit", "held"), found.Number("limit", "failed")
	require.True(t, held <= 2 && 2 < failed && failed < 1.01*held, found.Text)
	require.Equal(t, []any{held, true, true}, []any{found.Get("best", forcePlace), found.Get("limit", "monotonic"), found.Get("verdict", "passed")})
	require.NotContains(t, found.Text, "note")
	run := server.Call("get_history", object{"view": "runs", "run": found.Number("limit", "failing_run")})
	require.Equal(t, "overshot", run.Rows()[0]["outcome"])

	holed := server.Call("search", limit(object{"config": object{"params": object{"hole": 1.2}}}))
	require.InEpsilon(t, 0.7, holed.Number("limit", "held"), 0.01)
	require.Equal(t, false, holed.Get("limit", "monotonic"))
	require.Contains(t, holed.Get("note"), "not monotonic")

	// With no budget for a scan, a failure at the start of the range must still show.
	atOnce := server.Call("search", limit(object{"vary": object{forcePlace: []float64{1, 2.5}}, "config": object{"params": object{"hole": 1.2}}, "budget": 8}))
	require.Equal(t, []any{nil, 1.0, false}, []any{atOnce.Get("best"), atOnce.Get("limit", "failed"), atOnce.Get("verdict", "passed")})

	// The other place is drawn, so the lightest of the pucks decides.
	anyMass := object{forcePlace: []float64{0.5, 4}, massPlace: []float64{0.5, 1}}
	require.InDelta(t, 1.2, server.Call("search", limit(object{"vary": anyMass, "trials": 8, "budget": 80})).Number("limit", "held"), 0.2)

	never := server.Call("search", limit(object{"vary": object{forcePlace: []float64{3, 4}}, "budget": 4}))
	require.Equal(t, []any{nil, 3.0, false}, []any{never.Get("best"), never.Get("limit", "failed"), never.Get("verdict", "passed")})
}

func TestABadSearchIsRefusedBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	home, server := start(t)
	vary := func(place string, ends ...float64) object { return object{"vary": object{place: ends}} }
	for phrase, wrong := range map[string]object{
		"params.gains.force":       vary("params.gains.forse", 1, 2),
		"joint_offsets":            vary("gains.force", 1, 2),
		`"puck"`:                   vary("set.body:puk.mass", 1, 2),
		"vary: at":                 vary("set.joint:x.damping", -1, 2),
		"two numbers":              vary(forcePlace, 1, 2, 3),
		"lo must be less than hi":  vary(forcePlace, 2, 1),
		"1 to 20 places":           {"vary": nil},
		"success.low":              {"minimize": "seconds"},
		`"seconds"`:                {"minimize": "second.mean"},
		"only a rerun":             {"minimize": "changed"},
		"give one of":              {"maximize": "success.rate"},
		"is not a place of vary":   {"minimize": nil, "limit": "params.force"},
		"needs require":            {"minimize": nil, "limit": forcePlace, "require": nil},
		"at least 24":              {"budget": 23},
		"cannot be >= 0.95 with 6": {"require": object{"success.low": ">= 0.95"}},
		"radius":                   {"config": object{"ctrl_bias": object{"push": object{"expr": "2 * radius"}}}},
		"give only max_seconds":    {"resume": 2},
		"only a program gives":     with(vary(massPlace, 1, 2), object{"config": nil, "calls": []object{{"tool": "mujoco_step"}}, "minimize": "trips"}),
	} {
		server.Fail("search", tuning(wrong), strings.Trim(phrase, `"`))
	}
	server.Fail("search", object{"resume": 2}, "2 is not a search")
	require.Empty(t, server.Call("get_history", object{"view": "batches"}).Rows())

	// What only a trial can show stops the search after one round.
	computed := programCall("def run(sim, params):\n    sim.metric('a' + 'b', params['x'])\n", nil)
	server.Fail("search", tuning(with(vary("params.x", 1, 2), object{"calls": computed, "require": nil})), "gave seconds.mean a value", "[ab]")
	server.Fail("search", tuning(object{"calls": programCall(shove, object{"gains": object{"force": 1}, "steps": "x"})}), "ended in an error")
	require.Equal(t, 1, home.Run("verify", home.Store, "--whole").Status)
}

func TestASearchResumesAfterAKillAndRunsNoTrialTwice(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	slow := tuning(object{"budget": 48, "calls": programCall(shove, object{"gains": object{"force": 0.5}, "steps": 500})})
	home, server := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() { _, _ = server.Try(ctx, "search", slow, with(harness.Key("k"), object{"progressToken": 1})) })
	testkit.Await(t, "a finished trial", func() bool { return server.Progress.Load() > 0 })
	server.Kill()
	cancel()
	call.Wait()
	server = home.Start("--sync", "interval")
	repeat := server.Send("search", slow, harness.Key("k"))
	if repeat.IsError { // else it had finished before the kill
		repeat = server.Call("search", advised(t, repeat.Text, "mujoco_search"))
	}
	whole := server.Call("search", slow)
	require.Equal(t, whole.Get("best"), repeat.Get("best"))
	require.Equal(t, trialsOfSearch(server, int(whole.Number("search"))), trialsOfSearch(server, int(repeat.Number("search"))))
}

func TestAStudyFileSearchesOnceAndItsVerdictIsTheExitStatus(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	question := object{"vary": object{massPlace: []float64{0.5, 2}}, "limit": massPlace, "budget": 10, "require": object{"success.rate": "== 1"}}
	file := writeStudy(home, object{"config": nil, "trials": nil, "search": question})
	first := home.MustRun("run", file, "--store", home.Store, "-o", "limit.bundle")
	require.Regexp(t, `(?s)^search 3: 10 of up to 10 trials.*mass":0.99.*it fails at 1.0.*\(timeout\).*verdict on search 3: passed`, first)
	require.Equal(t, first, home.MustRun("run", file, "--store", home.Store))
	require.Contains(t, home.MustRun("verify", "limit.bundle", "--whole"), "verdict on search 3: passed")
	require.Contains(t, home.MustRun("log", "limit.bundle", "--batches"), "with "+massPlace+" = 0.99")
	require.Contains(t, home.MustRun("rerun", "limit.bundle"), "0 of 1 trial changed")
	require.Contains(t, home.Run("run", file, "--shard", "0/2").Stderr, "cannot be split")

	question["vary"] = object{massPlace: []float64{1.5, 2}}
	out := home.Run("run", writeStudy(home, object{"config": nil, "trials": nil, "search": question}), "--store", home.Store)
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stdout, "require does not hold even at 1.5")
}
