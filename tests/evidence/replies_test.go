package evidence_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const pressProgram = `
def run(sim, params):
    sim.mark("press")
    push = sim.step_guarded("peg", 20, 900, {"az": -0.023}, ramp=True)
    print("peak", push.peak_force_N)
    sim.metric("peak", push.peak_force_N)
    return "jammed" if push.tripped else "success"
`

// ledger is a store with a call of every kind, by name.
type ledger struct {
	*harness.Home
	calls map[string]*harness.Reply
}

func newLedger(t *testing.T) *ledger {
	l := &ledger{harness.NewHome(t), map[string]*harness.Reply{}}
	s := l.Start()
	defer s.Stop()
	call := func(name, tool string, arguments args) *harness.Reply {
		if tool != "fork" && tool != "rerun" {
			arguments["session_id"] = "a"
		}
		l.calls[name] = s.Send(tool, arguments, nil)
		require.Equal(t, strings.HasPrefix(name, "failed"), l.calls[name].IsError, l.calls[name].Text)
		return l.calls[name]
	}
	drawn := args{"seed": 3, "mocap": args{"socket": args{"pos": []any{args{"uniform": []float64{0.003, 0.004}}, 0, 0}}}, "metadata": args{"lot": 7}}
	press := args{"body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent(), "record_every": 100}
	call("load", "load_model", args{"sample": "peg"})
	call("configure", "configure_experiment", args{"config": drawn})
	keyed := args{"session_id": "a", "nsteps": 5, "include": []string{"qpos", "sensors", "body:peg.pos"}}
	l.calls["step"] = s.Send("step", keyed, harness.Key("once"))
	s.Send("step", keyed, harness.Key("once"))
	l.calls["repeat"] = &harness.Reply{}
	l.calls["repeat"].Seq = l.calls["step"].Seq + 1
	call("guarded", "step_guarded", press)
	call("state", "get_state", args{})
	call("wrench", "get_wrench", args{"body_name": "peg"})
	snapshot := call("snapshot", "get_snapshot", args{})
	call("ik", "ik", args{"frame": "body:peg", "pos": []float64{0.001, 0, 0.05}})
	call("info", "model_info", args{})
	call("file", "model_info", args{"file": "peg.xml"})
	call("provenance", "get_provenance", args{})
	call("fork", "fork", args{"seq": l.calls["step"].Seq, "config": args{"force_noise_std": args{"uniform": []float64{1, 2}}}})
	call("restore", "restore_snapshot", args{"snapshot": snapshot.Text})
	call("reset", "reset", args{})
	call("failed program", "run_program", args{"program": "def run(sim, params):\n    sim.step(3)\n    raise ValueError('49.5 N')\n"})
	call("program", "run_program", args{"program": pressProgram})
	trial := args{"tool": "mujoco_run_program", "arguments": args{"program": pressProgram}}
	batch := call("batch", "run_trials", args{"config": drawn, "trials": 3, "calls": []args{trial}, "include": []string{"sensor:force"}})
	rerun := call("rerun", "rerun", args{"batch": batch.Get("batch"), "config": args{"mocap": args{"socket": args{"pos": []float64{0, 0, 0}}}}})
	l.calls["trial"] = &harness.Reply{}
	l.calls["trial"].Seq = uint64(batch.Rows()[0]["run"].(float64))
	l.calls["repeated call"] = &harness.Reply{}
	l.calls["repeated call"].Seq = uint64(rerun.Rows()[0]["run"].(float64)) + 1
	return l
}

// forgery changes one event.
type forgery struct {
	call string
	edit func(*testing.T, *eventlog.Event)
	// says is in the verdict. noPhysics means that verify must find it too.
	says      string
	noPhysics bool
}

// replacing changes the first match of a pattern in a text.
func replacing(t *testing.T, text *string, pattern, replacement string) {
	t.Helper()
	search := regexp.MustCompile(pattern)
	match := search.FindStringSubmatchIndex(*text)
	require.NotNil(t, match, "%s is not in %s", pattern, *text)
	*text = string(search.ExpandString([]byte((*text)[:match[0]]), replacement, *text, match)) + (*text)[match[1]:]
}

func inReply(pattern, replacement string) func(*testing.T, *eventlog.Event) {
	return func(t *testing.T, e *eventlog.Event) { replacing(t, &e.Reply, pattern, replacement) }
}

// numberAfter sets the first number that follows a text in the reply.
func numberAfter(text, value string) func(*testing.T, *eventlog.Event) {
	return inReply(`(`+regexp.QuoteMeta(text)+`[^0-9-]*)[-0-9.e]+`, "${1}"+value)
}

func editing(edit func(*eventlog.Event)) func(*testing.T, *eventlog.Event) {
	return func(_ *testing.T, e *eventlog.Event) { edit(e) }
}

// refuses requires each forgery to be called an alteration, on its own and with another engine claimed.
func refuses(t *testing.T, home *harness.Home, seqOf func(call string) uint64, forgeries map[string]forgery) {
	for name, f := range forgeries {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seq := seqOf(f.call)
			forged := rewrite(t, home.Store, func(e *eventlog.Event) {
				if e.Seq == seq {
					f.edit(t, e)
				}
			})
			if f.noPhysics {
				forged = underAnotherEngine(t, forged, anotherLibrary)
				refused(t, home.Run("verify", forged), 1, f.says)
				refused(t, home.Run("replay", forged), 1, "diverged")
			} else {
				refused(t, home.Run("replay", forged), 1, fmt.Sprintf("event %d", seq), f.says)
			}
		})
	}
}

