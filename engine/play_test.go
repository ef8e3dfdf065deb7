package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// anyModelProgram ends its commands in every way, before, at and between checkpoints.
const anyModelProgram = `
def run(sim, params):
    ctrl = lambda x: [x] * len(sim.read("ctrl")) or None
    sim.mark("start")
    sim.step(50, ctrl(0.1), ramp=True)
    sim.step(0, ctrl(0.2))
    sim.step(400, ctrl(-0.2), ramp=True, until=[{"signal": "time", "above": sim.time + 62.5 * sim.dt}])
    for tick in range(20):
        sim.step(1 + tick % 2, ctrl(0.01 * tick))
    sim.step_guarded("subject", 1e9, 107)
    if sim.step_guarded("subject", 0, 100, ctrl(0.3), ramp=True).tripped:
        try:
            sim.step()
        except RuntimeError:
            sim.acknowledge_stop("go on")
    sim.set_state(qvel=0.5 * sim.read("qvel"), time=3, ctrl=ctrl(0) or {})
    sim.step(71)
`

const rigXML = `<mujoco><worldbody><geom type="plane" size="1 1 .1"/>
<body name="target" mocap="true" pos=".3 0 .3"><geom size=".05"/></body>
<body name="hand" pos="0 0 .3"><joint name="lift" type="slide"/><geom size=".05"/><body name="tip" pos=".1 0 0"/></body>
<body name="subject" pos=".2 0 .05"><freejoint/><geom size=".05"/></body></worldbody>
<equality><weld name="grip" body1="hand" body2="subject" active="false"/></equality>
<actuator><position name="lift" joint="lift" kp="500"/></actuator></mujoco>`

const rigProgram = `
def run(sim, params):
    sim.step(70, {"lift": 0.01}, ramp=True, mocap={"target": {"pos": [0.3, 0.1, 0.3], "quat": [1, 1, 0, 0]}})
    sim.step(45, mocap={"target": {"pos": [0.2, 0, 0.16]}}, forces={"subject": [1, 0, 0], "tip": [0, 0, 2, 0, 0.1, 0]})
    assert sim.step_guarded("subject", 30, 200, ramp=True, mocap={"target": {"pos": [0.2, 0, 0.1]}}).tripped
    sim.acknowledge_stop("pressed")
    sim.set_state(joints={"lift": 0.02}, mocap={"target": {"pos": [1, 1, 1], "quat": [0, 2, 0, 0]}}, equalities={"grip": True})
    sim.step_guarded("hand", 1e9, 60)
    sim.set_state(equalities={"grip": False}, qpos=sim.read("qpos"))
`

func script(source string) *engine.Script {
	return &engine.Script{Runner: &program.Program{Source: source}}
}

// memoryTape is a tape with its pieces.
type memoryTape struct {
	tape.Writer
	pieces map[content.Hash][]byte
}

func newMemoryTape() *memoryTape {
	m := &memoryTape{pieces: map[content.Hash][]byte{}}
	m.Store = func(data []byte) (content.Hash, error) {
		m.pieces[content.Sum(data)] = data
		return content.Sum(data), nil
	}
	return m
}

func (m *memoryTape) blob(name content.Hash) ([]byte, error) { return m.pieces[name], nil }

func (m *memoryTape) play() *engine.Play { return engine.NewPlay(&m.Index, m.blob) }

// listening gathers a simulation's measurements as text.
func listening(sim *engine.Sim, rows *[]string) *engine.Probe {
	probe := testkit.Must(sim.NewProbe([]string{"time", "qpos", "qacc", "load:subject"}))
	probe.Visit = func(m *engine.Measurement) { *rows = append(*rows, fmt.Sprint(*m)) }
	return probe
}

