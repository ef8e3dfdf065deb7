package eventlog

import (
	"bytes"
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// subtree is a complete subtree of the log's tree: a chosen event, or some leaves that stay hidden.
type subtree struct {
	root         content.Hash
	last, leaves uint64
	event        []byte
}

// leafSource gives a hidden entry's hash: the stored one or, where that is the damaged part, one made anew.
type leafSource func(*entry) content.Hash

func storedLeaf(e *entry) content.Hash { return e.hash }

func recomputedLeaf(e *entry) content.Hash {
	if len(e.stored) == 0 {
		return e.hash
	}
	return leafHash(e.stored)
}

// prove visits the whole tree from left to right, as the chosen events and the fewest hidden subtrees.
// It reads only the events that share a block with a chosen one. chosen is ascending.
func (db *database) prove(ctx context.Context, chosen []uint64, visit func(subtree)) error {
	whole, err := db.tree()
	if err != nil {
		return err
	}
	for _, leaf := range []leafSource{storedLeaf, recomputedLeaf} {
		trial := prover{db: db, whole: whole, chosen: chosen, leaf: leaf, visit: func(subtree) {}}
		proof := trial
		proof.visit = visit
		if err := trial.walk(ctx); err != nil {
			return err
		}
		if trial.done.root() == whole.root() {
			return proof.walk(ctx)
		}
	}
	return damage(0,
		"the other events' hashes no longer give the log's root, so no proof can be made; verify names the damage")
}

type prover struct {
	db     *database
	whole  *tree
	chosen []uint64 // those still to come
	leaf   leafSource
	visit  func(subtree)

	done tree
	// hidden holds the subtrees since the last chosen event, merged as far as they can be.
	hidden []subtree
}

func (p *prover) walk(ctx context.Context) error {
	const batchPieces, batchBytes = 2048, 1 << 20
	for p.done.Size < p.whole.Size && ctx.Err() == nil {
		var batch []subtree
		size := 0
		err := p.db.view(func(tx *transaction) error {
			for p.done.Size < p.whole.Size && len(batch) < batchPieces && size < batchBytes {
				piece, err := p.next(tx)
				if err != nil {
					return err
				}
				p.done.add(piece.root, piece.leaves)
				batch, size = append(batch, piece), size+len(piece.event)
			}
			return nil
		})
		if err != nil {
			return atEvent(p.done.Size+1, err)
		}
		for _, piece := range batch {
			p.take(piece)
		}
	}
	p.visitHidden()
	return context.Cause(ctx)
}

// next returns the largest subtree whose root is stored and that can come next.
func (p *prover) next(tx *transaction) (subtree, error) {
	before, hideable := p.done.Size, p.whole.Size-p.done.Size
	if len(p.chosen) > 0 {
		hideable = p.chosen[0] - 1 - before
	}
	if root, leaves, found := p.whole.peakAfter(before); found && leaves <= hideable {
		return subtree{root, before + leaves, leaves, nil}, nil
	}
	for leaves := uint64(1) << (12 * blockBits); leaves >= blockLeaves; leaves /= blockLeaves {
		if before%leaves != 0 || leaves > hideable {
			continue
		}
		var root content.Hash
		_ = contain(func() error { // a root that cannot be read is made anew from what is inside the block
			root = tx.blockRoot(block{before + leaves, leaves})
			return nil
		})
		if !root.IsZero() {
			return subtree{root, before + leaves, leaves, nil}, nil
		}
	}
	e, err := tx.entryFrom(before + 1)
	if err != nil || !p.done.fits(e.seq-before) || !p.db.sparse && e.seq != before+1 {
		return subtree{}, damage(before+1, "it is missing, so no proof can be made")
	}
	piece := subtree{p.leaf(&e), e.seq, e.seq - before, nil}
	if hideable == 0 {
		piece.event, p.chosen = bytes.Clone(e.stored), p.chosen[1:]
	}
	return piece, nil
}

func (p *prover) take(piece subtree) {
	if piece.event != nil {
		p.visitHidden()
		p.visit(piece)
		return
	}
	for top := len(p.hidden) - 1; top >= 0; top-- {
		isRightHalf := p.hidden[top].leaves == piece.leaves && piece.last%(2*piece.leaves) == 0
		if !isRightHalf {
			break
		}
		piece.root = nodeHash(p.hidden[top].root, piece.root)
		piece.leaves *= 2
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
