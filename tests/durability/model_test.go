package durability

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// The model of a server that is killed, stopped and pruned is a twin that never is. Both get
// the same calls, and must give the same replies and state hashes.

type model struct {
	load args
	// body can touch something, if any can.
	body string
	nu   int
}

var models = []model{
	{args{"sample": "pendulum"}, "world", 1},
	{args{"sample": "arm2"}, "world", 2},
	{args{"sample": "peg"}, "peg", 3},
	{args{"xml_string": `<mujoco><option><flag sleep="enable"/></option><worldbody><geom type="plane" size="1 1 .1"/>
		<body name="box" pos="0 0 .101"><freejoint/><geom type="box" size=".1 .1 .1"/></body></worldbody></mujoco>`}, "box", 0},
}

var sessionIDs = []string{"a", "b", "c"}

// moment is one event in both logs.
type moment struct {
	subject, twin harness.Receipt
	model         model
}

type snapshot struct {
	text    json.RawMessage
	session string
	state   string
}

type machine struct {
	home          *harness.Home
	subject, twin *harness.Server
	sessions      map[string]moment
	moments       []moment
	snapshots     []snapshot
}

// both makes a call on both servers, and requires that a failure changes no state.
func (m *machine) both(t *rapid.T, tool, id string, arguments, twins args) (subject, twin *harness.Reply) {
	subject, twin = m.subject.Send(tool, arguments, nil), m.twin.Send(tool, twins, nil)
	require.Equal(t, twin.IsError, subject.IsError, "%s\n%s", subject.Text, twin.Text)
	if last, open := m.sessions[id]; subject.IsError && open && subject.StateHash != "" {
		require.Equal(t, last.subject.StateHash, subject.StateHash)
	}
	if !subject.IsError {
		require.Equal(t, twin.StateHash, subject.StateHash)
	}
	return subject, twin
}

func (m *machine) call(t *rapid.T, tool, id string, arguments args) *harness.Reply {
	arguments["session_id"] = id
	subject, twin := m.both(t, tool, id, arguments, arguments)
	if !subject.IsError {
		require.Equal(t, twin.Text, subject.Text)
		m.note(id, moment{subject.Receipt, twin.Receipt, m.sessions[id].model})
	}
	return subject
}

func (m *machine) note(id string, now moment) {
	m.sessions[id], m.moments = now, append(m.moments, now)
}

func drawFrom[T any](t *rapid.T, label string, choices ...T) T {
	if len(choices) == 0 {
		t.Skip("no ", label)
	}
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, label)]
}

func (m *machine) drawOpen(t *rapid.T) string {
	return drawFrom(t, "session", slices.Sorted(maps.Keys(m.sessions))...)
}

// drawFree avoids open ids: loading one is an error if it is live, and replaces it after a restart.
func (m *machine) drawFree(t *rapid.T) string {
	return drawFrom(t, "new session", slices.DeleteFunc(slices.Clone(sessionIDs), func(id string) bool { return m.sessions[id].subject.Seq != 0 })...)
}

func (m *machine) load(t *rapid.T) {
	id, chosen := m.drawFree(t), drawFrom(t, "model", models...)
	m.sessions[id] = moment{model: chosen}
	require.False(t, m.call(t, "load_model", id, maps.Clone(chosen.load)).IsError)
}

func drawCommand(t *rapid.T, of model) call {
	ctrl := rapid.SliceOfN(rapid.Float64Range(-0.06, 0.06), of.nu, of.nu).Draw(t, "ctrl")
	nsteps := drawFrom(t, "nsteps", 1, 13, 300)
	return drawFrom(t, "command",
		call{"step", args{"nsteps": nsteps, "ctrl": ctrl, "precision": 17}},
		call{"step_guarded", args{"nsteps": nsteps, "ctrl": ctrl, "body_name": of.body, "force_limit": drawFrom(t, "limit", 5, 1e6), "record_every": 50}},
		call{"step", args{"segments": []args{{"nsteps": nsteps, "ctrl": ctrl, "ramp": true}, {"nsteps": 2}}}},
		call{"set_state", args{"ctrl": ctrl, "time": 1.5}},
		call{"acknowledge_stop", args{"reason": "seen"}},
		call{"reset", args{}},
		call{"configure_experiment", args{"config": args{"seed": nsteps, "force_noise_std": 0.1, "metadata": args{"n": nsteps}}}},
	)
}

