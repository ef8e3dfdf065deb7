package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const connectorProgram = "tests/programs/testdata/connector.py"

var connectorStrategies = []string{"blind", "retry", "spiral", "admittance", "machine"}

func drawn(distribution string, parameters ...float64) object {
	return object{distribution: parameters}
}

// connectorConfig draws the socket's place, the plug's friction, the payload, the gains and the wrist's latency.
func connectorConfig(strategy string) object {
	return object{
		"keyframe": "pre",
		"mocap":    object{"socket": object{"pos": []any{drawn("normal", 0.5, 0.0008), drawn("normal", 0, 0.0008), 0.15}}},
		"friction": object{"plug": []any{drawn("uniform", 0.15, 0.8), 0.005, 0.0001}},
		"set":      object{"body:tool.mass": drawn("uniform", 0.2, 0.4), "actuator:*.kp": object{"scale": drawn("uniform", 0.7, 1.5)}},
		"params":   object{"strategy": strategy, "latency": drawn("choice", 0, 1, 2, 3, 4, 5)},
	}
}

func programCalls(source string) []object {
	return []object{{"tool": "mujoco_run_program", "arguments": object{"program": source}}}
}

// pegStudy is the arguments of a study of the demo's program, on the session "peg".
func pegStudy(trials int) object {
	offset := drawn("normal", 0, 0.0009)
	config := object{"mocap": object{"socket": object{"pos": []any{offset, offset, 0}}}}
	return object{"session_id": "peg", "trials": trials, "config": config, "calls": programCalls(samples.PegProgram)}
}

func (b *bench) experiments() {
	if b.models != "" {
		b.connectorStudy()
		b.trialsWithSet()
	}
	b.manyProgramTrials()
	b.studyCommands()
}

// trialsWithSet shows what compiling again adds to a trial. The target is 2 ms on the Panda.
func (b *bench) trialsWithSet() {
	const trials = 500
	server := b.ours()
	defer server.stop()
	server.load("arm", model{path: must(filepath.Abs(filepath.Join(b.models, "franka_emika_panda/panda.xml")))})
	header("Panda trials of one step", "Time for each, times the cores")
	for _, path := range []string{"joint:*.damping", "body:*.mass"} { // only the second is compiled
		study := object{
			"session_id": "arm", "trials": trials, "calls": []object{{"tool": "mujoco_step"}},
			"config": object{"set": object{path: object{"scale": drawn("uniform", 1, 2)}}},
		}
		row("set "+path, timed(func() { server.call("run_trials", study) })*time.Duration(runtime.GOMAXPROCS(0))/trials)
	}
}

func (b *bench) connectorStudy() {
	const conditions = 100
	connector := b.connector()
	source, store := string(must(os.ReadFile(connectorProgram))), b.newStore()
	storedBytes := func() int64 {
		bundle := filepath.Join(b.dir, "all.bundle")
		b.cli("export", store, "--all", "--empty", "-o", bundle)
		return must(os.Stat(bundle)).Size()
	}
	diskBytes := func() int64 { return must(os.Stat(filepath.Join(store, "log.db"))).Size() }
	server := b.overStdio(b.ourCommand(store))
	server.load("arm", connector)
	server.stop()
	storedBefore, diskBefore := storedBytes(), diskBytes()

	server = b.overStdio(b.ourCommand(store))
	var outcomes []any
	var largestReply int
	ours := timed(func() {
		server.load("arm", connector)
		for _, strategy := range connectorStrategies {
			answer := server.call("run_trials", object{
				"session_id": "arm", "trials": conditions, "config": connectorConfig(strategy), "calls": programCalls(source),
				"max_bytes": 1_000_000,
			})
			largestReply = max(largestReply, len(answer.text()))
			outcomes = append(outcomes, answer.column("outcome")...)
		}
	})
	server.stop()
	theirs, expected := b.connectorReference(b.drawnConnectorConfigs(conditions))
	if len(outcomes) != len(expected) {
		check(fmt.Errorf("the replies have %d rows for %d trials", len(outcomes), len(expected)))
	}
	agreeing := 0
	for i, outcome := range outcomes {
		if outcome == expected[i] {
			agreeing++
		}
	}
	header("Five strategies under 100 conditions", "Result")
	row("CPython, in one process", theirs)
	row("Ours: the load and five calls", faster(ours, theirs))
	row("Outcomes that agree", fmt.Sprintf("%d of %d", agreeing, len(expected)))
	row("Largest reply", fmt.Sprintf("%.1f KB", float64(largestReply)/1000))
	row("Beyond the model: in the log's file, in a bundle",
		fmt.Sprintf("%.1f MB, %.1f MB", float64(diskBytes()-diskBefore)/1e6, float64(storedBytes()-storedBefore)/1e6))
}