func TestATapeIsMeasuredAsItsProgramWasHoweverItIsWalked(t *testing.T) {
	t.Parallel()
	for _, name := range append(slices.Clone(fixtures), "rig") {
		t.Run(name, func(t *testing.T) {
			xml, source := rigXML, rigProgram
			if name != "rig" {
				xml, source = fixtureXML(t, name), anyModelProgram
			}
			model := compile(t, xml)
			var expected, measured []string
			ran, untaped, taped := start(t, model), start(t, model), newMemoryTape()
			outcome := testkit.Must(ran.Apply(script(source), &engine.Watch{Tape: taped}))
			testkit.Must(untaped.Apply(script(source), &engine.Watch{Probe: listening(untaped, &expected)}))
			requireSame(t, model, untaped.State(), ran.State())
			summary := testkit.Must(engine.SummarizeTape(&taped.Index, taped.blob, 0, program.MaxMarks))
			require.Equal(t, outcome.Result.Marks, summary.Result.Marks)
			outcome.Result = nil

			for _, stride := range []int{1, 7, 50, 1e6} {
				sim, play := start(t, model), taped.play()
				measured = nil
				watch := &engine.Watch{Probe: listening(sim, &measured), StopAfter: stride}
				played := testkit.Must(sim.Apply(play, watch))
				for played.Midway != nil {
					require.EqualValues(t, watch.StopAfter, sim.State().Steps)
					watch.Resume, watch.StopAfter = played.Midway, watch.StopAfter+stride
					played = testkit.Must(sim.Apply(play, watch))
				}
				require.Equal(t, expected, measured, stride)
				require.Equal(t, outcome, played, stride)
				requireSame(t, model, ran.State(), sim.State(), stride)
			}
			for step := taped.Index.Every; step <= taped.Index.Steps; step += taped.Index.Every {
				sim, play := start(t, model), taped.play()
				midway := testkit.Must(play.Jump(sim, step, nil))
				require.Equal(t, outcome, testkit.Must(sim.Apply(play, &engine.Watch{Resume: midway})), step)
				requireSame(t, model, ran.State(), sim.State(), step)
			}
		})
	}
}

func TestTheTapeOfAFailureEndsInThatFailure(t *testing.T) {
	t.Parallel()
	model := compile(t, rigXML)
	for failing, inPhysics := range map[string]bool{
		"1 / 0": false,
		"sim.step(10, forces={'subject': [1e10, 0, 1e10]})":    true,
		"sim.set_state(qvel=[1e11] * 7)":                       true,
		"sim.step(0, [1e10]); sim.read('qacc')":                true,
		"sim.step_guarded('subject', 1e9, 60, [1e10], ramp=1)": true,
	} {
		sim, taped := start(t, model), newMemoryTape()
		source := "def run(sim, params):\n    sim.step(50)\n    " + failing
		outcome, err := sim.Apply(script(source), &engine.Watch{Tape: taped})
		_, isPhysical := errors.AsType[*engine.Failure](err)
		require.Equal(t, inPhysics, isPhysical, err)
		require.EqualValues(t, outcome.Taken, taped.Index.Steps)
		_, err = sim.Apply(taped.play(), nil)
		require.ErrorContains(t, err, "its tape ends in a failure", failing)
		require.Zero(t, sim.State().Steps)
	}
}

func TestALargeStateHasFewerCheckpoints(t *testing.T) {
	t.Parallel()
	model := compile(t, `<mujoco><size nuserdata="20000"/></mujoco>`)
	taped := newMemoryTape()
	testkit.Must(start(t, model).Apply(script("def run(sim, params): sim.step(400)"), &engine.Watch{Tape: taped}))
	require.EqualValues(t, 150, taped.Index.Every)
	sim, play := start(t, model), taped.play()
	testkit.Must(sim.Apply(play, &engine.Watch{Resume: testkit.Must(play.Jump(sim, 300, nil))}))
	require.EqualValues(t, 400, sim.State().Steps)
}

func TestALongTapeNeedsCheckpoints(t *testing.T) {
	t.Parallel()
	const steps = 2_000_000_000
	taped := newMemoryTape()
	taped.Begin(tape.Names{}, steps+1)
	require.NoError(t, errors.Join(taped.Add(&tape.Op{Kind: tape.Steps, Steps: steps}), taped.Add(&tape.Op{Kind: tape.End})))
	_, err := start(t, compile(t, `<mujoco/>`)).Apply(taped.play(), nil)
	require.ErrorContains(t, err, "it claims 2000000000 steps")
}

// forger changes each operation on its way to a tape.
type forger struct {
	*memoryTape
	edit func(*tape.Op)
}

func (f forger) Add(op *tape.Op) error {
	forged := tape.Op{Kind: op.Kind, Steps: op.Steps}
	for _, part := range op.Parts {
		forged.Parts = append(forged.Parts, tape.Part{Name: part.Name, Of: part.Of, Values: slices.Clone(part.Values)})
	}
	f.edit(&forged)
	return f.memoryTape.Add(&forged)
}