func (l *ledger) seqOf(call string) uint64 { return l.calls[call].Seq }

func TestNoReplyCanBeChangedOrHidden(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	l := newLedger(t)
	require.Positive(t, l.Replays())
	refuses(t, l.Home, l.seqOf, map[string]forgery{
		"qpos":             {"step", numberAfter(`"qpos":`, "0.5"), "qpos[0] is 0.5 in the record, and should be 0.0", false},
		"a sensor":         {"state", numberAfter(`"force":`, "9.5"), "sensors.force[0]", false},
		"a signal":         {"step", numberAfter(`"body:peg.pos":`, "1"), "signals.body:peg.pos[0]", false},
		"a wrench":         {"wrench", numberAfter(`"force_N":`, "9.5"), "force_N is 9.5", false},
		"a trace":          {"guarded", inReply(`"force_N":[0-9.]+}]`, `"force_N":9.5}]`), "trace[", false},
		"ik":               {"ik", inReply(`"reached":true`, `"reached":false`), "reached", false},
		"model_info":       {"info", numberAfter(`"friction":`, "0.9"), "friction[0]", false},
		"a file":           {"file", editing(func(e *eventlog.Event) { e.ReplyHash[0]++ }), "hash", false},
		"a load":           {"load", numberAfter(`"timestep":`, "0.01"), "timestep", false},
		"a draw":           {"configure", numberAfter(`"mocap.socket.pos[0]":`, "0.001"), "realised.drawn", false},
		"a fork's draw":    {"fork", numberAfter(`"drawn":`, "5"), "realised.drawn", false},
		"printed":          {"program", numberAfter(`"printed":`, "9.5"), "printed", false},
		"a traceback":      {"failed program", inReply(`49\.5 N(\n|$)`, "9.5 N$1"), "it fails with", false},
		"a table's signal": {"batch", inReply(`(,\[)[-0-9.e]+`, "${1}9.5"), "rows[", false},
		"dropped":          {"state", inReply(`"sensors":\{[^}]*\},`, ""), "sensors is absent", false},
		"retyped":          {"wrench", inReply(`"force_N":([0-9.]+)`, `"force_N":"$1"`), "force_N", false},
		"in another case":  {"wrench", inReply(`}$`, `,"FORCE_N":9.5}`), "FORCE_N", false},
		"a sensor added":   {"state", inReply(`"sensors":\{`, `"sensors":{"touch":0.0,`), "sensors.touch", false},

		"a peak":                 {"guarded", numberAfter(`"peak_force_N":`, "9.5"), "guard.peak_force_N is 9.5", true},
		"a trip":                 {"guarded", inReply(`"tripped":true`, `"tripped":false`), "guard.tripped", true},
		"a latch":                {"state", inReply(`"latched":\{[^}]*\}`, `"x":1`), "latched", true},
		"a config":               {"configure", numberAfter(`"socket":`, "0.001"), "config.mocap.socket.pos[0]", true},
		"a start":                {"reset", numberAfter(`"qpos":`, "0.5"), "qpos[0]", true},
		"a restore":              {"restore", numberAfter(`"qvel":`, "0.5"), "qvel[0]", true},
		"a snapshot":             {"snapshot", numberAfter(`"ctrl":`, "0.5"), "snapshot", true},
		"provenance":             {"provenance", numberAfter(`"seed":`, "4"), "config.seed", true},
		"an outcome":             {"program", inReply(`"jammed"`, `"success"`), "outcome", true},
		"a metric":               {"program", numberAfter(`"metrics":`, "9.5"), "metrics.peak", true},
		"a mark":                 {"program", inReply(`"label":"press"`, `"label":"rest"`), "marks[0].label", true},
		"a row":                  {"batch", inReply(`(\[\d+,)"tripped"`, `$1"ok"`), "rows[0][1]", true},
		"a summary":              {"batch", numberAfter(`"rate":`, "0.9"), "success.rate", true},
		"a rerun":                {"rerun", numberAfter(`"changed":`, "0"), "changed", true},
		"doubled":                {"wrench", inReply(`}$`, `,"force_N":9.5}`), "duplicate", true},
		"blanked":                {"wrench", editing(func(e *eventlog.Event) { e.Reply = "" }), "lacks the reply", true},
		"a blank table":          {"batch", editing(func(e *eventlog.Event) { e.Reply = "" }), "not an answer", true},
		"hash only":              {"wrench", editing(func(e *eventlog.Event) { e.Reply, e.ReplyHash = "", content.Sum([]byte(e.Reply)) }), "not kept", true},
		"two replies":            {"wrench", editing(func(e *eventlog.Event) { e.Reply, e.ReplyBlob = "{}", e.Attach([]byte(e.Reply)) }), "two replies", true},
		"as a refusal":           {"wrench", editing(func(e *eventlog.Event) { e.IsError = true }), "no error", true},
		"as a picture":           {"wrench", editing(func(e *eventlog.Event) { e.Tool = "mujoco_render" }), "not kept", true},
		"as the server's":        {"wrench", editing(func(e *eventlog.Event) { e.Tool = "checkpoint" }), "gets none", true},
		"a failure as a refusal": {"failed program", editing(func(e *eventlog.Event) { e.Failure = false }), "a refusal, which cannot have", true},
		"and without its tape": {"failed program", editing(func(e *eventlog.Event) {
			e.Failure, e.Tape, e.Attempt = false, nil, nil
		}), "marked as a refusal", true},
		"a repeat's pointer": {"repeat", editing(func(e *eventlog.Event) { e.Repeats-- }), "not a repeat", true},
		"a repeat's reply":   {"repeat", editing(func(e *eventlog.Event) { e.Reply = `{"qpos":[1]}` }), "not a repeat", true},
		"a read's peak":      {"wrench", editing(func(e *eventlog.Event) { e.Guard = &eventlog.Guard{} }), `cannot have the key "guard"`, true},
		"a read's tally":     {"wrench", editing(func(e *eventlog.Event) { e.Tally = &eventlog.Tally{} }), `cannot have the key "tally"`, true},
		"no results":         {"program", editing(func(e *eventlog.Event) { e.Program = nil }), `lacks the key "program"`, true},
		"a program's peak":   {"program", numberAfter(`"peak_force_N":`, "9e9"), "its reply has a peak of 9e+09 N", true},
		"in no run":          {"repeat", editing(func(e *eventlog.Event) { e.Repeats, e.Reply = 0, `{"qpos":[1]}` }), "belongs to no run", true},
	})

	later := rewrite(t, l.Store, func(e *eventlog.Event) {
		if strings.HasPrefix(e.Reply, "{") {
			e.Reply = strings.Replace(`{ "energy": [1.5],`+e.Reply[1:], `"guard":{`, `"guard":{"impulse":2,`, 1)
		}
	})
	l.MustRun("verify", later)
	require.Equal(t, "identical", replayed(t, l.Home, 0, later).Verdict, "a later release's members")
}

