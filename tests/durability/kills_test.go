package durability

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// stepper drives one session, and after a kill repeats the call whose reply it lost.
type stepper struct {
	session string
	nsteps  int
	// isProgram says that a program takes the steps, so that each call has a tape.
	isProgram bool
	// done counts the answered calls, of which the first is the load.
	done int
}

func (s *stepper) call() (tool string, arguments, meta args) {
	if meta = harness.Key(fmt.Sprint(s.session, "/", s.done)); s.done == 0 {
		return "load_model", args{"session_id": s.session, "sample": "cartpole"}, meta
	}
	motion := args{"nsteps": s.nsteps, "ctrl": []float64{math.Sin(float64(s.done))}}
	if s.isProgram {
		const source = "def run(sim, params):\n    sim.step(**params)\n"
		return "run_program", args{"session_id": s.session, "program": source, "params": motion}, meta
	}
	return "step", in(s.session, motion), meta
}

func (s *stepper) accept(reply *harness.Reply) error {
	var state struct{ Time float64 }
	if json.Unmarshal([]byte(reply.Text), &state) != nil || reply.IsError || math.Round(state.Time/0.002) != float64(s.done*s.nsteps) {
		return fmt.Errorf("call %d of %s should reach step %d: %s", s.done, s.session, s.done*s.nsteps, reply.Text)
	}
	s.done++
	return nil
}

// load is concurrent clients that go on until the server is killed.
type load struct {
	steppers []*stepper
	ledger
	answered atomic.Int64
}

func (l *load) run(ctx context.Context, server *harness.Process) error {
	client := connect(server)
	if client == nil {
		return nil
	}
	var group errgroup.Group
	keepCalling := func(call func() (string, args, args), accept func(*harness.Reply) error) {
		group.Go(func() error {
			for {
				tool, arguments, meta := call()
				reply, err := client.Try(ctx, tool, arguments, meta)
				if err != nil {
					return nil
				}
				l.add(reply.Receipt)
				if l.answered.Add(1); accept != nil {
					if err := accept(reply); err != nil {
						return err
					}
				}
			}
		})
	}
	for _, s := range l.steppers {
		keepCalling(s.call, s.accept)
	}
	// Each of these moves the journal into log.db.
	keepCalling(func() (string, args, args) { return "list_sessions", args{}, nil }, nil)
	return group.Wait()
}

func TestKillsAtRandomMomentsUnderLoad(t *testing.T) {
	t.Parallel()
	for seed := range harness.Scale(2, 40) {
		mode := syncModes[seed%2]
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			h, random := harness.NewHome(t), seeded(t, seed)
			l := &load{steppers: []*stepper{
				{session: "a", nsteps: 1}, {session: "b", nsteps: 1}, {session: "c", nsteps: 7}, {session: "d", nsteps: 100},
				{session: "e", nsteps: 70, isProgram: true},
			}}
			var startup time.Duration
			kills, early := harness.Scale(5, 25), 0
			for kill := range kills {
				began, before := time.Now(), l.answered.Load()
				server := h.Spawn("--sync", mode)
				ended := make(chan error, 1)
				go func() { ended <- l.run(t.Context(), server) }()
				waitFor := func(replies int64) {
					require.Eventually(t, func() bool { return l.answered.Load() >= before+replies }, harness.Patience, 200*time.Microsecond, server.Stderr())
				}
				if kill%3 == 1 { // while it opens the store, recovers the journal or resumes
					time.Sleep(time.Duration(random.Float64() * float64(startup)))
				} else {
					waitFor(1)
					startup = time.Since(began)
					waitFor(random.Int64N(harness.Scale[int64](40, 200)))
				}
				server.Kill()
				require.NoError(t, <-ended)
				if requireKept(t, h.Store, l.all()); l.answered.Load() == before {
					early++
				}
			}
			server, steps := h.Start(), 0
			for _, s := range l.steppers {
				require.NoError(t, s.accept(server.Send(s.call())))
				steps += (s.done - 1) * s.nsteps
			}
			require.EqualValues(t, steps, h.Replays())
			t.Logf("%d kills, %d before the first reply, %d receipts", kills, early, len(l.all()))
		})
	}
}

// guest is one of several clients of a default store, which goes on under a new process after each kill.
type guest struct {
	load
	process *harness.Process
	ended   chan error
}

func TestKillsAmongClientsOfOneDefaultStore(t *testing.T) {
	t.Parallel()
	for seed := range harness.Scale(1, 20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h, random := harness.NewProject(t), seeded(t, seed)
			var guests []*guest
			start := func(g *guest) {
				g.process = h.Spawn("--sync", syncModes[random.IntN(2)])
				go func(process *harness.Process) { g.ended <- g.run(t.Context(), process) }(g.process)
			}
			for i, nsteps := range []int{1, 7, 100} {
				g := &guest{ended: make(chan error, 1)}
				g.steppers = []*stepper{{session: fmt.Sprint("a", i), nsteps: 1}, {session: fmt.Sprint("b", i), nsteps: nsteps, isProgram: i == 1}}
				guests = append(guests, g)
				start(g)
			}
			for kill := range harness.Scale(8, 40) {
				for _, g := range guests {
					enough := g.answered.Load() + 1 + random.Int64N(30)
					testkit.Await(t, "every client to be answered", func() bool { return g.answered.Load() >= enough })
				}
				victims := []*guest{guests[random.IntN(len(guests))]}
				if kill%4 == 3 {
					require.NoError(t, syscall.Kill(victims[0].process.Host(), syscall.SIGKILL))
					victims = guests
				}
				for _, g := range victims {
					g.process.Kill()
					require.NoError(t, <-g.ended)
				}
				for _, g := range victims {
					start(g)
				}
			}
			for _, g := range guests {
				g.process.Kill()
				require.NoError(t, <-g.ended)
			}
			server, steps := h.Start(), 0
			for _, g := range guests {
				for _, s := range g.steppers {
					require.NoError(t, s.accept(server.Send(s.call())))
					steps += (s.done - 1) * s.nsteps
				}
				requireKept(t, h.Store, g.all())
			}
			require.EqualValues(t, steps, h.Replays())
		})
	}
}
