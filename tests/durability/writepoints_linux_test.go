package durability

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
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

// Each script, with the shutdown and the pruning that follow it, meets every kind of write. Its third call starts
// the run that is pruned, and its last one gives the time that all its steps come to.
var (
	plainScript = []call{
		{"load_model", args{"session_id": "kept", "sample": "pendulum"}},
		{"step", args{"session_id": "kept", "nsteps": 5, "ctrl": []float64{1}}},
		{"load_model", args{"session_id": "pruned", "xml_string": bulkyModel(140 << 10)}},
		{"close_session", args{"session_id": "pruned"}},
		{"step", args{"session_id": "kept", "nsteps": 7}},
		{tool: crash},
		{"run_trials", args{"session_id": "kept", "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_step"}}}},
		{"step", args{"session_id": "kept", "nsteps": 11}},
	}
	tapedScript = []call{
		{"load_model", args{"session_id": "kept", "xml_string": slider}},
		{"run_program", in("kept", builtIn(args{"force": 1, "steps": 5}))},
		{"load_model", args{"session_id": "pruned", "xml_string": slider}},
		{"run_program", in("pruned", builtIn(args{"force": 1, "steps": 11_000}))}, // too large a tape for the journal
		{"close_session", args{"session_id": "pruned"}},
		{"run_program", in("kept", underPython(args{"force": 1, "steps": 7}))},
		{tool: crash},
		{"search", in("kept", with(shoves(builtIn(args{"force": 0.5}), 2), quickestShove(10)))},
		{"step", args{"session_id": "kept", "nsteps": 11}},
	}
)

// A scenario is played to its end whatever happens to its writes, and checks what is left.
type scenario struct {
	name, mode string
	// quickFaults is how many of its write points get a fault in a quick run.
	quickFaults int
	run         func(*play)
}

var scenarios = []scenario{
	{"calls", "always", 3, (*play).followPlain},
	{"calls", "interval", 3, (*play).followPlain},
	{"tapes", "always", 1, (*play).followTaped},
	{"a recording", "always", 1, (*play).record},
}

func (p *play) followPlain() { p.follow(plainScript) }

func (p *play) followTaped() {
	writeSources(p.home)
	p.flags = []string{"--python", testkit.Python(p.t)}
	if p.follow(tapedScript); p.undisturbed != nil {
		require.Equal(p.t, p.undisturbed, trialEndings(p.home.Store))
		p.home.MustRun("verify", p.home.Store, "--whole")
		p.home.Replays()
	}
}

func (p *play) record() {
	writeSources(p.home)
	var out harness.Output
	p.watched(func() { out = runUntil(p.home, never, recordCommand(p.home, 3, 4000)...) })
	if p.undisturbed == nil {
		require.Zero(p.t, out.Status, out.Stderr)
		return
	}
	requireRecorded(p.t, p.home, out, p.undisturbed)
}

// play is a client that gets through a script whatever happens, by restarting the server and repeating calls.
type play struct {
	t       *testing.T
	home    *harness.Home
	mode    string
	flags   []string
	watched func(func())
	// undisturbed has the endings of the scenario's trials when nothing goes wrong. It is nil in the play that finds them.
	undisturbed []string
	ledger
	script  []call
	replies []*harness.Reply
	// attempt makes the key new after a recorded failure.
	attempt int
}

func newPlay(t *testing.T, mode string) *play {
	p := &play{t: t, home: harness.NewHome(t), mode: mode}
	p.home.Damaged = true // a scenario verifies more often, and faster
	return p
}

func (p *play) run(s scenario, decide func(writePoint) syscall.Errno) {
	p.watched = watch(p.t, p.home.Store, decide)
	s.run(p)
}

func (p *play) follow(script []call) {
	p.script = slices.Clone(script)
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
	p.watched(func() { server = p.home.Spawn(append(p.flags, "--sync", p.mode)...) })
	client := connect(server)
	for client != nil && len(p.replies) < len(p.script) {
		if next := p.script[len(p.replies)]; next.tool == crash {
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

var searchAdvice = regexp.MustCompile(`mujoco_search with \{"resume":(\d+)\}|"search":(\d+)`)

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
	if advice := searchAdvice.FindStringSubmatch(reply.Text); advice != nil {
		p.script[len(p.replies)].arguments = args{"resume": advice[1] + advice[2]}
	}
	p.attempt++ // so a call that did change something would do it twice
	require.Less(p.t, p.attempt, 3, reply.Text)
	return true
}

// atEachPoint plays each scenario once for each write point, or in a quick run for a few, with a fault at that point.
func atEachPoint(t *testing.T, seed int, fault func(writePoint) syscall.Errno) {
	for i, s := range scenarios {
		t.Run(s.name+" "+s.mode, func(t *testing.T) {
			t.Parallel()
			// run counts the write points from 1.
			run := func(p *play, target int64) (points int64) {
				var count atomic.Int64
				p.run(s, func(point writePoint) syscall.Errno {
					if count.Add(1) != target {
						return 0
					}
					p.t.Log("fault at", point)
					return fault(point)
				})
				return count.Load()
			}
			first := newPlay(t, s.mode)
			points, undisturbed := run(first, 0), trialEndings(first.home.Store)
			require.Greater(t, points, int64(30), "the writes were not seen")
			require.NotEmpty(t, undisturbed)
			t.Log(points, "write points")
			stride := harness.Scale(points/int64(s.quickFaults)+1, 1)
			for target := 1 + seeded(t, seed+i).Int64N(stride); target <= points; target += stride {
				t.Run(fmt.Sprint(target), func(t *testing.T) {
					p := newPlay(t, s.mode)
					p.undisturbed = undisturbed
					run(p, target)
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