func TestATraceIsCheckedAcrossTheCheckpointsInsideItsCall(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "a", "peg")
	long := s.Call("step_guarded", args{
		"session_id": "a", "body_name": "peg", "force_limit": 1e6, "record_every": 10_000,
		"segments": []args{{"nsteps": 60_000, "ctrl": args{"az": -0.02}, "ramp": true}},
	})
	s.Stop()
	home.Replays()
	forged := rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Seq == long.Seq {
			require.True(t, e.Checkpoints[0].Midway)
			numberAfter(`"force_N":0.0},{"step":10000,"time":`, "9")(t, e)
		}
	})
	d := replayed(t, home, 1, forged).FirstDivergence
	require.Equal(t, []any{long.Seq, "reply.trace[1].time", 9.0}, []any{d.Seq, d.Field, *d.Recorded})
}

func TestFormat1sRepliesAreCheckedToo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := format1Home(t)
	require.Positive(t, home.Replays())
	seqs := map[string]uint64{"reset": 13, "wrench": 35, "info": 36, "provenance": 37, "traced": 42, "batch": 50, "trial": 44, "guarded": 59, "fork": 78, "failure": 106}
	refuses(t, home, func(call string) uint64 { return seqs[call] }, map[string]forgery{
		"a wrench":       {"wrench", numberAfter(`"observed_force_xyz_N":`, "9.5"), "observed_force_xyz_N[0]", false},
		"model_info":     {"info", inReply(`"nsensor":2,`, ""), "sizes.nsensor", false},
		"a trace":        {"traced", numberAfter(`"step":7,"time":`, "9"), "trace[1].time", false},
		"a cell":         {"batch", numberAfter(`"angle":`, "9"), "rows[0][7].angle", false},
		"a failure":      {"failure", numberAfter(`at time`, "9"), "it fails with", false},
		"a peak":         {"guarded", numberAfter(`"peak_force_N":`, "9.5"), "peak_force_N", true},
		"a row":          {"batch", inReply(`"ok",20`, `"ok",21`), "rows[0][2]", true},
		"counts":         {"batch", numberAfter(`"tripped":`, "1"), "counts", true},
		"provenance":     {"provenance", inReply(`"files":\[[^]]*\],?`, `"x":1,`), "files", true},
		"a trial's tags": {"trial", editing(func(e *eventlog.Event) { e.Start.Metadata = `{"trial_id":"other"}` }), "metadata", true},
		"its rules":      {"reset", editing(func(e *eventlog.Event) { e.Start.Rules = 2 }), "rules", true},
	})
}
