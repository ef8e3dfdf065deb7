package protocol

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const soakSessions = 16

// usage is what an idle server holds.
type usage struct {
	// ResidentMB is Go's and C's memory. AllocatedMB also counts what is allocated and untouched,
	// as most of a simulation's 14 MB is, and leaves out the threads' stacks.
	ResidentMB, AllocatedMB float64
	Goroutines, Descriptors int
	// Children counts the processes that it has not waited for.
	Children int
}

var liveGoroutine = regexp.MustCompile(`(?m)^  G\d+: status=[^6]`)

// measure counts goroutines in the runtime's own trace, of which it awaits a fresh one.
func measure(t *testing.T, p *harness.Process) usage {
	t.Helper()
	seen := len(p.Stderr())
	var traces []string
	require.Eventually(t, func() bool {
		traces = strings.Split(p.Stderr()[seen:], "SCHED ")
		return len(traces) > 2
	}, harness.Patience, 20*time.Millisecond)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	require.NoError(t, err)
	field := func(name string) float64 {
		number, err := strconv.ParseFloat(string(regexp.MustCompile(name + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)
		require.NoError(t, err)
		return number
	}
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Cmd.Process.Pid))
	require.NoError(t, err)
	const stackMB = 8
	return usage{
		ResidentMB: field("RssAnon") / 1024, AllocatedMB: field("VmData")/1024 - stackMB*field("Threads"),
		Goroutines: len(liveGoroutine.FindAllString(traces[1], -1)), Descriptors: len(descriptors), Children: childrenOf(p.Cmd.Process.Pid),
	}
}

func childrenOf(pid int) (count int) {
	for _, path := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		list, _ := os.ReadFile(path) // the thread may have ended
		count += len(strings.Fields(string(list)))
	}
	return count
}

// soak plays rounds, and requires that a process holds no more after the last than after the first few.
func soak(t *testing.T, p *harness.Process, play func(round int)) {
	// The long warm-up fills the cache of idle models.
	warmUp, rounds, period := harness.Scale(2, 120), harness.Scale(4, 1080), harness.Scale(0, 500*time.Millisecond)
	var before, after usage
	for round := range warmUp + rounds {
		next := time.After(period)
		play(round)
		if done := round + 1; done%warmUp == 0 {
			if after = measure(t, p); done == warmUp {
				before = after
			}
			t.Logf("after %d rounds: %+v", done, after)
		}
		<-next
	}
	require.NotZero(t, before.Goroutines)
	// A recorder may still be at work on the last round.
	testkit.Await(t, "it to hold no more descriptors, children and goroutines than before", func() bool {
		const ofTimers = 2
		if after.Descriptors <= before.Descriptors && after.Children <= before.Children && after.Goroutines <= before.Goroutines+ofTimers {
			return true
		}
		after = measure(t, p)
		return false
	})
	// Resident memory swings with Go's collector. A few seconds do not settle the heap, but a
	// simulation leaked by each session would come to 900 MB in them.
	require.Less(t, after.AllocatedMB-before.AllocatedMB, harness.Scale(300.0, 40.0))
}

func tracedHome(t *testing.T) *harness.Home {
	home := harness.NewHome(t)
	home.Env = append(home.Env, "GODEBUG=scheddetail=1,schedtrace="+harness.Scale("200", "2000"))
	return home
}

type soakCall struct {
	tool      string
	arguments args
	fails     bool
}

const nudge = `def run(sim, params):
    sim.step(55, forces={"box": [params["push"] % 10, 0, 0]})
    sim.metric("x", sim.read("qpos[0]"))
    assert not params["fails"]
`

