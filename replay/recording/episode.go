package recording

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

const (
	// unstable is the outcome of an episode that MuJoCo ended by resetting it.
	unstable = "unstable"
	// lengthMetric counts the environment's steps, each of which may be several of the physics.
	lengthMetric = "length"
	rewardRecord = "reward"
	// maxTextBytes bounds a label, a metric's name and an outcome.
	maxTextBytes = 200
	// An episode keeps this much of its tape for its events' sync. More is stored ahead of them.
	maxWaitingBytes = 32 << 10
)

// episode is the steps of one simulation from one reset to the next.
type episode struct {
	beginning
	process    *process
	simulation uint32

	start eventlog.RunStart
	nq    int
	// taper and writer are nil once it is closed, and first, index, last and result are whole then.
	taper   *engine.RawTaper
	writer  *tape.Writer
	first   *engine.Checkpoint
	index   content.Tape
	last    content.Hash
	result  engine.Result
	waiting []eventlog.Blob

	caveats []string
	metrics []content.Metric
	// The script's own outcome and metrics come before those of its Gymnasium environment.
	outcome, envOutcome             string
	isTruncated                     bool
	envReturn, envSteps, terminated float64
	// rollouts counts those that a planner tried from its states.
	rollouts int
	// wasLeft says that it could have gone on when its simulation ended.
	wasLeft bool
	// wasReset says that another episode followed it in its simulation.
	wasReset bool
	// precedesCopy says that its simulation went on as a copy of another.
	precedesCopy bool
}

func (e *episode) open(model record.Model) (err error) {
	var config configs.Config
	e.start = eventlog.RunStart{
		Source: model.Source, Sources: model.Sources, Model: model.Hash,
		Config: string(config.JSON()), ConfigHash: config.Hash(), Rules: engine.CurrentRules.Version,
	}
	e.nq, e.writer = model.NQ, &tape.Writer{Store: e.storePiece}
	if model.Sleeps {
		e.caveat("its model lets bodies sleep, and which of them do is not recorded")
	}
	e.taper, err = engine.NewRawTaper(model.Model, e.process.MuJoCo, e.Components, e.writer, e.Every)
	return err
}

func (e *episode) storePiece(data []byte) (content.Hash, error) {
	piece := eventlog.Blob{Hash: content.Sum(data), Data: data}
	if len(data) > maxWaitingBytes || len(e.waiting) > 0 {
		return piece.Hash, e.process.store.PutBlobs([]eventlog.Blob{piece})
	}
	e.waiting = append(e.waiting, piece)
	return piece.Hash, nil
}

func (e *episode) caveat(text string) { e.caveats = listOnce(e.caveats, text) }

func cleanText(text string) string {
	return args.ClipTo(strings.ToValidUTF8(text, "\uFFFD"), maxTextBytes)
}

// note takes a frame that has no step.
func (e *episode) note(f *frame) error {
	switch f.kind {
	case editFrame:
		field, edit := f.named()
		if err := e.taper.Edit(field, edit, f.count == 1); err != nil {
			e.caveat(fmt.Sprintf("an edit of model.%s at step %d is not recorded, since %v", cleanText(field), e.taper.Steps(), err))
		}
	case markFrame:
		if len(e.taper.Result.Marks) < program.MaxMarks {
			return e.taper.Mark(cleanText(string(f.payload)))
		}
		e.process.fail(fmt.Errorf("an episode keeps only its first %d marks", program.MaxMarks))
	case metricFrame:
		if name, values := f.named(); len(values) == 1 {
			e.setMetric(cleanText(name), values[0])
		}
	case outcomeFrame:
		e.outcome = cleanText(string(f.payload))
	case rewardFrame:
		if reward := appendDoubles(nil, f.payload); len(reward) == 1 {
			e.envSteps, e.envReturn, e.terminated = e.envSteps+1, e.envReturn+reward[0], float64(f.count/terminatedBit)
			e.envOutcome = []string{"", "failure", study.Success}[min(f.count&^terminatedBit, 2)]
			return e.taper.Record(rewardRecord, reward)
		}
	case truncatedFrame:
		e.isTruncated = true
	case returnFrame: // it ended no rollout
	case caveatFrame:
		e.caveat(cleanText(string(f.payload)))
	default:
		return fmt.Errorf("the script sent a frame of the unknown kind %d", f.kind)
	}
	return nil
}

