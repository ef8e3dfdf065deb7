package durability

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// crash stands in the script for a kill of the server, so that the next one has a journal to recover.
const crash = "crash"

// script, with the shutdown and the pruning that follow it, meets every kind of write.
var script = []call{
	{"load_model", args{"session_id": "kept", "sample": "pendulum"}},
	{"step", args{"session_id": "kept", "nsteps": 5, "ctrl": []float64{1}}},
	{"load_model", args{"session_id": "pruned", "xml_string": bulkyModel(140 << 10)}},
	{"close_session", args{"session_id": "pruned"}},
	{"step", args{"session_id": "kept", "nsteps": 7}},
	{tool: crash},
	{"run_trials", args{"session_id": "kept", "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step"}}}},
	{"step", args{"session_id": "kept", "nsteps": 11}},
}

// play is a client that gets through the script whatever happens, by restarting the server and repeating calls.
type play struct {
	t       *testing.T
	home    *harness.Home
	mode    string
	watched func(func())
	ledger
	replies []*harness.Reply
	// attempt makes the key new after a recorded failure.
	attempt int
}

func newPlay(t *testing.T, mode string) *play {
	p := &play{t: t, home: harness.NewHome(t), mode: mode}
	p.home.Damaged = true // run verifies more often, and faster
	return p
}

func (p *play) run(decide func(writePoint) syscall.Errno) {
	p.watched = watch(p.t, p.home.Store, decide)
	for lives := 0; len(p.replies) < len(script); lives++ {
		require.Less(p.t, lives, 4, "one fault took several restarts")
		p.serve()
		requireKept(p.t, p.home.Store, p.all())
	}
	require.Contains(p.t, p.replies[len(script)-1].Text, `"time":0.046,`, "a step was lost, or taken twice")
	for tries := 0; p.hasRun(p.replies[2].Run); tries++ {
		require.Less(p.t, tries, 2, "one fault spoiled two prunings")
		var prune *exec.Cmd
		p.watched(func() {
			prune = p.home.Command("prune", p.home.Store, "--run", fmt.Sprint(p.replies[2].Run))
			require.NoError(p.t, prune.Start())
		})
		_ = prune.Wait() // the store shows the outcome
		requireKept(p.t, p.home.Store, p.all())
	}
}

func (p *play) hasRun(number uint64) bool {
	log := testkit.Must(eventlog.OpenLog(p.home.Store))
	defer log.Close()
	_, err := log.Run(number)
	return err == nil
}

func (p *play) serve() {
	var server *harness.Process
	p.watched(func() { server = p.home.Spawn("--sync", p.mode) })
	client := connect(server)
	for client != nil && len(p.replies) < len(script) {
		if next := script[len(p.replies)]; next.tool == crash {
			p.replies = append(p.replies, nil)
			server.Kill()
			break
		} else if !p.send(client, next) {
			break
		}
	}
	_ = server.Stdin.Close() // the client may have closed it
	server.Wait()
}

// send reports whether the server can go on.
func (p *play) send(client *harness.Client, next call) bool {
	ctx, cancel := context.WithTimeout(p.t.Context(), harness.Patience)
	defer cancel()
	reply, err := client.Try(ctx, next.tool, next.arguments, harness.Key(fmt.Sprint(len(p.replies), "/", p.attempt)))
	require.NoError(p.t, ctx.Err())
	if err != nil {
		return false
	}
	if reply.Seq != 0 {
		p.add(reply.Receipt)
	}
	if !reply.IsError {
		p.replies = append(p.replies, reply)
		return true
	}
	if strings.Contains(reply.Text, "must be restarted") {
		return false
	}
	if reply.Seq == 0 {
		// A batch whose table cannot be logged has still recorded its trials, and says so.
		require.Regexp(p.t, `changed nothing|(?s)must not be repeated.*"batch":`, reply.Text)
	}
	p.attempt++ // so a call that did change something would do it twice
	require.Less(p.t, p.attempt, 3, reply.Text)
	return true
}

// atEachPoint plays the script once for each write point, or in a quick run for a few, with a fault at that point.
func atEachPoint(t *testing.T, quickOffset int, fault func(writePoint) syscall.Errno) {
	for m, mode := range syncModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			stride := harness.Scale(36, 1)
			for target, reached := 1+(quickOffset+m*stride/2)%stride, true; reached; target += stride {
				t.Run(fmt.Sprint(target), func(t *testing.T) {
					var count atomic.Int64
					defer func() { reached = count.Load() >= int64(target) }()
					newPlay(t, mode).run(func(point writePoint) syscall.Errno {
						if count.Add(1) != int64(target) {
							return 0
						}
						t.Log("fault at", point)
						return fault(point)
					})
					require.Greater(t, count.Load(), int64(50), "the writes were not seen")
				})
			}
		})
	}
}

func TestAKillAtEachWritePoint(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	atEachPoint(t, 10, writePoint.kill)
}

func TestAFailureAtEachWritePoint(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	atEachPoint(t, 35, func(point writePoint) syscall.Errno {
		if point.isSync() {
			return syscall.EIO
		}
		return syscall.ENOSPC
	})
}