// lifeOf is a session from load to close. Its model is shared, or in some rounds new, which churns the compiler and its caches.
func lifeOf(worker, round int) []soakCall {
	id := fmt.Sprint("s", worker)
	load := args{"session_id": id, "sample": "box_drop"}
	if worker == 0 && round%4 == 0 {
		load = args{"session_id": id, "xml_string": fmt.Sprintf(
			`<mujoco><worldbody><geom type="plane" size="1 1 1"/><body name="box" pos="0 0 .2%d"><freejoint/><geom size=".1"/></body></worldbody></mujoco>`, round)}
	}
	// One worker's program runs under real Python in some rounds. Every fourth program fails after its steps.
	fails := (worker+round)%4 == 3
	program := args{"program": nudge, "python": worker == 1 && round%3 == 0, "params": args{"push": round, "fails": fails}}
	nudges := []args{{"tool": "mujoco_run_program", "arguments": args{"program": nudge, "params": args{"push": 0, "fails": false}}}}
	program["session_id"] = id
	study := soakCall{"run_trials", args{"session_id": id, "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step"}}}, false}
	if worker < 4 {
		study = soakCall{"search", args{"session_id": id, "calls": nudges, "vary": args{"params.push": []int{0, 9}}, "budget": 6, "maximize": "x.mean"}, false}
	}
	return []soakCall{
		{"load_model", load, false},
		{"configure_experiment", args{"session_id": id, "config": args{"seed": round, "friction": args{}, "force_noise_std": 0.1}}, false},
		{"step", args{"session_id": id, "nsteps": 20, "include": []string{"bodies", "contacts"}}, false},
		{"run_program", program, fails},
		{"step_guarded", args{"session_id": id, "body_name": "box", "force_limit": 1, "nsteps": 200, "record_every": 50}, false},
		{"step", args{"session_id": id}, true},
		{"get_snapshot", args{"session_id": id}, false},
		[]soakCall{
			{"get_trace", args{"session_id": id, "signals": []string{"qpos"}}, false},
			{"replay", args{"run": 1 << 40}, true},
			study,
			{"load_model", args{"session_id": id, "sample": "peg"}, true},
		}[(worker+round)%4],
		{"close_session", args{"session_id": id}, false},
	}
}

func churn(client *harness.Client, round int) error {
	var workers errgroup.Group
	for worker := range soakSessions {
		workers.Go(func() error {
			for i, call := range lifeOf(worker, round) {
				reply, err := client.Try(context.Background(), call.tool, call.arguments, harness.Key(fmt.Sprint(round, worker, i)))
				if err != nil {
					return err
				}
				if reply.IsError != call.fails {
					return fmt.Errorf("%s: %s", call.tool, reply.Text)
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func TestChurnLeaksNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := tracedHome(t)
	server := home.Start("--python", testkit.Python(t))
	soak(t, server.Process, func(round int) { require.NoError(t, churn(server.Client, round)) })
	t.Log(server.Calls.Load(), "calls")
	home.AwaitNoTemporaryFiles()
	server.Stop()
}

// churningScript takes a new model for each line of its input, and steps it here, in a thread, and in a child process.
const churningScript = `import os, sys, threading
import mujoco

def episodes(model):
    for episode in range(5):
        data = mujoco.MjData(model)
        data.qpos[0] = episode
        mujoco.mj_step(model, data, 120)

for number, _ in enumerate(sys.stdin):
    model = mujoco.MjModel.from_xml_string(f'<mujoco><worldbody><body><freejoint/><geom size=".1{number}1"/></body></worldbody></mujoco>')
    episodes(model)
    if os.fork() == 0:
        episodes(model)
        os._exit(0)
    os.wait()
    thread = threading.Thread(target=episodes, args=[model])
    thread.start()
    thread.join()
    print(flush=True)
`

func TestChurnInARecordedScriptLeaksNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := tracedHome(t)
	home.Env = append(home.Env, "MUJOCO_GL=disable") // else importing mujoco starts a second Python
	recorder := home.Spawn("record", testkit.Python(t), "-c", churningScript)
	finished, episodes := bufio.NewReader(recorder.Stdout), 0
	soak(t, recorder, func(int) {
		testkit.Must(fmt.Fprintln(recorder.Stdin))
		testkit.Must(finished.ReadString('\n'))
		episodes += 15
		testkit.Await(t, "the checker, which starts a while after the script", func() bool { return childrenOf(recorder.Cmd.Process.Pid) >= 2 })
	})
	require.NoError(t, recorder.Stdin.Close())
	require.Zero(t, recorder.Wait())
	require.Contains(t, recorder.Stderr(), fmt.Sprintf("%d of %[1]d reproduce", episodes))
	home.AwaitNoTemporaryFiles()
}