func TestNoBadInputOnATapeReachesMuJoCo(t *testing.T) {
	t.Parallel()
	model := compile(t, rigXML)
	type forgery struct {
		kind tape.Kind
		part string
		edit func(*tape.Op, *tape.Part)
	}
	value := func(i int, value float64) func(*tape.Op, *tape.Part) {
		return func(_ *tape.Op, p *tape.Part) { p.Values[i] = value }
	}
	of := func(name string) func(*tape.Op, *tape.Part) { return func(_ *tape.Op, p *tape.Part) { p.Of = name } }
	name := func(name string) func(*tape.Op, *tape.Part) { return func(_ *tape.Op, p *tape.Part) { p.Name = name } }
	longer := func(_ *tape.Op, p *tape.Part) { p.Values = append(p.Values, 0) }
	twice := func(op *tape.Op, p *tape.Part) { op.Parts = append(op.Parts, *p) }
	without := func(op *tape.Op, p *tape.Part) {
		gone := p.Name
		op.Parts = slices.DeleteFunc(op.Parts, func(other tape.Part) bool { return other.Name == gone })
	}
	for says, f := range map[string]forgery{
		"ctrl has 2 numbers":         {tape.Steps, "ctrl", longer},
		"mocap is out of place":      {tape.Steps, "ctrl", without},
		"has the number NaN":         {tape.Steps, "mocap", value(3, math.NaN())},
		"do not fit the model":       {tape.Steps, "ramp_mocap", without},
		"a ramp cannot":              {tape.Steps, "ramp", value(1, 1e18)},
		"past the end of their ramp": {tape.Steps, "ramp", value(1, 51)},
		`unknown body "none"`:        {tape.Steps, "force", of("none")},
		"cannot move":                {tape.Steps, "force", of("world")},
		"given twice":                {tape.Steps, "force", twice},
		"holds every body":           {tape.Steps, "limit", of("world")},
		"the limit of one guard":     {tape.Steps, "limit", value(0, -1)},
		"upgrade mujoco-mcp":         {tape.Steps, "force", name("torque")},
		"on its tape it does not":    {tape.Steps, "trip", without},
		"trips on its tape":          {tape.Steps, "limit", value(0, 1e9)},
		"trip is":                    {tape.Steps, "trip", value(0, 31)},
		"is latched":                 {tape.Acknowledge, "text", func(op *tape.Op, _ *tape.Part) { op.Kind = tape.Mark }},
		"needs nq":                   {tape.Edit, "qpos", longer},
		`unknown joint "none"`:       {tape.Edit, "joint", of("none")},
		"not a mocap body":           {tape.Edit, "mocap_pos", of("hand")},
		"needs 4":                    {tape.Edit, "mocap_quat", longer},
		`"none"`:                     {tape.Edit, "equality", of("none")},
		"qvel[0] is":                 {tape.Checkpoint, "qvel", value(0, 1)},
		"peak is":                    {tape.End, "peak", value(0, 1)},
	} {
		taped := newMemoryTape()
		testkit.Must(start(t, model).Apply(script(rigProgram), &engine.Watch{Tape: forger{taped, func(op *tape.Op) {
			if part := op.Find(f.part); op.Kind == f.kind && part != nil {
				f.edit(op, part)
			}
		}}}))
		_ = refuse(t, start(t, model), taped.play(), says)
	}
	for says, f := range map[string]forgery{
		"cannot be loaded": {part: "qpos", edit: longer},
		"do not fit":       {part: "watched bodies", edit: value(0, 1e6)},
		"twice":            {part: "qvel", edit: twice},
		"its tape has act": {part: "qvel", edit: name("act")},
	} {
		taped := newMemoryTape()
		testkit.Must(start(t, model).Apply(script(rigProgram), &engine.Watch{Tape: forger{taped, func(op *tape.Op) {
			if part := op.Find(f.part); op.Kind == tape.Checkpoint && part != nil {
				f.edit(op, part)
			}
		}}}))
		_, err := taped.play().Jump(start(t, model), 150, nil)
		require.ErrorContains(t, err, says)
	}
}

// FuzzPlay gives MuJoCo whatever the player lets through of a changed piece.
func FuzzPlay(f *testing.F) {
	model, taped := compile(f, strings.Replace(rigXML, "</mujoco>", `<option><flag sleep="enable"/></option></mujoco>`, 1)), newMemoryTape()
	sim := start(f, model)
	begin := sim.Savepoint()
	testkit.Must(sim.Apply(script(rigProgram), &engine.Watch{Tape: taped}))
	f.Add(taped.pieces[taped.Index.Pieces[0].Blob])
	f.Fuzz(func(t *testing.T, piece []byte) {
		blob := func(content.Hash) ([]byte, error) { return piece, nil }
		sim.RollBack(begin)
		play := engine.NewPlay(&taped.Index, blob)
		if outcome, err := sim.Apply(play, nil); err == nil {
			require.EqualValues(t, taped.Index.Steps, outcome.Taken)
		} else {
			require.Zero(t, sim.State().Steps)
		}
		if midway, err := play.Jump(sim, 150, nil); err == nil {
			_, _ = sim.Apply(play, &engine.Watch{Resume: midway})
		}
		_, _ = engine.SummarizeTape(&taped.Index, blob, 0, program.MaxMarks)
	})
}
