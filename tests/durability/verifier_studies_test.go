package durability

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// This file has the verifier's checks of a study against its definition, and derives its verdict's values.
// Like the rest, it is written from docs/log-format.md.

type trialConfig struct {
	Seed   int64
	Params map[string]any
}

// definition is the arguments of mujoco_run_trials.
type definition struct {
	study   object
	Config  trialConfig
	Configs []trialConfig
	Seeds   []int64
	Trials  int64
	Calls   []struct {
		Tool      string
		Arguments map[string]any
	}
}

func (d *definition) groups() int64 { return max(d.study.number("groups"), 1) }

func (d *definition) seed(index int64) int64 {
	switch repeat := index / d.groups(); {
	case d.Seeds != nil:
		return d.Seeds[repeat]
	case d.Configs != nil:
		return d.Configs[repeat].Seed
	case d.Trials == 0:
		return d.Config.Seed
	case d.study.number("rules") >= 3:
		return 1_000_000*d.Config.Seed + repeat
	default:
		return repeat
	}
}

func (b *checkedBundle) readArguments(e object, into any) {
	text := e.text("args")
	if blob := e.text("args_blob"); blob != "" {
		text = b.need(blob)
	}
	check(json.Unmarshal(testkit.Must(json.Marshal(unquoted(text))), into) == nil, "arguments")
}

// unquoted replaces each string that holds JSON with its value.
func unquoted(value any) any {
	switch value := value.(type) {
	case string:
		var inner any
		decoder := json.NewDecoder(strings.NewReader(value))
		if decoder.UseNumber(); json.Valid([]byte(value)) && decoder.Decode(&inner) == nil {
			return unquoted(inner)
		}
	case []any:
		for i := range value {
			value[i] = unquoted(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = unquoted(value[key])
		}
	}
	return value
}

// checkDefinitions holds each trial's study, seed and calls to the mujoco_run_trials that started its batch, if that is here.
func (b *checkedBundle) checkDefinitions() {
	type trial struct {
		*definition
		config    trialConfig
		callsMade int
	}
	definitions, trials := map[int64]*definition{}, map[int64]*trial{}
	for _, e := range b.events {
		if study := e.child("batch").child("study"); study != nil && e.text("tool") == "mujoco_run_trials" {
			d := &definition{study: study}
			b.readArguments(e, d)
			check(study.number("size") == max(d.Trials+int64(len(d.Seeds)+len(d.Configs)), 1)*d.groups(), "study's size")
			definitions[e.number("seq")] = d
		}
		if d := definitions[e.child("start").number("batch")]; d != nil {
			t := &trial{definition: d}
			check(reflect.DeepEqual(e.child("trial").child("study"), d.study), "trial's study")
			check(json.Unmarshal([]byte(e.child("start").text("config")), &t.config) == nil, "config")
			check(t.config.Seed == d.seed(e.child("trial").number("index")), "trial's seed")
			trials[e.number("run")] = t
		}
		if t := trials[e.number("run")]; t != nil && e.text("tool") != "mujoco_configure_experiment" {
			var given map[string]any
			b.readArguments(e, &given)
			call := t.Calls[t.callsMade]
			check(strings.HasSuffix(e.text("tool"), call.Tool), "trial's call")
			check(reflect.DeepEqual(t.config.withoutOwnParams(given), t.config.withoutOwnParams(call.Arguments)), "trial's arguments")
			t.callsMade++
		}
	}
}

// withoutOwnParams flattens a call's arguments, and leaves out the params that may have moved to the config.
func (c trialConfig) withoutOwnParams(arguments map[string]any) map[string]any {
	flat := map[string]any{}
	maps.Copy(flat, arguments)
	delete(flat, "params")
	for name, value := range object(arguments).child("params") {
		if _, inConfig := c.Params[name]; !inConfig {
			flat["params."+name] = value
		}
	}
	return flat
}

// statistics derives some from a bundle of one study, each of whose trials is one program.
func (b *checkedBundle) statistics() map[string]float64 {
	var trials, successes, errors, peak float64
	configOf, succeeded := map[int64]string{}, map[[2]string]bool{}
	for _, e := range b.events {
		if start := e.child("start"); start != nil {
			configOf[e.number("run")] = start.text("config_hash")
		}
		if e["final"] != true {
			continue
		}
		isSuccess := e.child("program").text("outcome") == "success"
		succeeded[[2]string{configOf[e.number("run")], e.text("state")}] = isSuccess
		peak = max(peak, field[float64](e.child("guard"), "peak"), field[float64](e.child("attempt").child("guard"), "peak"))
		if trials++; isSuccess {
			successes++
		} else if e["error"] == true {
			errors++
		}
	}
	const z = 1.959963984540054
	n := float64(len(succeeded))
	p := float64(len(slices.DeleteFunc(slices.Collect(maps.Values(succeeded)), func(is bool) bool { return !is }))) / n
	low := (p + z*z/(2*n) - z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))) / (1 + z*z/n)
	return map[string]float64{"success.rate": successes / trials, "success.low": low, "errors": errors, "peak_force_N.max": peak}
}

func TestTheFormatPageCoversAStudysDefinitionAndVerdict(t *testing.T) {
	t.Parallel()
	const pressing = `def run(sim, params):
    if sim.step_guarded("peg", params["limit"], 150, {"az": -params["depth"]}, ramp=True).tripped:
        raise RuntimeError("the guard tripped")
    return "success"
`
	h := harness.NewHome(t)
	s := h.Start()
	s.Call("load_model", args{"session_id": "peg", "sample": "peg"})
	bundleOf := func(study args) []byte {
		params := args{"limit": 60, "depth": args{"uniform": []float64{0, 0.045}}}
		study["session_id"], study["calls"] = "peg", []args{{"tool": "run_program", "arguments": args{"program": pressing, "params": params}}}
		h.MustRun("export", h.Store, "--batch", s.Call("run_trials", study).Get("batch"), "-o", bundleName)
		return testkit.Must(os.ReadFile(h.Path(bundleName)))
	}

	criteria := args{"success.rate": "> 0", "success.low": "> 0", "errors": "> 0", "peak_force_N.max": "> 60"}
	derived := testkit.Must(verifyBundle(bundleOf(args{"seeds": []int{0, 1, 2, 3, 4, 5, 5, 5}, "require": criteria}))).statistics()
	var verified struct {
		Batches []struct {
			Verdict struct {
				Criteria []struct {
					Name  string
					Value float64
				}
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(h.MustRun("verify", bundleName, "--json")), &verified))
	stated := map[string]float64{}
	for _, criterion := range verified.Batches[0].Verdict.Criteria {
		stated[criterion.Name] = criterion.Value
	}
	require.InDeltaMapValues(t, derived, stated, 1e-12)

	grid := bundleOf(args{"config": args{"seed": 2}, "trials": 2, "grid": args{"params.limit": []int{30, 90}}})
	for problem, change := range map[string][2]string{
		"study's size":      {`"trials":2`, `"trials":3`},
		"trial's seed":      {`"seed":2`, `"seed":1`},
		"trial's call":      {`run_program`, `step`},
		"trial's arguments": {`.tripped`, `.reached`},
	} {
		b := testkit.Must(verifyBundle(grid))
		b.events[0]["args"] = strings.Replace(b.events[0].text("args"), change[0], change[1], 1)
		require.PanicsWithValue(t, problem, b.checkDefinitions)
	}
}