func (e *episode) metricIndex(name string) int {
	return slices.IndexFunc(e.metrics, func(m content.Metric) bool { return m.Name == name })
}

func (e *episode) setMetric(name string, value float64) {
	switch i := e.metricIndex(name); {
	case i >= 0:
		e.metrics[i].Value = value
	case len(e.metrics) < program.MaxMetrics:
		e.metrics = append(e.metrics, content.Metric{Name: name, Value: value})
	default:
		e.process.fail(fmt.Errorf("an episode keeps only its first %d metrics", program.MaxMetrics))
	}
}

func (e *episode) setMetricUnlessSet(name string, value float64) {
	if e.metricIndex(name) < 0 {
		e.setMetric(name, value)
	}
}

func (e *episode) wasEndedByEnv() bool { return e.terminated > 0 || e.isTruncated }

// mayGoOn reports whether it is a Gymnasium episode of which neither the environment nor the script has given a result.
func (e *episode) mayGoOn() bool {
	return e.envSteps > 0 && !e.wasEndedByEnv() && e.envOutcome != study.Success && e.outcome == "" && e.metricIndex(record.ReturnMetric) < 0
}

func (e *episode) steps() int64 {
	if e.taper != nil {
		return e.taper.Steps()
	}
	return e.index.Steps
}

// firstPose is qpos at the start, or nil before the first step.
func (e *episode) firstPose() []float64 {
	first := e.first
	if e.taper != nil {
		first = e.taper.Start
	}
	if first == nil {
		return nil
	}
	return first.Physics.Integration[1 : 1+e.nq]
}

// close ends the tape, after which the episode needs no model.
func (e *episode) close() error {
	err := e.taper.End()
	e.first, e.index, e.last, e.result = e.taper.Start, e.writer.Index, e.taper.State().Hash(), e.taper.Result
	e.taper, e.writer = nil, nil
	return err
}

// conclude gives a closed episode its outcome and metrics. One that was cut off has no return.
func (e *episode) conclude(wasCutOff bool) {
	if wasCutOff {
		e.outcome = record.Unfinished
	} else if e.envSteps > 0 {
		e.setMetricUnlessSet(record.ReturnMetric, e.envReturn)
		e.setMetricUnlessSet(record.TerminatedMetric, e.terminated)
		e.setMetricUnlessSet(lengthMetric, e.envSteps)
	}
	e.result.Outcome, e.result.Metrics = cmp.Or(e.outcome, e.envOutcome), e.metrics
}

// events describes a concluded episode as a trial. The store links the two.
func (e *episode) events(batch uint64, of eventlog.Study, index int) (first, last *eventlog.Event, err error) {
	session := eventlog.TrialSession(batch, index)
	arguments, err := json.Marshal(calls.ScriptArguments{InSession: calls.InSession{SessionID: session}, Caveats: e.caveats, Rollouts: e.rollouts})
	if err != nil {
		return nil, nil, err
	}
	build, err := record.CurrentBuild()
	if err != nil {
		return nil, nil, err
	}
	scripts := *build
	scripts.Engine = engine.Fingerprint{MuJoCoVersion: e.process.MuJoCo, Platform: runtime.GOOS + "/" + runtime.GOARCH}

	first = record.Episode.New()
	first.Arguments = fmt.Sprintf(`{"process":%d,"simulation":%d}`, e.process.number, e.simulation)
	first.Client, first.Session, first.State, first.Build = record.CommandLine, session, e.first.Hash(), first.Attach(content.Pack(&scripts))
	first.Start, first.Trial = new(e.start), &eventlog.TrialStart{Study: of, Index: index}
	first.Start.Batch = batch
	first.Checkpoints = []eventlog.Checkpoint{{Blob: first.Attach(e.first.Pack())}}

	last = record.Script.New()
	last.Session, last.Arguments, last.State, last.Step, last.Final = session, string(arguments), e.last, e.index.Steps, true
	last.Tape, last.Program = new(e.index), record.ProgramOf(engine.Outcome{Taken: int(e.index.Steps), Result: &e.result}, e.index.Steps)
	last.AttachHashed(e.waiting)
	return first, last, nil
}
