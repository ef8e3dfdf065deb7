package replay

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/audit"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// The verdicts of a replay.
const (
	Identical       = "identical"
	Consistent      = "consistent"
	Diverged        = "diverged"
	DifferentEngine = "different_engine"
)

// Result is the outcome of a replay. Events and Steps count what was reproduced.
type Result struct {
	Verdict string `json:"verdict"`
	Runs    int    `json:"runs"`
	Events  int64  `json:"events"`
	Steps   int64  `json:"steps"`
	// External counts the events of work done outside the engine, which are neither repeated nor verified.
	External int `json:"external,omitzero"`
	// CheckedPrograms counts those that gave their tapes again under real Python.
	CheckedPrograms int `json:"programs_checked_under_python,omitzero"`
	// FirstDivergence is the first that no engine explains, or if there is none, the first.
	FirstDivergence *Divergence `json:"first_divergence"`
	// Deviation is nil unless another engine made the record, and this one gives other bits.
	Deviation *Deviation `json:"deviation,omitzero"`
	// Compared is like Deviation, but is also there if the bits are the same, so that several results can be added up.
	Compared *Deviation `json:"-"`
	record.Unproven
}

// Replay re-executes runs and compares their states and replies with the record. The intervals between
// checkpoints run on all cores, and each must end in exactly the state from which the next begins. An
// altered event or blob is a divergence too. progress, if not nil, is told how many steps are done.
func (r *Replayer) Replay(ctx context.Context, scope record.Scope, progress func(done, total int64)) (*Result, error) {
	return (&job{Replayer: r, progress: progress}).check(ctx, scope)
}

// ReplayOn is Replay for a cursor's run, on that cursor alone and in order, so that its probe sees each step.
// The cursor is then only an ordinary reader again.
func (r *Replayer) ReplayOn(ctx context.Context, c *Cursor) (*Result, error) {
	defer func() { c.replies, c.deviations = nil, &r.deviations }()
	return (&job{Replayer: r, lent: c}).check(ctx, record.Scope{Run: c.Run.Number})
}

func (j *job) check(ctx context.Context, scope record.Scope) (*Result, error) {
	r := j.Replayer
	j.result.Verdict, j.checkedSources, j.found.byRun = Identical, map[content.Hash]bool{}, map[uint64]float64{}
	runs, err := r.RunsIn(scope)
	if err == nil && scope.IsWhole() {
		err = j.checkOutsideRuns(runs)
	}
	if err = errors.Join(j.note(err), j.note(record.CheckRulesAdvance(runs))); err != nil {
		return nil, err
	}
	j.result.Runs = len(runs)
	for _, run := range runs {
		j.totalSteps += run.Steps
	}
	own, err := j.handOverEpisodes(ctx, runs)
	if err == nil {
		err = j.replay(ctx, own)
	}
	if err == nil {
		err = j.note(j.concludeDeviation(own))
	}
	if err == nil {
		err = j.note(j.result.Find(&r.Reader, runs))
	}
	needsAudit := j.result.Verdict == DifferentEngine || j.found.total() != nil || j.result.ReportedPrograms > 0 || len(own) < len(runs)
	if err == nil && j.result.Verdict != Diverged && needsAudit {
		// No tolerance holds between the parts of another engine's record, which must agree with each other exactly.
		// So must the marks and the replies of programs that were not run.
		_, err = audit.Check(ctx, &r.Reader, scope)
		err = j.note(err)
	}
	return &j.result, err
}

func (j *job) replay(ctx context.Context, runs []*eventlog.Run) error {
	group, ctx := errgroup.WithContext(ctx)
	stretches := make(chan stretch, 16)
	group.Go(func() error {
		defer close(stretches)
		for _, run := range runs {
			if err := j.note(j.divide(ctx, run, stretches)); err != nil {
				return err
			}
		}
		return nil
	})
	workers := j.Workers(runs...)
	if j.lent != nil {
		workers = 1
	}
	if workers == cores.Count() && isMostlyPhysics(runs) {
		defer cores.BorrowSpare()()
	}
	for range workers {
		group.Go(func() error { return j.work(ctx, stretches) })
	}
	return group.Wait()
}

// isMostlyPhysics reports whether replay will spend more time on the runs' steps than on reading their events.
func isMostlyPhysics(runs []*eventlog.Run) bool {
	const stepsAsSlowAsAnEvent = 4 // of a small model
	var surplus int64
	for _, run := range runs {
		surplus += run.Steps - stepsAsSlowAsAnEvent*int64(run.Events)
	}
	return surplus > 0
}

func (j *job) checkOutsideRuns(runs []*eventlog.Run) error {
	for e, err := range j.OutsideRuns(runs) {
		if err == nil && e.Run == 0 {
			err = record.CheckOutside(j.Log, e)
		}
		if err != nil {
			return err
		}
		if record.KindOf(e) == record.External {
			j.result.External++
		}
	}
	return nil
}

type job struct {
	*Replayer
	progress       func(done, total int64)
	totalSteps     int64
	checkedSources map[content.Hash]bool
	found          deviations
	// lent, if not nil, is the one cursor that does all the work.
	lent *Cursor

	mu     sync.Mutex
	result Result
}

func (j *job) note(err error) error {
	if err == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.result.Note(err)
}

// Note takes in a divergence or damage, and returns any other error.
func (r *Result) Note(err error) error {
	if near, isNear := errors.AsType[*NearReply](err); isNear {
		r.noteDeviation(&Deviation{EngineChange: near.EngineChange, differs: true})
		return nil
	}
	d, diverged := errors.AsType[*Divergence](err)
	if damage, damaged := errors.AsType[*eventlog.Damage](err); damaged {
		d, diverged = DivergenceOfDamage(damage), true
	}
	if !diverged {
		return err
	}
	if r.FirstDivergence == nil || d.outranks(r.FirstDivergence) {
		r.FirstDivergence, r.Verdict = d, Diverged
		if d.EngineChange != "" {
			r.Verdict = DifferentEngine
		}
	}
	return nil
}

func (d *Divergence) outranks(other *Divergence) bool {
	if isAlteration := d.EngineChange == ""; isAlteration != (other.EngineChange == "") {
		return isAlteration
	}
	return d.precedes(other)
}

func (d *Divergence) precedes(other *Divergence) bool {
	return d.Seq < other.Seq || d.Seq == other.Seq && d.step < other.step
}

// settled reports whether an alteration is known that nothing from seq on can precede.
func (j *job) settled(seq uint64) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.result.Verdict == Diverged && j.result.FirstDivergence.Seq <= seq
}
