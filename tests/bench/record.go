package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// mujocosSetting names the folder with the environments of "make mujocos". That with MuJoCo 3.6.0 has Gymnasium.
const mujocosSetting = "MUJOCO_MCP_TEST_MUJOCOS"

// scriptAnswer is what record.py measures of itself. Wall includes its waits for the recorder.
type scriptAnswer struct {
	Wall, CPU         time.Duration
	Steps             int
	OwnMB, RecorderMB float64
}

func askScript(script *process, question any) (answer scriptAnswer) {
	check(json.Unmarshal(script.exchange(fmt.Append(nil, question)), &answer))
	return answer
}

func endScript(script *process) {
	check(script.in.Close())
	check(script.cmd.Wait())
}

// recording has the targets 10% on Ant and Humanoid, 10 µs a call on the pendulum, 100 bytes a step on Ant, and flat memory.
func (b *bench) recording() {
	// A turn is long enough for the checker to work beside the script, and the rest for it to finish before the plain one's.
	const path, turns, rest = "tests/bench/record.py", 13, 1200 * time.Millisecond
	bundle := filepath.Join(b.dir, "record.bundle")
	record := func(python, job string) *process {
		return b.spawn(b.binary, "record", "--store", b.newStore(), "-o", bundle, python, path, job)
	}
	header("A script's loop", "A call, alone", "Recorded", "In the script's CPU time", "Bytes a step in a bundle")
	compare := func(python, job string, callsInTurn int) {
		scripts := []*process{b.spawn(python, path, job), record(python, job)}
		var wall, cpu [2][]time.Duration
		steps := 0
		for turn := range 1 + turns {
			for i, script := range scripts {
				answer := askScript(script, callsInTurn)
				if turn > 0 { // the first loads the model
					wall[i], cpu[i] = append(wall[i], answer.Wall), append(cpu[i], answer.CPU)
				}
				steps += i * answer.Steps
			}
			time.Sleep(rest)
		}
		for _, script := range scripts {
			endScript(script)
		}
		calls := time.Duration(callsInTurn)
		added := func(t [2][]time.Duration) string {
			var gaps []time.Duration
			for turn, alone := range t[0] {
				gaps = append(gaps, t[1][turn]-alone)
			}
			return fmt.Sprintf("%+.1f µs (%+.1f%%)", (median(gaps)/calls).Seconds()*1e6, 100*median(gaps).Seconds()/median(t[0]).Seconds())
		}
		bytesEach := float64(must(os.Stat(bundle)).Size()) / float64(steps)
		row(job, median(wall[0])/calls, added(wall), added(cpu), fmt.Sprintf("%.0f", bytesEach))
	}
	compare(b.python, "pendulum", 50_000)
	if gymnasium := filepath.Join(os.Getenv(mujocosSetting), "mujoco-3.6.0/bin/python"); os.Getenv(mujocosSetting) != "" {
		compare(gymnasium, "Ant-v5", 10_000)
		compare(gymnasium, "Humanoid-v5", 10_000)
	}

	header("Memory in one episode", "The script", "The recorder")
	script, steps := record(b.python, "pendulum-10"), 0
	for _, calls := range []int{100_000, 400_000, 500_000} {
		steps += askScript(script, calls).Steps
		memory := askScript(script, "memory")
		row(fmt.Sprintf("%d steps", steps), fmt.Sprintf("%.0f MB", memory.OwnMB), fmt.Sprintf("%.0f MB", memory.RecorderMB))
	}
	endScript(script)
}
