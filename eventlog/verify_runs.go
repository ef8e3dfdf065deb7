package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
)

// VerifyRuns is Verify for some runs alone, at a cost that does not depend on the rest of the log. It checks
// their events, links, summaries and blobs, and proves that the events, and the log's last one, are under its root.
// With a seal, it proves that the root continues the seal's. It finds no damage to other runs or to the index.
func (l *Log) VerifyRuns(ctx context.Context, numbers []uint64, seal *Seal) (*Verification, error) {
	if l.bundle != nil {
		return l.Verify(ctx, seal, nil)
	}
	head, err := l.Head()
	if err = cmp.Or(l.damage, l.JournalLost(), err); err != nil {
		return nil, err
	}
	result := &Verification{Head: head, Partial: true}
	chosen, blobs, err := l.checkRuns(numbers)
	if err != nil {
		return nil, err
	}
	result.Runs, result.Events, result.Blobs = uint64(len(numbers)), uint64(len(chosen)), len(blobs)
	for _, hash := range blobs {
		blob, err := l.db.CheckedBlob(hash)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		result.BlobBytes += blob.Size
	}
	if head.Size > 0 {
		chosen = append(chosen, head.Size)
	}
	if seal != nil && seal.Size <= head.Size {
		chosen = append(chosen, seal.Size) // so that a piece of the proof ends there
	}
	slices.Sort(chosen)
	v := verifier{seal: seal}
	if err := l.db.Prove(ctx, slices.Compact(chosen), func(piece database.Subtree) {
		v.tree.Add(piece.Root, piece.Leaves)
		v.noteSealedRoot()
	}); err != nil {
		return nil, err
	}
	if err := v.checkSeal(); err != nil {
		return nil, err
	}
	for e, err := range l.Events(EventQuery{Tool: JournalLostTool, Status: StatusOK}) {
		if err != nil {
			return nil, err
		}
		result.JournalsLost = append(result.JournalsLost, e.Seq)
	}
	return result, nil
}

// VerifyBriefly takes a time that does not grow with the log. It is Verify for a small store, and for a larger one
// checks only that the stored hashes give the root. The result is then Partial.
func (l *Log) VerifyBriefly(ctx context.Context, seal *Seal) (*Verification, error) {
	const smallStoreBytes = 24 << 20
	if disk.FileSize(filepath.Join(l.path, database.FileName)) <= smallStoreBytes {
		return l.Verify(ctx, seal, nil)
	}
	return l.VerifyRuns(ctx, nil, seal)
}

// checkRuns checks runs' events and summaries. It returns the events' numbers, ascending, and the blobs that they need.
func (l *Log) checkRuns(numbers []uint64) (seqs []uint64, blobs []content.Hash, err error) {
	needed := newBlobSet(l)
	for _, number := range numbers {
		run, err := l.Run(number)
		if err != nil {
			return nil, nil, err
		}
		var derived *Run
		for e, err := range l.RunEvents(run, nil) {
			if err != nil {
				return nil, nil, err
			}
			more, err := needed.add(e)
			if err != nil {
				return nil, nil, damage.Locate(e.Seq, err)
			}
			seqs, blobs = append(seqs, e.Seq), append(blobs, more...)
			if derived == nil {
				derived = NewRun(e)
			} else {
				derived.Add(e)
			}
		}
		if derived == nil {
			return nil, nil, database.ErrWrongRuns
		}
		derived.Ended = derived.Ended || run.Ended // an event outside the run may have ended it
		if !bytes.Equal(content.Pack(derived), content.Pack(run)) {
			return nil, nil, database.ErrWrongRuns
		}
	}
	slices.Sort(seqs)
	return seqs, blobs, nil
}
