package durability

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// This file has the verifier's checks of what the events say. Like the rest, it is written from docs/log-format.md.

func configHash(config string) string {
	var keys struct{ Params json.RawMessage }
	check(json.Unmarshal([]byte(config), &keys) == nil, "config")
	if params := jsontext.Value(slices.Clone(keys.Params)); params != nil {
		check(params.Format(jsontext.ReorderRawObjects(true)) == nil, "params")
		config = strings.TrimSuffix(config, string(keys.Params)+"}") + string(params) + "}"
	}
	text := jsontext.Value(config)
	check(text.Format(jsontext.CanonicalizeRawFloats(true)) == nil, "config")
	return sha(string(text))
}

func checkComponents(checkpoint object) {
	names, size := map[string]bool{}, int64(0)
	for _, component := range checkpoint.children("components") {
		check(!names[component.text("name")], "component's name")
		names[component.text("name")], size = true, size+component.number("size")
	}
	check(len(names) == 0 || 8*size == int64(len(checkpoint.text("state"))), "components")
}

func stateHash(checkpoint object) string {
	parts := []string{checkpoint.text("state"), checkpoint.text("ctrl"), le64(checkpoint.number("steps"))}
	for _, item := range field[[]any](checkpoint, "tree_asleep") {
		parts = append(parts, le64(object{"": item}.number(""))[:4])
	}
	if latch := checkpoint.child("latch"); latch != nil {
		f64 := func(key string) string { return le64(int64(math.Float64bits(field[float64](latch, key)))) }
		parts = append(parts, f64("limit"), f64("force"), latch.text("body"))
	}
	hash := sha(parts...)
	for _, part := range checkpoint.children("parts") {
		if part.text("name") != "watched bodies" {
			hash = sha(hash, part.text("name"), "\x00", part.text("values"))
		}
	}
	return hash
}

// runClaims is what a run's events come to.
type runClaims struct {
	first, last      object
	latched, tripped bool
	outcome          string
	// recorderRules are those of the build that is recording.
	recorderRules int64
}

func (b *checkedBundle) checkClaims(manifest []string) {
	runs := map[int64]*runClaims{}
	for _, e := range b.events {
		if e.child("start") != nil {
			runs[e.number("run")] = b.checkFirst(e)
		}
		if run := runs[e.number("run")]; run != nil {
			b.follow(run, e)
		}
	}
	b.checkBatches(runs, manifest)
	b.checkDefinitions()
}

func (b *checkedBundle) checkFirst(e object) *runClaims {
	start := e.child("start")
	check(b.modelHash(unpack(b.need(start.text("sources")))) == start.text("model"), "model hash")
	check(configHash(start.text("config")) == start.text("config_hash"), "config hash")
	rules, builds := start.number("rules"), unpack(b.need(e.text("engine"))).number("rules")
	check(rules == builds || rules < builds && e.child("trial").number("reruns") != 0, "rules")
	saved := unpack(b.need(e.children("checkpoints")[0].text("blob")))
	return &runClaims{first: e, latched: saved.child("latch") != nil}
}

func (b *checkedBundle) follow(run *runClaims, e object) {
	if build := e.text("engine"); build != "" {
		run.recorderRules = unpack(b.need(build)).number("rules")
	}
	tripped := e.child("guard")["tripped"] == true
	program := e.child("program")
	switch {
	case program != nil:
		run.followMarks(program.children("marks"), e.child("guard"))
		if outcome := program.text("outcome"); outcome != "" {
			run.outcome = outcome
		}
	case tripped:
		run.latched = true
	case e.text("tool") == "mujoco_acknowledge_stop" && e["error"] != true:
		run.latched = false
	}
	if e.child("tape") != nil {
		b.checkTape(run, e)
	}
	check(e.child("tape") != nil || program == nil || run.recorderRules < 3, "program's tape")
	run.last, run.tripped = e, run.tripped || tripped
	if run.first.child("start").number("batch") != 0 {
		check((e.text("reply")+e.text("reply_blob") != "") == (e["error"] == true), "trial's reply")
	}
	for _, named := range e.children("checkpoints") {
		saved := unpack(b.need(named.text("blob")))
		check(saved.number("steps") == run.first.child("start").number("steps")+named.number("step"), "checkpoint's step")
		checkComponents(saved)
		if named["midway"] != true {
			check(stateHash(saved) == e.text("state"), "state hash")
			check((saved.child("latch") != nil) == run.latched, "latch")
		}
	}
}

func (run *runClaims) followMarks(marks []object, guard object) {
	trips := 0
	for _, mark := range marks {
		switch mark.text("kind") {
		case "trip":
			force := field[float64](mark, "force")
			check(field[float64](mark, "limit") < force && force <= field[float64](guard, "peak"), "trip")
			run.latched = true
			trips++
		case "acknowledge":
			run.latched = false
		}
	}
	check((trips > 0) == (guard["tripped"] == true), "program's trips")
}

type ending struct {
	batch           int64
	status, outcome string
}

func (run *runClaims) ending() ending {
	end := ending{run.first.child("start").number("batch"), "ok", run.outcome}
	if run.last["error"] == true {
		end.status = "error"
	} else if run.tripped {
		end.status = "tripped"
	}
	return end
}

// checkBatches holds the trials, and the tallies among the events, to those of the manifest.
func (b *checkedBundle) checkBatches(runs map[int64]*runClaims, manifest []string) {
	stated, sizes := statedTallies(manifest)
	found := map[ending]int64{}
	for _, e := range b.events {
		for _, count := range e.child("tally").children("counts") {
			check(count.number("trials") <= stated[ending{e.number("about"), count.text("status"), count.text("outcome")}], "recorded tally")
		}
		trial := e.child("trial")
		if trial == nil {
			continue
		}
		end := ending{e.number("about"), "error", ""}
		if run := runs[e.number("run")]; run != nil {
			end = run.ending()
		}
		index, study := trial.number("index"), trial.child("study")
		check(e.text("session") == fmt.Sprintf("trial-%d.%d", end.batch, index), "trial's name")
		isInStudy := index < study.number("size") || study["open"] == true
		check(isInStudy && index%max(study.number("shards"), 1) == study.number("shard"), "trial's index")
		found[end]++
		check(study.number("size") == sizes[end.batch] && found[end] <= stated[end], "manifest's tally")
	}
}

func statedTallies(manifest []string) (counts map[ending]int64, sizes map[int64]int64) {
	counts, sizes = map[ending]int64{}, map[int64]int64{}
	for _, line := range manifest {
		text, isTally := strings.CutPrefix(line, "batch ")
		if !isTally {
			continue
		}
		var tally struct {
			Batch  int64
			Study  struct{ Size int64 }
			Counts []struct {
				Status, Outcome string
				Trials          int64
			}
		}
		check(json.Unmarshal([]byte(text), &tally) == nil, "tally")
		sizes[tally.Batch] = tally.Study.Size
		for _, count := range tally.Counts {
			counts[ending{tally.Batch, count.Status, count.Outcome}] = count.Trials
		}
	}
	return counts, sizes
}