// drawnConnectorConfigs has the server draw the study's conditions.
func (b *bench) drawnConnectorConfigs(conditions int) (configs []json.RawMessage) {
	server := b.ours()
	server.load("arm", b.connector())
	for _, strategy := range connectorStrategies {
		for seed := range conditions {
			config := connectorConfig(strategy)
			config["seed"] = seed
			var configured struct{ Config json.RawMessage }
			server.call("configure_experiment", object{"session_id": "arm", "config": config}).into(&configured)
			configs = append(configs, configured.Config)
		}
	}
	server.stop()
	return configs
}

// connectorReference runs each list of configs in a CPython process of its own, all at once.
func (b *bench) connectorReference(shares ...[]json.RawMessage) (longest time.Duration, outcomes []any) {
	var processes []*process
	for i, configs := range shares {
		file := filepath.Join(b.dir, fmt.Sprintf("configs-%d.json", i))
		check(os.WriteFile(file, must(json.Marshal(configs)), 0o600))
		processes = append(processes, b.spawn(b.python, "tests/bench/study_reference.py", b.connector().path, connectorProgram, file))
	}
	for _, p := range processes {
		var result struct {
			Seconds  float64
			Outcomes []any
		}
		check(json.Unmarshal(p.readLine(), &result))
		longest, outcomes = max(longest, time.Duration(result.Seconds*float64(time.Second))), append(outcomes, result.Outcomes...)
	}
	return longest, outcomes
}

// column is one column of a reply's table.
func (r reply) column(name string) (cells []any) {
	var table struct {
		Columns []string
		Rows    [][]any
	}
	r.into(&table)
	for _, row := range table.Rows {
		cells = append(cells, row[slices.Index(table.Columns, name)])
	}
	return cells
}

func (b *bench) manyProgramTrials() {
	const short = "def run(sim, params):\n    for _ in range(50):\n        sim.step(2, sim.read('body:socket.pos') - 0.1 * sim.read('qpos'))\n    return True\n"
	header("Program trials of 100 steps", "Time", "Peak resident", "At the end, without mapped files")
	for _, trials := range []int{1000, 10_000} {
		server, study := b.ours(), pegStudy(trials)
		server.load("peg", b.largest())
		study["calls"] = programCalls(short)
		row(trials, timed(func() { server.call("run_trials", study) }), server.memory("VmHWM"), server.memory("RssAnon"))
		server.stop()
	}
}

// studyCommands times one study through each interface, and what is done with it afterwards.
func (b *bench) studyCommands() {
	const trials = 200
	file, store := filepath.Join(b.dir, "study.json"), b.newStore()
	study := object{"model": b.largest().path, "program": must(filepath.Abs("samples/peg_comply.py")), "trials": trials, "config": pegStudy(trials)["config"]}
	check(os.WriteFile(file, must(json.Marshal(study)), 0o600))
	server := b.overStdio(b.ourCommand(store))
	server.load("peg", b.largest())
	var ran struct{ Batch uint64 }
	header("A study of 200 peg programs", "Time")
	row("mujoco_run_trials", timed(func() { server.call("run_trials", pegStudy(trials)).into(&ran) }))
	row("mujoco_rerun", timed(func() { server.call("rerun", object{"batch": ran.Batch}) }))
	row("mujoco_get_history, as trials", timed(func() { server.call("get_history", object{"view": "trials", "batch": ran.Batch}) }))
	server.stop()
	command := func(label string, arguments ...any) { row(label, timed(func() { b.cli(arguments...) })) }
	command("mujoco-mcp run", "run", file, "--store", b.newStore())
	command("mujoco-mcp rerun", "rerun", store, "--batch", ran.Batch)
	command("mujoco-mcp report", "report", store, "--batch", ran.Batch, "-o", filepath.Join(b.dir, "study.html"))
	command("mujoco-mcp export, every step as Parquet", "export", store, "--batch", ran.Batch, "-o", filepath.Join(b.dir, "study.parquet"))
}
