package durability

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// This file has the verifier's checks of tapes. Like the rest, it is written from docs/log-format.md.

const (
	stepsOp = iota + 1
	openStepsOp
	editOp
	acknowledgeOp
	markOp
	checkpointOp
	endOp
	failOp
	recordOp
	scriptStepsOp
	halvesOp
	controlledOp
)

type tapePart struct {
	name, of string
	values   []float64
}

type tapeOp struct {
	kind  uint64
	steps int64
	parts []tapePart
}

func (op tapeOp) part(name string) tapePart {
	if i := slices.IndexFunc(op.parts, func(p tapePart) bool { return p.name == name }); i >= 0 {
		return op.parts[i]
	}
	return tapePart{values: []float64{0}}
}

func decodePiece(piece object) (list []tapeOp) {
	declared := piece.children("parts")
	bits := make([][]uint64, len(declared))
	for i, part := range declared {
		bits[i] = make([]uint64, part.number("size"))
	}
	ops, numbers := bytes.NewBufferString(piece.text("ops")), bytes.NewBufferString(piece.text("numbers"))
	next := func() uint64 { return testkit.Must(binary.ReadUvarint(ops)) }
	for ops.Len() > 0 {
		op := tapeOp{kind: next(), steps: int64(next())}
		for range next() {
			number := next()
			for gap, index := next(), -1; gap != 0; gap = next() {
				index += int(gap)
				bits[number][index] += uint64(testkit.Must(binary.ReadVarint(numbers)))
			}
			part := tapePart{name: declared[number].text("name"), of: declared[number].text("of")}
			for _, value := range bits[number] {
				part.values = append(part.values, math.Float64frombits(value))
			}
			op.parts = append(op.parts, part)
		}
		list = append(list, op)
	}
	check(numbers.Len() == 0, "tape's numbers")
	return list
}

// asCheckpoint gives the state in an operation the form of a checkpoint's blob.
func (op tapeOp) asCheckpoint() object {
	saved, parts := object{"steps": int64(op.part("steps").values[0])}, []any{}
	for _, part := range op.parts {
		packed := string(testkit.Must(binary.Append(nil, le, part.values)))
		switch part.name {
		case "steps", "derived", "peak", "watched_peak", "tripped":
		case "ctrl":
			saved["ctrl"] = packed
		case "latch":
			saved["latch"] = map[string]any{"body": part.of, "limit": part.values[0], "force": part.values[1]}
		case "tree_asleep":
			for _, value := range part.values {
				saved["tree_asleep"] = append(field[[]any](saved, "tree_asleep"), int64(value))
			}
		case "weld anchors", "watched bodies", "model edits":
			parts = append(parts, map[string]any{"name": part.name, "values": packed})
		default:
			saved["state"] = saved.text("state") + packed
		}
	}
	saved["parts"] = parts
	return saved
}

func (b *checkedBundle) checkTape(run *runClaims, e object) {
	index, start, results := e.child("tape"), run.last.number("step"), e
	var marks, recordedMarks []string
	var all []tapeOp
	var last tapeOp
	var step int64
	for number, piece := range index.children("pieces") {
		stored := unpack(b.need(piece.text("blob")))
		check(stored.number("number") == int64(number), "piece's number")
		ops := decodePiece(stored)
		check(piece.number("step") == 0 || piece.number("step") == step && ops[0].kind == checkpointOp, "tape's piece")
		for _, op := range ops {
			isDue := last.steps > 0 && step%index.number("every") == 0
			check(last.kind != endOp && last.kind != failOp && op.kind <= controlledOp && isDue == (op.kind == checkpointOp), "tape's order")
			all, last, step = append(all, op), op, step+op.steps
			if count := op.part("steps"); count.name != "" || op.kind == checkpointOp {
				check(int64(count.values[0]) == run.first.child("start").number("steps")+start+step, "tape's checkpoint")
			}
			switch limit, trip := op.part("limit"), op.part("trip"); {
			case op.kind == markOp:
				marks = append(marks, fmt.Sprintln(start+step, "", op.part("text").of, 0, 0))
			case op.kind == acknowledgeOp:
				marks = append(marks, fmt.Sprintln(start+step, "acknowledge", op.part("text").of, 0, 0))
			case trip.name != "":
				marks = append(marks, fmt.Sprintln(start+step, "trip", limit.of, trip.values[0], limit.values[0]))
			}
		}
	}
	check((last.kind == endOp || last.kind == failOp) && (last.kind == failOp) == (e["failure"] == true), "tape's end")
	check(step == index.number("steps") && (last.kind == failOp || start+step == e.number("step")), "tape's steps")
	if last.kind == failOp {
		results = e.child("attempt")
	}
	for _, mark := range results.child("program").children("marks") {
		force, limit := field[float64](mark, "force"), field[float64](mark, "limit")
		recordedMarks = append(recordedMarks, fmt.Sprintln(mark.number("step"), mark.text("kind"), mark.text("label"), force, limit))
	}
	check(slices.Equal(marks, recordedMarks), "tape's marks")
	peak := max(last.part("peak").values[0], last.part("watched_peak").values[0])
	check(peak == field[float64](results.child("guard"), "peak"), "tape's peak")
	if last.kind == endOp && last.part("steps").name != "" {
		check(stateHash(last.asCheckpoint()) == e.text("state"), "tape's state")
	}
	if e.text("tool") == "script" {
		checkScript(all, e.child("program").children("writes"))
	}
}

type write struct{ times, first, last int64 }

// checkScript holds a recorded script's states to its checksums, and its list of writes to its operations.
func checkScript(ops []tapeOp, listed []object) {
	found, step, crc := map[string]write{}, int64(0), 0.0
	for _, op := range ops {
		if op.steps > 0 {
			crc = op.part("crc").values[0]
		}
		if op.kind == checkpointOp || op.kind == endOp {
			check(float64(crc32.ChecksumIEEE([]byte(op.asCheckpoint().text("state")))&0xffff) == crc, "script's crc")
		}
		for _, part := range op.parts {
			name := "data." + part.of
			if part.name == "model" {
				name = "model." + part.of
			} else if part.name != "state" && !strings.HasPrefix(part.name, "control_") || part.of == "applied_ctrl" || part.of == "qacc_warmstart" {
				continue
			}
			earlier := cmp.Or(found[name], write{first: step})
			found[name] = write{earlier.times + 1, earlier.first, step}
		}
		step += op.steps
	}
	check(len(listed) == len(found), "script's writes")
	for _, w := range listed {
		check(found[w.text("field")] == write{w.number("times"), w.number("first"), w.number("last")}, "script's writes")
	}
}
