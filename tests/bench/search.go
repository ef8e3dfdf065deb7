package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The search was tuned on analytic functions. docs/performance.md says which problems of optimizers.go were seen before that.

// searchReply is that of mujoco_search.
type searchReply struct {
	Best         map[string]float64
	Used         int `json:"trials_used"`
	Limit        struct{ Held, Failed float64 }
	Confirmation struct {
		Statistics map[string]float64
		Start      struct{ Statistics map[string]float64 }
	}
	Verdict struct{ Passed bool }
	Note    string
}

func realPythonCalls(arguments object) []object {
	return []object{{"tool": "mujoco_run_program", "arguments": joined(arguments, object{"python": true})}}
}

func builtInCalls(path string) []object {
	return programCalls(string(must(os.ReadFile(path))))
}

func joined(parts ...object) object {
	all := object{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// groupsOf runs a study as a grid, and gives each group's cells by column.
func (c *client) groupsOf(study object, grid any) (groups []object) {
	var ran struct {
		Groups struct {
			Columns []string
			Rows    [][]any
		}
	}
	c.call("run_trials", joined(study, object{"grid": grid, "max_bytes": 8_000_000})).into(&ran)
	for _, cells := range ran.Groups.Rows {
		group := object{}
		for i, column := range ran.Groups.Columns {
			group[column] = cells[i]
		}
		groups = append(groups, group)
	}
	return groups
}

var allSucceed = object{"success.rate": "== 1"}

// offCentre puts the socket r from the peg, in the direction a.
func offCentre(params object) object {
	return object{"params": params, "mocap": object{"socket": object{"pos": []any{object{"expr": "r * cos(a)"}, object{"expr": "r * sin(a)"}, 0}}}}
}

func (b *bench) searches() {
	server := b.ours("--python", cmp.Or(os.Getenv("MUJOCO_MCP_TEST_CONTROLLERS"), b.python)) // the cell needs scipy
	header("One call after the load", "Answer", "Trials", "Time", "Beside")
	search := func(load, study, question object) (found searchReply, took time.Duration) {
		server.call("load_model", joined(load, object{"session_id": "s", "replace": true}))
		study["session_id"] = "s"
		took = timed(func() { server.call("search", joined(study, question)).into(&found) })
		return found, took
	}
	// limit also runs the grid that places it to 1% of the range.
	limit := func(name, sample, place string, hi float64, study object) {
		trials := study["trials"].(int)
		var found searchReply
		server.call("load_model", object{"session_id": sample, "sample": sample})
		study["session_id"], study["require"] = sample, allSucceed
		question := object{"vary": object{place: []float64{0, hi}}, "limit": place, "budget": 10 * trials}
		took := timed(func() { server.call("search", joined(study, question)).into(&found) })
		var values []float64
		for i := range 101 {
			values = append(values, hi*float64(i)/100)
		}
		groups, firstFailed, lastHeld := server.groupsOf(study, object{place: values}), math.Inf(1), 0.0
		for i, group := range groups {
			if group["passed"] == true {
				lastHeld = values[i]
			} else {
				firstFailed = min(firstFailed, values[i])
			}
		}
		row(name, fmt.Sprintf("holds at %v, fails at %v. %s", found.Limit.Held, found.Limit.Failed, found.Note), found.Used, took,
			fmt.Sprintf("a grid of %d: last holds at %.4g, first fails at %.4g", len(values)*trials, lastHeld, firstFailed))
	}
	limit("The peg's largest misalignment in any direction (m)", "peg", "params.r", 0.003, object{
		"trials": 12, "calls": builtInCalls("samples/peg_comply.py"), "config": offCentre(object{"a": drawn("uniform", 0, 2*math.Pi)}),
	})
	limit("The strongest shove that the cartpole survives (N)", "cartpole", "params.shoves[0]", 12, object{
		"trials": 1, "calls": builtInCalls(programFolder + "/cartpole_pid_shove.py"), "config": object{"params": object{"shoves": []int{0}}},
	})

	found, took := search(object{"file_path": must(filepath.Abs(cellFolder + "/cell.xml"))}, cellStudy(), object{
		"vary": cellRanges, "minimize": "cycle_s.mean", "budget": 600,
	})
	cell := func(s map[string]float64) string {
		return fmt.Sprintf("%.2f s, %.0f%% success, %.1f N", s["cycle_s.mean"], 100*s["success.rate"], s["peak_force_N.max"])
	}
	row("The cell's four gains, on fresh seeds", strings.TrimSpace(cell(found.Confirmation.Statistics)+". "+found.Note), found.Used, took,
		"the start: "+cell(found.Confirmation.Start.Statistics))

	found, took = search(object{"file_path": must(filepath.Abs("docs/examples/fit/probe.xml"))}, fitStudy(), object{
		"vary": fitRanges, "minimize": "error_N.mean", "budget": 50,
	})
	row("A friction and a stiffness", fmt.Sprintf("%.3f and %.0f N/m", found.Best["friction.tip[0]"], found.Best["set.joint:spring.stiffness"]),
		found.Used, took, "the truth: 0.42 and 1800 N/m")
}

const cellFolder = "tests/realpython/testdata/cell"

var (
	cellRanges = map[string][2]float64{
		"params.gains.press_N": {3.5, 15}, "params.gains.speed": {0.01, 0.06}, "params.gains.pitch_mm": {0.05, 0.3}, "params.gains.sweep": {50, 1000},
	}
	fitRanges = map[string][2]float64{"friction.tip[0]": {0.05, 1.5}, "set.joint:spring.stiffness": {200, 10_000}}
)

func cellStudy() object {
	offset := drawn("normal", 0, 0.0012)
	return object{
		"trials": 20, "require": object{"success.rate": ">= 0.95", "peak_force_N.max": "< 40"},
		"calls": realPythonCalls(object{
			"file_path": must(filepath.Abs(cellFolder + "/main.py")), "files": []string{"kh/calibration.json"},
			"params": object{"strategy": "spiral", "gains": object{"press_N": 6, "speed": 0.02, "pitch_mm": 0.13, "sweep": 150}},
		}),
		"config": object{
			"mocap": object{"socket": object{"pos": []any{offset, offset, 0}}}, "friction": object{"plug": []any{drawn("uniform", 0.15, 0.8), 0.005, 0.0001}},
			"set": object{"actuator:*.kp": object{"scale": drawn("uniform", 0.8, 1.3)}}, "sensor_noise_std": object{"force": 0.2},
		},
	}
}

func fitStudy() object {
	return object{"trials": 1, "calls": realPythonCalls(object{
		"file_path": must(filepath.Abs("docs/examples/fit/drag.py")), "files": []string{"trace.csv"},
	})}
}
