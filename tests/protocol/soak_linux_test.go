package protocol

import (
	"context"
	"fmt"
	"os"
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
	return usage{field("RssAnon") / 1024, field("VmData")/1024 - stackMB*field("Threads"), len(liveGoroutine.FindAllString(traces[1], -1)), len(descriptors)}
}

type soakCall struct {
	tool      string
	arguments args
	fails     bool
}

// lifeOf is a session from load to close. Its model is shared, or in some rounds new, which churns the compiler and its caches.
func lifeOf(worker, round int) []soakCall {
	id := fmt.Sprint("s", worker)
	load := args{"session_id": id, "sample": "box_drop"}
	if worker == 0 && round%4 == 0 {
		load = args{"session_id": id, "xml_string": fmt.Sprintf(
			`<mujoco><worldbody><geom type="plane" size="1 1 1"/><body name="box" pos="0 0 .2%d"><freejoint/><geom size=".1"/></body></worldbody></mujoco>`, round)}
	}
	return []soakCall{
		{"load_model", load, false},
		{"configure_experiment", args{"session_id": id, "config": args{"seed": round, "friction": args{}, "force_noise_std": 0.1}}, false},
		{"step", args{"session_id": id, "nsteps": 20, "include": []string{"bodies", "contacts"}}, false},
		{"step_guarded", args{"session_id": id, "body_name": "box", "force_limit": 1, "nsteps": 200, "record_every": 50}, false},
		{"step", args{"session_id": id}, true},
		{"get_snapshot", args{"session_id": id}, false},
		[]soakCall{
			{"get_trace", args{"session_id": id, "signals": []string{"qpos"}}, false},
			{"replay", args{"run": 1 << 40}, true},
			{"run_trials", args{"session_id": id, "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step"}}}, false},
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
	home := harness.NewHome(t)
	home.Env = append(home.Env, "GODEBUG=scheddetail=1,schedtrace="+harness.Scale("200", "2000"))
	server := home.Start()
	// The long warm-up fills the cache of idle models.
	warmUp, rounds, period := harness.Scale(2, 120), harness.Scale(4, 1080), harness.Scale(0, 500*time.Millisecond)
	var before, after usage
	for round := range warmUp + rounds {
		next := time.After(period)
		require.NoError(t, churn(server.Client, round))
		if done := round + 1; done%warmUp == 0 {
			if after = measure(t, server.Process); done == warmUp {
				before = after
			}
			t.Logf("after %d sessions and %d calls: %+v", done*soakSessions, done*soakSessions*len(lifeOf(0, 0)), after)
		}
		<-next
	}
	require.NotZero(t, before.Goroutines)
	require.LessOrEqual(t, after.Goroutines, before.Goroutines+2) // a timer's may be running
	require.Equal(t, before.Descriptors, after.Descriptors)
	// Resident memory swings with Go's collector. A few seconds do not settle the heap, but a
	// simulation leaked by each session would come to 900 MB in them.
	require.Less(t, after.AllocatedMB-before.AllocatedMB, harness.Scale(300.0, 40.0))
	server.Stop()
}