func (m *machine) command(t *rapid.T) {
	id := m.drawOpen(t)
	c := drawCommand(t, m.sessions[id].model)
	m.call(t, c.tool, id, c.arguments)
}

func (m *machine) fail(t *rapid.T) {
	c := drawFrom(t, "failure",
		call{"step", args{"nsteps": 0}}, call{"step", args{"ctrl": args{"nothing": 1}}}, call{"set_state", args{"qpos": make([]float64, 99)}},
		call{"reset", args{"keyframe": "nothing"}}, call{"configure_experiment", args{"config": args{"seed": 1, "friction": args{"nothing": []int{1, 1, 1}}}}},
		call{"restore_snapshot", args{"snapshot": args{}}}, call{"get_wrench", args{"body_name": "nothing"}}, call{"set_running", args{"running": true}},
	)
	require.True(t, m.call(t, c.tool, drawFrom(t, "session", sessionIDs...), c.arguments).IsError)
}

// diverge sets a speed at which the next step fails inside the engine.
func (m *machine) diverge(t *rapid.T) {
	id := m.drawOpen(t)
	qvel := m.call(t, "get_state", id, args{}).Vector("qvel")
	m.call(t, "set_state", id, args{"qvel": slices.Repeat([]float64{9e9}, len(qvel))})
	m.call(t, "step", id, args{"nsteps": 20})
}

func (m *machine) read(t *rapid.T) {
	id := m.drawOpen(t)
	before := m.sessions[id]
	c := drawFrom(t, "read", call{"model_info", args{}}, call{"get_wrench", args{"body_name": before.model.body}},
		call{"get_state", args{"include": []string{"qpos", "sensors", "bodies", "contacts"}, "precision": 17}})
	m.call(t, c.tool, id, c.arguments)
	require.Equal(t, before.subject.StateHash, m.subject.Call("get_provenance", args{"session_id": id}).StateHash)
}

func (m *machine) snapshot(t *rapid.T) {
	id := m.drawOpen(t)
	reply := m.call(t, "get_snapshot", id, args{})
	m.snapshots = append(m.snapshots, snapshot{json.RawMessage(reply.Text), id, reply.StateHash})
}

func (m *machine) restore(t *rapid.T) {
	s := drawFrom(t, "snapshot", m.snapshots...)
	if reply := m.call(t, "restore_snapshot", s.session, args{"snapshot": s.text}); !reply.IsError {
		require.Equal(t, s.state, reply.StateHash)
	}
}

func (m *machine) fork(t *rapid.T) {
	id, origin := m.drawFree(t), drawFrom(t, "origin", m.moments...)
	subject, twin := m.both(t, "fork", id, args{"seq": origin.subject.Seq, "new_session_id": id}, args{"seq": origin.twin.Seq, "new_session_id": id})
	require.Equal(t, origin.subject.StateHash, subject.StateHash, subject.Text)
	m.note(id, moment{subject.Receipt, twin.Receipt, origin.model})
}

func (m *machine) trials(t *rapid.T) {
	id := m.drawOpen(t)
	c := drawCommand(t, m.sessions[id].model)
	delete(c.arguments, "precision")
	arguments := args{"session_id": id, "seeds": []int{1, 2}, "calls": []args{{"tool": "mujoco_" + c.tool, "arguments": c.arguments}}, "include": []string{"qpos"}, "precision": 17}
	if subject, twin := m.both(t, "run_trials", id, arguments, arguments); !subject.IsError {
		rows, expected := subject.Rows(), twin.Rows()
		for _, row := range slices.Concat(rows, expected) {
			delete(row, "run")
		}
		require.Equal(t, expected, rows)
	}
}

