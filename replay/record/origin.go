package record

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A fork, a restore and a moved session take over a state. Only if the log has the run that
// reached that state can a replay show that it follows from the model and the config.

// MaxFindings bounds the lists in the result of a check. Their counts are whole.
const MaxFindings = 20

// Unproven is what a sound log leaves open. Unchecked lists the first runs whose start state it does not account for.
type Unproven struct {
	Unchecked      []UncheckedStart `json:"unchecked_starts,omitempty"`
	UncheckedCount int              `json:"unchecked_start_count,omitzero"`
	// ReportedPrograms counts the programs whose outcomes and metrics only real Python can check.
	ReportedPrograms int `json:"programs_reported_not_checked,omitzero"`
	// ReportedEpisodes counts a recorded script's. Nothing can check their outcomes and metrics.
	ReportedEpisodes int `json:"episodes_reported_not_checked,omitzero"`
}

// ScriptsWord says so.
const ScriptsWord = "outcomes and metrics are the recorded script's word, and only the physics can be checked"

// UncheckedStart is one of them.
type UncheckedStart struct {
	Run    uint64 `json:"run"`
	Reason string `json:"reason"`
}

// Find adds those among some runs.
func (u *Unproven) Find(r *Reader, runs []*eventlog.Run) error {
	for _, err := range r.UnderRealPython(runs) {
		if err != nil {
			return err
		}
		u.ReportedPrograms++
	}
	for _, run := range runs {
		if run.Tool == Episode.Name {
			u.ReportedEpisodes++
		}
		if !KindNamed(run.Tool).TakesOverState {
			continue
		}
		reason, err := r.UncheckedStart(run.Number)
		if err != nil {
			return err
		}
		if reason == "" {
			continue
		}
		if u.UncheckedCount++; len(u.Unchecked) < MaxFindings {
			u.Unchecked = append(u.Unchecked, UncheckedStart{run.Number, reason})
		}
	}
	return nil
}

// Findings has a line for each.
func (u *Unproven) Findings() (lines []string) {
	for _, start := range u.Unchecked {
		lines = append(lines, fmt.Sprintf("the start state of run %d is unchecked: %s", start.Run, start.Reason))
	}
	if more := u.UncheckedCount - len(u.Unchecked); more > 0 {
		lines = append(lines, fmt.Sprintf("so are those of %d more", more))
	}
	if u.ReportedPrograms > 0 {
		lines = append(lines, ReportedPrograms(u.ReportedPrograms))
	}
	if u.ReportedEpisodes > 0 {
		lines = append(lines, ScriptsWord)
	}
	return lines
}

// UncheckedStart says why the log does not account for a run's start state, or is empty.
func (r *Reader) UncheckedStart(run uint64) (string, error) {
	return r.unchecked.Get(run, func() (string, error) {
		first, err := r.Log.Event(run)
		if err != nil {
			return "", err
		}
		origin, absence, err := r.OriginOf(first)
		if origin == nil {
			return absence, err
		}
		if absence, err = r.UncheckedStart(origin.Run); absence != "" {
			absence = fmt.Sprintf("it goes on from run %d, whose start is unchecked", origin.Run)
		}
		return absence, err
	})
}

// OriginOf returns the event whose state a run took over. If there is one and the log lacks it, absence says so.
func (r *Reader) OriginOf(first *eventlog.Event) (origin *eventlog.Origin, absence string, err error) {
	origin = first.Start.Origin
	switch {
	case KindOf(first) == Restore:
		snapshots, err := r.snapshots.Get(struct{}{}, r.listSnapshots)
		origin = snapshots[snapshotOf(first, first)]
		if origin == nil || origin.Seq > first.Seq {
			return nil, "it came from a snapshot that was not taken in this log", err
		}
		return origin, "", nil
	case origin == nil:
		return nil, "", nil
	case origin.Store != "":
		return nil, "it was moved here from another store", nil
	}
	if parent, err := r.FirstOf(first, origin.Run); parent == nil {
		return nil, fmt.Sprintf("it was forked from run %d, which is not in this log", origin.Run), err
	}
	return origin, "", nil
}

// snapshotKey is what a snapshot and its restore have in common.
type snapshotKey struct{ state, model, config content.Hash }

func snapshotOf(first, e *eventlog.Event) snapshotKey {
	return snapshotKey{e.State, first.Start.Model, first.Start.ConfigHash}
}

// listSnapshots finds the earliest event at which each state was given out.
func (r *Reader) listSnapshots() (map[snapshotKey]*eventlog.Origin, error) {
	snapshots := map[snapshotKey]*eventlog.Origin{}
	for e, err := range r.Log.Events(eventlog.EventQuery{Tool: Snapshot.Name, Range: eventlog.Range{NewestFirst: true}}) {
		if err != nil {
			return nil, err
		}
		if KindOf(e) != Snapshot || e.Run == 0 {
			continue
		}
		first, err := r.FirstOf(e, e.Run)
		if err != nil {
			return nil, err
		}
		if first != nil {
			snapshots[snapshotOf(first, e)] = &eventlog.Origin{Run: e.Run, Seq: e.Seq, Step: e.Step}
		}
	}
	return snapshots, nil
}
