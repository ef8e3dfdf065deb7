package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// mujocosSetting names the folder with the environments of "make mujocos". That with MuJoCo 3.6.0 has Gymnasium.
const mujocosSetting = "MUJOCO_MCP_TEST_MUJOCOS"

// recordedLoop is what record.py measures of its own loop.
type recordedLoop struct {
	Seconds      float64
	Calls, Steps int
	// OwnMB and RecorderMB are resident memory at its end.
	OwnMB, RecorderMB float64
}

func (b *bench) loop(python, job string, calls int, bundle string) (loop recordedLoop) {
	command := []string{python, "tests/bench/record.py", job, fmt.Sprint(calls)}
	if bundle != "" {
		command = append([]string{b.binary, "record", "--store", b.newStore(), "-o", bundle}, command...)
	}
	var printed bytes.Buffer
	cmd := b.command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &printed, nil
	check(cmd.Run())
	check(json.Unmarshal(printed.Bytes(), &loop))
	return loop
}

// recording has the targets 10% on Ant and Humanoid, 10 µs a call on the pendulum, 100 bytes a step on Ant, and flat memory.
func (b *bench) recording() {
	bundle := filepath.Join(b.dir, "record.bundle")
	header("A script's loop", "A call, alone", "Recorded", "Bytes a step in a bundle")
	compare := func(python, job string, calls int) {
		var last recordedLoop
		way := func(bundle string) func() time.Duration {
			return func() time.Duration {
				last = b.loop(python, job, calls, bundle)
				return time.Duration(last.Seconds * float64(time.Second) / float64(last.Calls))
			}
		}
		t := inTurns(5, way(""), way(bundle))
		row(job, t[0], fmt.Sprintf("+%s (%+.1f%%)", short(t[1]-t[0]), 100*(t[1].Seconds()/t[0].Seconds()-1)),
			fmt.Sprintf("%.0f", float64(must(os.Stat(bundle)).Size())/float64(last.Steps)))
	}
	compare(b.python, "pendulum", 100_000)
	if gymnasium := filepath.Join(os.Getenv(mujocosSetting), "mujoco-3.6.0/bin/python"); os.Getenv(mujocosSetting) != "" {
		compare(gymnasium, "Ant-v5", 3000)
		compare(gymnasium, "Humanoid-v5", 2000)
	}
	header("Memory in one episode", "The script", "The recorder")
	for _, steps := range []int{1_000_000, 10_000_000} {
		loop := b.loop(b.python, "pendulum-10", steps/10, bundle)
		row(fmt.Sprintf("%d steps", loop.Steps), fmt.Sprintf("%.0f MB", loop.OwnMB), fmt.Sprintf("%.0f MB", loop.RecorderMB))
	}
}
