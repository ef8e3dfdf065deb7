package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const programFolder = "tests/programs/testdata"

// programCase is a program of programFolder, with its model and its config.
type programCase struct {
	Program, Model string
	Config         json.RawMessage
}

// programResult is what must not depend on where a program ran.
type programResult struct {
	Outcome string
	Steps   int `json:"steps_taken"`
}

func (r programResult) mustBe(underCPython programResult, program string) {
	if r != underCPython {
		check(fmt.Errorf("%s gave %v in the server and %v under CPython", program, r, underCPython))
	}
}

func (b *bench) programs() {
	python := b.helper()
	b.compareWithCPython(python, "Programs", "cases.json")
	b.compareWithCPython(python, "Programs written without sight of the subset", "unseen.json")
	b.stepsAndReads(python)
	b.kernels(python)
}

// modelOf reports false for a model that is not at hand.
func (b *bench) modelOf(c programCase) (model, bool) {
	if name, isSample := strings.CutPrefix(c.Model, "sample:"); isSample {
		return model{path: must(filepath.Abs("samples/" + name + ".xml"))}, true
	}
	return model{path: filepath.Join(b.models, c.Model)}, b.models != ""
}

// runsOf measures a program's call, each time from the config's start, and keeps the last result.
func (c *client) runsOf(source string, config any, result *programResult) func() time.Duration {
	params := callParams("run_program", object{"session_id": "program", "program": source})
	return func() time.Duration {
		c.call("configure_experiment", object{"session_id": "program", "config": config})
		var answer reply
		took := timed(func() { answer = c.callWith(params) })
		answer.into(result)
		return took
	}
}

func (b *bench) compareWithCPython(python helper, title, list string) {
	var cases []programCase
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(programFolder, list))), &cases))
	header(title, "Steps", "CPython, unrecorded", "mujoco_run_program", "A new server's first call")
	logSum, measured := 0.0, 0
	for _, c := range cases {
		m, atHand := b.modelOf(c)
		if !atHand {
			continue
		}
		server, path := b.ours(), filepath.Join(programFolder, c.Program)
		server.load("program", m)
		var ours, theirs programResult
		inServer := server.runsOf(string(must(os.ReadFile(path))), c.Config, &ours)
		first := inServer()
		t := inTurns(9, python.program(m, path, c.Config, &theirs), inServer)
		ours.mustBe(theirs, c.Program)
		row(c.Program, ours.Steps, t[0], faster(t[1], t[0]), first)
		logSum += math.Log(t[0].Seconds() / t[1].Seconds())
		measured++
		server.stop()
	}
	row("Geometric mean", "", "", fmt.Sprintf("%.1f×", math.Exp(logSum/float64(measured))), "")
}

// program times a run under the programs' reference, without its imports, its model's load or its compilation.
func (h helper) program(m model, path string, config any, result *programResult) func() time.Duration {
	request := must(json.Marshal(object{"do": "program", "model": m.path, "path": path, "config": config}))
	return func() time.Duration {
		var answer struct {
			programResult
			Seconds float64
		}
		check(json.Unmarshal(h.exchange(request), &answer))
		*result = answer.programResult
		return time.Duration(answer.Seconds * float64(time.Second))
	}
}

func (b *bench) stepsAndReads(python helper) {
	const steps = 5000
	header("A program that only steps and reads, 5,000 times", "Bare", "mujoco_run_program", "Times bare")
	for _, m := range b.pick("Panda") {
		server := b.ours()
		server.load("program", m)
		source := fmt.Sprintf(`def run(sim, params):
    for _ in range(%d):
        sim.read("qpos"), sim.read("qvel"), sim.read("site:attachment_site.pos")
        sim.step()
`, steps)
		t := inTurns(15, python.bare(m, steps, 1), server.runsOf(source, object{}, new(programResult)))
		row(m.name, t[0], t[1], fmt.Sprintf("%.2f", t[1].Seconds()/t[0].Seconds()))
	}
}

// kernels times computing alone. numpy has one thread, as a program has.
func (b *bench) kernels(python helper) {
	const path = "tests/bench/kernels.py"
	source, server, m := string(must(os.ReadFile(path))), b.ours(), b.pick("pendulum")[0]
	server.load("program", m)
	header("Kernels, each repeated", "CPython with numpy", "mujoco_run_program", "Times as long")
	for _, kernel := range regexp.MustCompile(`(?m)^    "(.+)": \(\(`).FindAllStringSubmatch(source, -1) {
		name := kernel[1]
		config := object{"params": object{"kernel": name}}
		var ours, theirs programResult
		t := inTurns(5, python.program(m, path, config, &theirs), server.runsOf(source, config, &ours))
		ours.mustBe(theirs, name)
		row(name, t[0], t[1], fmt.Sprintf("%.1f", t[1].Seconds()/t[0].Seconds()))
	}
}
