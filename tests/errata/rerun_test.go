package errata

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func call(tool string, arguments object) object {
	return object{"tool": "mujoco_" + tool, "arguments": arguments}
}

func column(reply *harness.Reply, name string) (cells []any) {
	for _, row := range reply.Rows() {
		cells = append(cells, row[name])
	}
	return cells
}

// trialsOf gives a batch's table with a signal at each trial's end.
func trialsOf(s session, batch *harness.Reply, signal string) []any {
	var values []any
	table := s.Call("get_history", object{"view": "trials", "batch": batch.Get("batch")})
	for _, run := range column(table, "run") {
		s.Call("fork", object{"run": run, "new_session_id": "end"})
		values = append(values, s.Call("get_state", object{"session_id": "end", "include": []string{signal}, "precision": 12}).Get("signals", signal))
		s.Call("close_session", object{"session_id": "end"})
	}
	return values
}

func TestARerunOnAnEditedModelDrawsTheSameNoise(t *testing.T) {
	t.Parallel()
	e := examples(t, "rerun_noise.json")[0]
	h := harness.NewHome(t)
	s, _ := load(h.Start(), "original", e.XML, nil)
	program := "def run(sim, params):\n    sim.step(3)\n    sim.metric('j', sim.read('joint:j'))\n    sim.metric('p', sim.read('sensor:p'))\n" +
		"    return sim.read('sensor:p') > 0\n"
	config := object{"joint_noise_std": object{"j": 0.1}, "sensor_noise_std": object{"p": 0.1}}
	batch := s.do("run_trials", object{"trials": 20, "config": config, "calls": []object{call("run_program", object{"program": program})}})
	require.Len(t, batch.Get("outcomes"), 2)

	edited, _ := load(s.Server, "edited", strings.Replace(e.Edited, "<sensor>", `<sensor><jointvel joint="door"/>`, 1), nil)
	again := edited.do("rerun", object{"batch": batch.Get("batch")})
	require.Zero(t, again.Number("changed"))
	require.Equal(t, batch.Get("metrics"), again.Get("metrics"))
	s.Stop()
	h.Replays()
}

// twoSliders has the joints x and z, and a servo for each, in the given order. extra goes before them.
func twoSliders(extra, first, second string) string {
	axes := map[string]string{"x": "1 0 0", "z": "0 0 1"}
	joint := func(name string) string {
		return fmt.Sprintf(`<joint name="%s" type="slide" axis="%s" damping="20"/>`, name, axes[name])
	}
	return `<mujoco><option gravity="0 0 0"/><worldbody>` + extra + `<body name="b">` + joint(first) + joint(second) +
		`<geom size=".05"/></body></worldbody><actuator><position joint="` + first + `" kp="100"/><position joint="` + second +
		`" kp="100"/></actuator></mujoco>`
}

const door = `<body name="door" pos="5 0 0"><joint/><geom size=".05"/></body>`

func TestARerunGivesVectorsToTheSameJointsAndActuators(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s, _ := load(h.Start(), "original", twoSliders("", "x", "z"), nil)
	edited, _ := load(s.Server, "edited", twoSliders(door, "z", "x"), nil)
	for name, calls := range map[string][]object{
		"ctrl":     {call("step", object{"nsteps": 500, "ctrl": []float64{0.3, 0}})},
		"segments": {call("step", object{"segments": []object{{"nsteps": 50, "ctrl": "[0.3, 0]", "ramp": true}, {"nsteps": 50}}})},
		"state":    {call("set_state", object{"qpos": []float64{0.1, 0.2}, "qvel": []float64{1, 0}, "joints": object{"z": 0.4}}), call("step", object{"nsteps": 9})},
		"until":    {call("step", object{"nsteps": 500, "ctrl": []float64{0.3, 0.1}, "until": []object{{"signal": "qpos[0]", "above": 0.2}}})},
	} {
		batch := s.do("run_trials", object{"trials": 2, "calls": calls})
		again := edited.do("rerun", object{"batch": batch.Get("batch"), "max_seconds": 0})
		s.Call("run_trials", object{"resume": again.Get("batch")})
		recorded := trialsOf(s, batch, "body:b.pos")
		require.NotEqual(t, []any{0.0, 0.0, 0.0}, recorded[0], name)
		require.Equal(t, recorded, trialsOf(s, again, "body:b.pos"), name)
	}
	run := s.do("step", object{"nsteps": 100, "ctrl": []float64{0.3, 0}, "include": []string{"body:b.pos"}, "precision": 12})
	again := edited.do("rerun", object{"run": run.Run})
	require.Equal(t, []any{run.Get("signals", "body:b.pos")}, trialsOf(s, again, "body:b.pos"))
	s.Stop()
	h.Replays()
}

