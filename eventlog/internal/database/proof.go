package database

import (
	"bytes"
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Subtree is a complete subtree of the log's tree: a chosen event, or some leaves that stay hidden.
type Subtree struct {
	Root         content.Hash
	last, Leaves uint64
	Event        []byte
}

// leafSource gives a hidden entry's hash: the stored one or, where that is the damaged part, one made anew.
type leafSource func(*event.Entry) content.Hash

func storedLeaf(e *event.Entry) content.Hash { return e.Hash }

func recomputedLeaf(e *event.Entry) content.Hash {
	if len(e.Stored) == 0 {
		return e.Hash
	}
	return merkle.LeafHash(e.Stored)
}

// Prove visits the whole tree from left to right, as the chosen events and the fewest hidden subtrees.
// It reads only the events that share a block with a chosen one. chosen is ascending.
func (db *DB) Prove(ctx context.Context, chosen []uint64, visit func(Subtree)) error {
	whole, err := db.Tree()
	if err != nil {
		return err
	}
	// Nothing is visited until a rehearsal has shown that the hashes give the root.
	for _, leaf := range []leafSource{storedLeaf, recomputedLeaf} {
		rehearsal := prover{db: db, whole: whole, chosen: chosen, leaf: leaf, visit: func(Subtree) {}}
		proof := rehearsal
		proof.visit = visit
		if err := rehearsal.walk(ctx); err != nil {
			return err
		}
		if rehearsal.done.Root() == whole.Root() {
			return proof.walk(ctx)
		}
	}
	return damage.At(0,
		"the other events' hashes no longer give the log's root, so no proof can be made; verify names the damage")
}

type prover struct {
	db     *DB
	whole  *merkle.Tree
	chosen []uint64 // those still to come
	leaf   leafSource
	visit  func(Subtree)

	done merkle.Tree
	// hidden holds the subtrees since the last chosen event, merged as far as they can be.
	hidden []Subtree
}

func (p *prover) walk(ctx context.Context) error {
	const groupPieces, groupBytes = 2048, 1 << 20
	for p.done.Size < p.whole.Size && ctx.Err() == nil {
		var group []Subtree
		size := 0
		err := p.db.view(func(tx *transaction) error {
			for p.done.Size < p.whole.Size && len(group) < groupPieces && size < groupBytes {
				piece, err := p.next(tx)
				if err != nil {
					return err
				}
				p.done.Add(piece.Root, piece.Leaves)
				group, size = append(group, piece), size+len(piece.Event)
			}
			return nil
		})
		if err != nil {
			return damage.Locate(p.done.Size+1, err)
		}
		for _, piece := range group {
			p.take(piece)
		}
	}
	p.visitHidden()
	return context.Cause(ctx)
}

// next returns the largest subtree whose root is stored and that can come next.
func (p *prover) next(tx *transaction) (Subtree, error) {
	before, hideable := p.done.Size, p.whole.Size-p.done.Size
	if len(p.chosen) > 0 {
		hideable = p.chosen[0] - 1 - before
	}
	if root, leaves, found := p.whole.PeakAfter(before); found && leaves <= hideable {
		return Subtree{root, before + leaves, leaves, nil}, nil
	}
	for leaves := uint64(1) << (12 * merkle.BlockBits); leaves >= merkle.BlockLeaves; leaves /= merkle.BlockLeaves {
		if before%leaves != 0 || leaves > hideable {
			continue
		}
		var root content.Hash
		_ = contain(func() error { // a root that cannot be read is made anew from what is inside the block
			root = tx.blockRoot(merkle.Block{Last: before + leaves, Leaves: leaves})
			return nil
		})
		if !root.IsZero() {
			return Subtree{root, before + leaves, leaves, nil}, nil
		}
	}
	e, err := tx.entryFrom(before + 1)
	if err != nil || !p.done.Fits(e.Seq-before) || !p.db.Sparse && e.Seq != before+1 {
		return Subtree{}, damage.At(before+1, "it is missing, so no proof can be made")
	}
	piece := Subtree{p.leaf(&e), e.Seq, e.Seq - before, nil}
	if hideable == 0 {
		piece.Event, p.chosen = bytes.Clone(e.Stored), p.chosen[1:]
	}
	return piece, nil
}

func (p *prover) take(piece Subtree) {
	if piece.Event != nil {
		p.visitHidden()
		p.visit(piece)
		return
	}
	for top := len(p.hidden) - 1; top >= 0; top-- {
		isRightHalf := p.hidden[top].Leaves == piece.Leaves && piece.last%(2*piece.Leaves) == 0
		if !isRightHalf {
			break
		}
		piece.Root = merkle.NodeHash(p.hidden[top].Root, piece.Root)
		piece.Leaves *= 2
		p.hidden = p.hidden[:top]
	}
	p.hidden = append(p.hidden, piece)
}

func (p *prover) visitHidden() {
	for _, piece := range p.hidden {
		p.visit(piece)
	}
	p.hidden = p.hidden[:0]
}
