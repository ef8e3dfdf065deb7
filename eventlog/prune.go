package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
)

// PruneRequest chooses what to remove.
type PruneRequest struct {
	// Runs must have ended.
	Runs []uint64
	// Before, if set, also chooses the ended runs last used before then, and the events of no run from before then.
	Before time.Time
	// Reason is recorded with the pruning.
	Reason string
	// DryRun changes nothing, and works beside a writer.
	DryRun bool
}

// Pruned is what Prune removed, or would, and what it kept that a user might expect to be gone.
type Pruned struct {
	Runs        []uint64 `json:"runs"`
	Events      uint64   `json:"events"`
	BytesBefore int64    `json:"bytes_before"`
	// BytesAfter is an estimate in a dry run, which counts the removed events but not their blobs.
	BytesAfter int64 `json:"bytes_after"`
	// BatchCalls lists the batches whose own calls went with their trials.
	BatchCalls []uint64 `json:"batch_calls"`
	// Open lists the runs that were old enough, but are open.
	Open []OpenRun `json:"kept_open"`

	// The rest takes a pass over every kept run, which a dry run does not make.

	// Models counts the models that no kept run needs, and so went too.
	Models int `json:"models"`
	// KeptModels has, for each model of a removed run that stays, the first run that needs it.
	KeptModels []KeptModel `json:"kept_models"`
	// Forks lists the kept runs that start from a removed run's state and config.
	Forks []uint64 `json:"kept_forks"`
	// Reruns lists the kept runs that repeat a removed run, or one of these.
	Reruns []uint64 `json:"kept_reruns"`
}

// OpenRun is a run that a session may still go on with.
type OpenRun struct {
	Run      uint64    `json:"run"`
	Session  string    `json:"session_id"`
	LastUsed time.Time `json:"last_used"`
}

// KeptModel is a model whose files a kept run needs.
type KeptModel struct {
	Source   string `json:"source"`
	NeededBy uint64 `json:"needed_by"`
}

// Prune removes runs from a store that has no writer, and frees their space. It verifies the store, copies
// what stays into a new file, verifies the copy and renames it. So a failure leaves the store as it was,
// and nothing that was removed lingers in the index or in a free page.
func Prune(ctx context.Context, dir string, request PruneRequest) (*Pruned, error) {
	if !IsStore(dir) {
		return nil, fmt.Errorf("%s is not a store; only a store can be pruned", dir)
	}
	if request.DryRun {
		return previewPruning(dir, request)
	}
	lock, db, err := takeStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	defer db.Close()
	l := &Log{db: db, path: dir}
	verified, err := l.Verify(ctx, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("nothing was pruned, since that would hide this: %w", err)
	}
	chosen, err := chooseRemoval(l, request)
	if err != nil {
		return nil, err
	}
	result := chosen.result()
	if result.Events == 0 {
		return result, nil
	}
	draft, err := database.CreateDraft(dir)
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	if err := chosen.copyKept(ctx, draft.DB, result); err != nil {
		return nil, err
	}
	if err := draft.CommitEvent(&Event{Tool: PruneTool, Pruning: chosen.record(request.Reason)}); err != nil {
		return nil, errors.Join(err, errors.New("prune fewer runs at a time"))
	}
	if _, err := verifyDraft(ctx, draft, verified.Head); err != nil {
		return nil, err
	}
	result.BytesAfter = disk.FileSize(draft.Path)
	return result, draft.Install(dir)
}

func previewPruning(dir string, request PruneRequest) (*Pruned, error) {
	l, err := OpenLog(dir)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	chosen, err := chooseRemoval(l, request)
	if err != nil {
		return nil, err
	}
	return chosen.result(), nil
}

func (p *removal) result() *Pruned {
	size := disk.FileSize(filepath.Join(p.log.path, database.FileName))
	return &Pruned{
		Runs: slices.Sorted(maps.Keys(p.runs)), Events: uint64(len(p.events)),
		BytesBefore: size, BytesAfter: max(size-p.eventBytes, 0), BatchCalls: p.batchCalls, Open: p.open,
	}
}

// copyKept copies the events that stay, and notes what they share with those that go.
func (p *removal) copyKept(ctx context.Context, to *database.DB, result *Pruned) error {
	removedModels, keptModels := map[content.Hash]bool{}, map[content.Hash]KeptModel{}
	err := p.log.copyInto(ctx, to, func(e *Event) bool {
		removed := p.events[e.Seq]
		switch start := e.Start; {
		case start == nil:
		case removed:
			removedModels[start.Model] = true
		default:
			keptModels[start.Model] = cmp.Or(keptModels[start.Model], KeptModel{start.Source, e.Run})
			if start.Origin != nil && start.Origin.Store == "" && p.runs[start.Origin.Run] != nil {
				result.Forks = append(result.Forks, e.Run)
			}
			if e.Trial != nil && p.isRemovedOrAmong(e.Trial.Reruns, result.Reruns) {
				result.Reruns = append(result.Reruns, e.Run)
			}
		}
		return removed
	})
	for model := range removedModels {
		if kept, isKept := keptModels[model]; isKept {
			result.KeptModels = append(result.KeptModels, kept)
		} else {
			result.Models++
		}
	}
	slices.SortFunc(result.KeptModels, func(a, b KeptModel) int { return cmp.Compare(a.NeededBy, b.NeededBy) })
	return err
}

func (p *removal) isRemovedOrAmong(run uint64, ascending []uint64) bool {
	_, isAmong := slices.BinarySearch(ascending, run)
	return isAmong || p.runs[run] != nil
}