func TestARerunRefusesWhatItCannotMatchByName(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	keys := func(xml, names string) string {
		return strings.Replace(xml, "</mujoco>", "<keyframe>"+names+"</keyframe></mujoco>", 1)
	}
	s, _ := load(h.Start(), "original", keys(twoSliders("", "x", "z"), `<key name="a"/><key name="b"/>`), nil)
	edited, _ := load(s.Server, "edited", keys(twoSliders(door, "z", "x"), `<key name="b"/><key name="a"/>`), nil)
	for phrase, made := range map[string]object{
		`"actuator0" stands for an object with no name`: call("step", object{"ctrl": object{"actuator0": 1}}),
		`keyframe 0 was "a"`:                            call("reset", object{"keyframe": 0}),
		`the signal "qpos"`:                             call("step", object{"until": []object{{"signal": "qpos", "above": 1}}}),
	} {
		batch := s.do("run_trials", object{"trials": 1, "calls": []object{made}})
		s.Fail("rerun", edited.with(object{"batch": batch.Get("batch")}), "another experiment", phrase)
	}
	fork := s.Call("fork", object{"seq": s.do("step", nil).Seq})
	s.Fail("rerun", edited.with(object{"run": fork.Run}), "starts from a saved state")

	for body, phrase := range map[string]string{
		"sim.step(5, [0.3, 0])": "ctrl by position", "sim.read('qpos')": "qpos, qvel or the like by position", "sim.read('qpos.x')": "",
	} {
		program := "def run(sim, params):\n    " + body + "\n    return True\n"
		batch := s.do("run_trials", object{"trials": 2, "calls": []object{call("run_program", object{"program": program})}})
		again := s.Send("rerun", edited.with(object{"batch": batch.Get("batch")}), nil)
		require.Equal(t, phrase != "", again.IsError, again.Text)
		require.Contains(t, again.Text, phrase)
		require.Zero(t, edited.do("rerun", object{"batch": batch.Get("batch"), "program": program}).Number("changed"), body)
	}
	s.Stop()
	h.Replays()
}

func TestOldRerunsSayThatTheyWereAnotherExperiment(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const fault = "a rerun on an edited model"
	h := openOldStore(t, oldStore)
	intents := map[string][]harness.Event{}
	for _, e := range h.Events() {
		if e.Reply == "" {
			intents[e.Tool] = append(intents[e.Tool], e)
		}
	}
	batches, reruns := intents["mujoco_run_trials"], intents["mujoco_rerun"]
	require.Len(t, batches, 2)
	noise, order := batches[0].Seq, batches[1].Seq
	require.Equal(t, 6, noticeOf(h, fault).RunCount)
	require.Contains(t, h.MustRun("replay", h.Store), "met a fault of an earlier release: "+fault)
	require.Contains(t, h.MustRun("report", h.Store, "--batch", reruns[0].Seq, "-o", "rerun.html"), fault)
	require.Contains(t, h.MustRun("rerun", h.Store, "--batch", reruns[0].Seq), fault)
	require.NotContains(t, h.MustRun("report", h.Store, "--batch", noise, "-o", "first.html"), fault)

	server := h.Start()
	require.Contains(t, server.Call("replay", object{"session_id": fmt.Sprintf("trial-%d.0", reruns[0].Seq)}).Text, fault)
	s, _ := load(server, "noise", examples(t, "rerun_noise.json")[0].Edited, nil)
	s.Fail("rerun", s.with(object{"batch": noise}), `the noise of "j"`, "Run the study again")
	s, _ = load(server, "order", examples(t, "rerun_order.json")[0].Edited, nil)
	table := s.Call("get_history", object{"view": "trials", "batch": order})
	require.Equal(t, trialsOf(s, table, "body:b.pos"), trialsOf(s, s.do("rerun", object{"batch": order}), "body:b.pos"))
	server.Stop()
	require.Equal(t, 6, noticeOf(h, fault).RunCount)
}

func TestAnOldRerunReplaysThoughItsOriginalIsDamaged(t *testing.T) {
	t.Parallel()
	h := openOldStore(t, oldStore)
	firstTrial := func(tool string) string {
		events := h.Events()
		return fmt.Sprintf("trial-%d.0", events[slices.IndexFunc(events, func(e harness.Event) bool { return e.Tool == tool })].Seq)
	}
	original, rerun := firstTrial("mujoco_run_trials"), firstTrial("mujoco_rerun")
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(h.Store)))
	path := filepath.Join(copied, "log.db")
	packed := func(text string) []byte { return append([]byte{0xa0 + byte(len(text))}, text...) } // as msgpack writes it
	damaged := bytes.ReplaceAll(testkit.Must(os.ReadFile(path)), packed(original), packed(strings.ToUpper(original)))
	require.NoError(t, os.WriteFile(path, damaged, 0o600))
	require.Contains(t, fmt.Sprint(h.Run("replay", copied)), "damaged")
	require.Contains(t, h.MustRun("replay", copied, "--session", rerun), "identical")
}
