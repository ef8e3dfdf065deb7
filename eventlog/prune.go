package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// PruneTool is the name under which a pruning is recorded.
const PruneTool = "prune"

// Pruning lists what a prune removed. The events' leaf hashes stay, so earlier seals still verify.
type Pruning struct {
	Runs   []uint64 `msgpack:"runs" json:"runs"`
	Events []Span   `msgpack:"events" json:"events"`
	// Ended lists kept runs whose ending was recorded by a removed event.
	Ended []uint64 `msgpack:"ended,omitempty" json:"-"`
}

// Span is the event numbers from its first to its second, both included.
type Span [2]uint64

type spans []Span

// add appends a span that lies after all the others, joining it to the last if they touch.
func (s *spans) add(next Span) {
	if last := len(*s) - 1; last >= 0 && (*s)[last][1]+1 == next[0] {
		(*s)[last][1] = next[1]
		return
	}
	*s = append(*s, next)
}

// firstUncovered returns the lowest number in wanted that no span of cover holds, or 0.
func firstUncovered(wanted spans, cover []Span) uint64 {
	slices.SortFunc(cover, func(a, b Span) int { return cmp.Compare(a[0], b[0]) })
	var reached uint64
	for _, span := range wanted {
		reached = max(reached, span[0]-1)
		for ; len(cover) > 0 && cover[0][0] <= reached+1; cover = cover[1:] {
			reached = max(reached, cover[0][1])
		}
		if reached < span[1] {
			return reached + 1
		}
	}
	return 0
}

// PruneRequest chooses what to remove.
type PruneRequest struct {
	// Runs must have ended.
	Runs []uint64
	// Before, if set, also chooses the ended runs last used before then, and the events of no run from before then.
	Before time.Time
	// DryRun changes nothing.
	DryRun bool
}

// Pruned is what Prune removed, or would.
type Pruned struct {
	Runs        []uint64 `json:"runs"`
	Events      uint64   `json:"events"`
	BytesBefore int64    `json:"bytes_before"`
	BytesAfter  int64    `json:"bytes_after"`
}

// Prune removes runs from a store that nobody else is using, and frees their space. It verifies the
// store, copies what stays, verifies the copy and renames it, so a failure leaves the store as it was.
func Prune(ctx context.Context, dir string, request PruneRequest) (*Pruned, error) {
	if !IsStore(dir) {
		return nil, fmt.Errorf("%s is not a store; only a store can be pruned", dir)
	}
	holder, db, err := takeStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer holder.close()
	defer db.bolt.Close()
	p := &pruner{log: &Log{db: db, path: dir}, request: request, doomed: map[uint64]bool{}}
	path, draft := filepath.Join(dir, databaseName), filepath.Join(dir, draftName)
	result := &Pruned{BytesBefore: fileSize(path), BytesAfter: fileSize(path)}
	if _, err := p.log.Verify(ctx, nil, nil); err != nil {
		return nil, fmt.Errorf("nothing was pruned, since that would hide this: %w", err)
	}
	if err := p.chooseRuns(); err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	if p.copy, err = createDatabase(draft, draftOptions); err != nil {
		return nil, err
	}
	defer p.copy.bolt.Close()
	p.copy.bolt.AllocSize = 4096 // the file is no larger than it must be
	if err := p.log.copyInto(ctx, p.copy, p.removes); err != nil {
		return nil, err
	}
	if result.Runs, result.Events = p.pruning.Runs, p.removed; p.removed == 0 {
		return result, nil
	}
	if err := p.finish(ctx); err != nil {
		return nil, err
	}
	if result.BytesAfter = fileSize(draft); request.DryRun {
		return result, nil
	}
	return result, p.copy.install(dir)
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

type pruner struct {
	log     *Log
	copy    *database
	request PruneRequest
	doomed  map[uint64]bool
	pruning Pruning
	removed uint64
}

func (p *pruner) chooseRuns() error {
	for _, number := range p.request.Runs {
		run, err := p.log.Run(number)
		if err != nil {
			return err
		}
		if p.doomed[number] = true; !run.Ended {
			return fmt.Errorf("run %d is still open in session %q; close that session first", number, run.Session)
		}
	}
	for run, err := range p.log.Runs(RunQuery{}) {
		if err != nil {
			return err
		}
		if p.doomed[run.Number] || run.Ended && run.Updated().Before(p.request.Before) {
			p.doomed[run.Number], p.pruning.Runs = true, append(p.pruning.Runs, run.Number)
		}
	}
	return nil
}

// removes reports whether an event goes, and if so notes it.
func (p *pruner) removes(e *Event) bool {
	if !p.doomed[e.Run] && (e.Run != 0 || e.Pruning != nil || !e.Time().Before(p.request.Before)) {
		return false
	}
	p.removed++
	(*spans)(&p.pruning.Events).add(Span{e.Seq, e.Seq})
	if e.Ends != 0 && !p.doomed[e.Ends] {
		p.pruning.Ended = append(p.pruning.Ended, e.Ends)
	}
	return true
}

// finish records the pruning in the copy and verifies it.
func (p *pruner) finish(ctx context.Context) error {
	head, err := p.log.Head()
	if err != nil {
		return err
	}
	r := &record{entries: make([]entry, 1)}
	if err := r.number([]*Event{{Tool: PruneTool, Pruning: &p.pruning}}, head.Size); err != nil {
		return errors.Join(err, errors.New("prune fewer runs at a time"))
	}
	if err := p.copy.commit(r.entries, nil); err != nil {
		return err
	}
	_, err = (&Log{db: p.copy}).Verify(ctx, &Seal{Head: head}, nil)
	return err
}
