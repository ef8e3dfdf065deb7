package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/index"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Verification counts what Verify found intact.
type Verification struct {
	Head
	Events uint64 `json:"events"`
	// Absent counts events that are there as hashes only: pruned, or left out of a bundle.
	Absent    uint64 `json:"absent"`
	Runs      uint64 `json:"runs"`
	Blobs     int    `json:"blobs"`
	BlobBytes int64  `json:"blob_bytes"`
	// JournalsLost lists the events at which a writer went on without the journal. Others may be missing before each.
	JournalsLost []uint64 `json:"journals_lost,omitempty"`
	// Partial says that only some runs were checked.
	Partial bool `json:"partial,omitzero"`
}

// Verify checks every event and blob against its hash, the links, the Merkle root and the indexes,
// with no physics. seal, if not nil, must be a seal of this log at its present or an earlier size.
// progress, if not nil, is told how many events are done. The error for bad data is a *Damage.
// A Store's own Log must not grow meanwhile.
func (l *Log) Verify(ctx context.Context, seal *Seal, progress func(done, total uint64)) (*Verification, error) {
	return l.VerifyEach(ctx, seal, progress, func(*Event) {})
}

// VerifyEach is Verify, which also passes on each event, in order, once its hash, its link and its blobs have been checked.
func (l *Log) VerifyEach(
	ctx context.Context, seal *Seal, progress func(done, total uint64), visit func(*Event),
) (*Verification, error) {
	recorded, err := l.db.Tree()
	if err = cmp.Or(l.damage, err); err != nil {
		return nil, err
	}
	head := recorded.Head()
	digest := database.NewIndexDigest()
	v := &verifier{
		log: l, seal: seal, first: recorded.First, result: Verification{Head: head},
		index: index.NewIndexer(digest), needed: newBlobSet(l),
	}
	if err := v.checkBlobs(ctx); err != nil {
		return nil, err
	}
	const groupBytes = 256 << 10 // so that a group stays in the CPU's cache from one check to the next
	err = l.db.ScanOpened(ctx, groupBytes, func(entries []event.Entry) error {
		for i := range entries {
			if err := v.add(&entries[i]); err != nil {
				return err
			}
			if e := entries[i].Event; e != nil {
				visit(e)
			}
		}
		if progress != nil {
			progress(v.tree.Size, head.Size)
		}
		return v.index.Flush()
	})
	checkIndex := func() error { return errors.Join(v.index.End(l.ended...), v.index.Flush(), digest.Compare(l.db)) }
	checks := []func() error{v.checkTree, v.checkGaps, v.checkSeal, v.checkLooseBlobs, checkIndex, l.JournalLost}
	for _, check := range checks {
		if err == nil {
			err = check()
		}
	}
	if err != nil {
		return nil, err
	}
	v.result.Absent = head.Size - v.result.Events
	return &v.result, nil
}

type verifier struct {
	log    *Log
	seal   *Seal
	first  content.Hash
	result Verification

	tree       merkle.Tree
	index      *index.Indexer
	sealedRoot content.Hash
	needed     *blobSet
	blobs      map[content.Hash]error // every stored blob, with what is wrong with it
	gaps       event.Spans
	pruned     []Span
}

func (v *verifier) checkBlobs(ctx context.Context) error {
	names, err := v.log.db.BlobNames()
	if err != nil {
		return err
	}
	v.blobs, v.result.Blobs = make(map[content.Hash]error, len(names)), len(names)
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			blob, err := v.log.db.CheckedBlob(name)
			mu.Lock()
			defer mu.Unlock()
			v.blobs[name] = err
			v.result.BlobBytes += blob.Size
			return nil
		})
	}
	return group.Wait()
}

func (v *verifier) add(next *event.Entry) error {
	before := v.tree.Size
	if err := v.index.Add(&v.tree, next); err != nil {
		return err
	}
	v.noteSealedRoot()
	e := next.Event
	if e == nil {
		v.gaps.Add(Span{before + 1, next.Seq})
		return nil
	}
	v.result.Events++
	if e.Start != nil {
		v.result.Runs++
	}
	if e.RecordsLostJournal() {
		v.result.JournalsLost = append(v.result.JournalsLost, e.Seq)
	}
	if e.Pruning != nil {
		v.pruned = append(v.pruned, e.Pruning.Events...)
	}
	needed, err := v.needed.add(e)
	for i := 0; err == nil && i < len(needed); i++ {
		var stored bool
		if err, stored = v.blobs[needed[i]]; !stored {
			err = damage.At(0, "blob %s is missing", needed[i].Short())
		}
	}
	return damage.Locate(e.Seq, err)
}

func (v *verifier) noteSealedRoot() {
	if v.seal != nil && v.seal.Size == v.tree.Size {
		v.sealedRoot = v.tree.Root()
	}
}

func (v *verifier) checkTree() error {
	switch head := v.result.Head; {
	case v.tree.Size < head.Size:
		return damage.At(v.tree.Size+1, "it is missing: the log should have %d events", head.Size)
	case v.tree.Size > head.Size:
		return damage.At(head.Size+1, "it lies beyond the log's recorded end")
	case v.tree.Root() != head.Root:
		return damage.At(0, "the events do not give the recorded root hash, so one was rewritten together with its own hash")
	case v.tree.First != v.first:
		return damage.At(1, "it is not the recorded first event")
	}
	return nil
}

// checkGaps holds a store to this: an event is absent only if a pruning lists it.
func (v *verifier) checkGaps() error {
	if v.log.bundle != nil {
		return nil
	}
	if seq := event.FirstUncovered(v.gaps, v.pruned); seq != 0 {
		return damage.At(seq, "only its hash is left, and no pruning lists it")
	}
	return nil
}

func (v *verifier) checkSeal() error {
	switch seal := v.seal; {
	case seal == nil || seal.Root == v.sealedRoot && !seal.Root.IsZero():
		return nil
	case seal.Size > v.tree.Size:
		return damage.At(v.tree.Size+1, "the log was cut short or replaced: the seal covers %d events, and there are %d",
			seal.Size, v.tree.Size)
	case v.sealedRoot.IsZero():
		return fmt.Errorf("the seal's size, %d, falls among events that the bundle leaves out, "+
			"so the two cannot be compared; "+
			"use a seal taken during one of its runs, or check the seal against the store", seal.Size)
	default:
		return damage.At(0, "the first %d events do not give the seal's root hash, "+
			"so the log was rewritten or is another log", seal.Size)
	}
}

// checkLooseBlobs reports damage in a blob that no event names, as a kill between a blob and its event leaves.
func (v *verifier) checkLooseBlobs() error {
	for name, err := range v.blobs {
		if err == nil && v.log.bundle != nil && !v.needed.seen[name] {
			err = damage.At(0, "blob %s belongs to none of the bundle's runs", name.Short())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