func (m *machine) consult(t *rapid.T) {
	at := drawFrom(t, "run", m.moments...)
	subject, twin := m.both(t, "get_trace", "", args{"run": at.subject.Run, "max_points": 5}, args{"run": at.twin.Run, "max_points": 5})
	require.Equal(t, twin.Rows(), subject.Rows())
	require.Equal(t, "identical", m.subject.Call("replay", args{"run": at.subject.Run}).Get("verdict"))
	require.Nil(t, m.subject.Call("diff", args{"run_a": at.subject.Run, "run_b": at.subject.Run}).Get("first_difference"))
	require.NotEmpty(t, m.subject.Call("get_history", args{"run": at.subject.Run, "view": "events"}).Rows())
}

func (m *machine) close(t *rapid.T) {
	id := m.drawOpen(t)
	m.both(t, "close_session", id, args{"session_id": id}, args{"session_id": id})
	delete(m.sessions, id)
}

func (m *machine) restart(t *rapid.T) {
	if rapid.Bool().Draw(t, "clean") {
		m.subject.Stop()
	}
	m.subject.Kill()
	if len(m.moments) > 0 && rapid.Bool().Draw(t, "prune") {
		run := drawFrom(t, "run", m.moments...).subject.Run
		open := slices.ContainsFunc(slices.Collect(maps.Values(m.sessions)), func(now moment) bool { return now.subject.Run == run })
		out := m.home.Run("prune", m.home.Store, "--run", run)
		require.Equal(t, open, out.Status != 0, out.Stderr)
		m.moments = slices.DeleteFunc(m.moments, func(at moment) bool { return !open && at.subject.Run == run })
	}
	m.subject = m.home.Start("--sync", drawFrom(t, "sync", syncModes...))
	require.EqualValues(t, len(m.sessions), m.subject.Call("list_sessions", args{}).Number("recoverable_count"))
}

// finish requires that live = recovered = replayed, and that the store verifies.
func (m *machine) finish(t *rapid.T) {
	m.subject.Kill()
	m.subject = m.home.Start()
	for id, live := range maps.Clone(m.sessions) {
		require.Equal(t, live.subject.StateHash, m.call(t, "get_state", id, args{"precision": 17}).StateHash)
	}
	m.home.Replays()
	var receipts []harness.Receipt
	for _, at := range m.moments {
		receipts = append(receipts, at.subject)
	}
	requireKept(m.home.T, m.home.Store, receipts)
}

// rapidTB lets the harness fail one of rapid's attempts, and clean up after it.
type rapidTB struct {
	testing.TB
	attempt *rapid.T
}

func (r rapidTB) Errorf(format string, values ...any) { r.attempt.Errorf(format, values...) }
func (r rapidTB) FailNow()                            { r.attempt.FailNow() }
func (r rapidTB) Failed() bool                        { return r.attempt.Failed() }
func (r rapidTB) Cleanup(clean func())                { r.attempt.Cleanup(clean) }

// useRapidDefaults sets the flags that were not given. It comes before t.Parallel.
func useRapidDefaults(t *testing.T) {
	settings := map[string]string{"rapid.checks": harness.Scale("4", "100"), "rapid.steps": "60", "rapid.seed": "1", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(settings, given.Name) })
	for name, value := range settings {
		require.NoError(t, flag.Set(name, value))
	}
}

func TestLiveRecoveredAndReplayedStatesAgree(t *testing.T) {
	testkit.Slow(t)
	useRapidDefaults(t)
	t.Parallel()
	done := map[string]int{}
	rapid.Check(t, func(attempt *rapid.T) {
		tb := rapidTB{t, attempt}
		twinHome := harness.NewHome(tb)
		m := &machine{home: harness.NewHome(tb), twin: twinHome.Start(), sessions: map[string]moment{}}
		m.subject = m.home.Start()
		m.load(attempt)
		actions := map[string]func(*rapid.T){
			"load": m.load, "command": m.command, "another command": m.command, "a third command": m.command, "fail": m.fail, "diverge": m.diverge,
			"read": m.read, "snapshot": m.snapshot, "restore": m.restore, "fork": m.fork, "trials": m.trials, "consult": m.consult,
			"close": m.close, "restart": m.restart,
		}
		for name, action := range actions {
			actions[name] = func(t *rapid.T) {
				action(t)
				done[name]++
			}
		}
		attempt.Repeat(actions)
		m.finish(attempt)
	})
	t.Log("seed", flag.Lookup("rapid.seed").Value, done)
}
