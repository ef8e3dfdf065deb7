package eventlog

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A bundle is a line that names the format, then frames: the seal, the manifest, the whole Merkle
// tree from left to right as events and the hashes of subtrees, the blobs, and an end mark.

const bundlePrefix = "mujoco-mcp bundle "

// manifestText states what links and proofs cannot: where each run ends.
func manifestText(head Head, runs []*Run) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%smanifest\n%d %s\n", bundlePrefix, head.Size, head.Root)
	for _, run := range runs {
		state := "open"
		if run.Ended {
			state = "ended"
		}
		fmt.Fprintf(&text, "%d %d %s %s\n", run.Number, run.Last, run.LastHash, state)
	}
	return text.String()
}

// WriteBundle writes the chosen runs, with all that they need and nothing of other runs.
// Damage to other runs' events does not stop it. The log must not grow meanwhile.
func (l *Log) WriteBundle(ctx context.Context, w io.Writer, numbers []uint64, key *Key) error {
	runs := map[uint64]*Run{}
	for _, number := range numbers {
		var err error
		if runs[number], err = l.Run(number); err != nil {
			return err
		}
	}
	ordered := slices.SortedFunc(maps.Values(runs), func(a, b *Run) int { return int(a.Number) - int(b.Number) })
	seal, err := l.Seal(key)
	if err != nil {
		return err
	}
	if seal.Signer != key.Public {
		return errors.New("a bundle can only be cut down by its signer, since its manifest is signed; export from the store instead")
	}
	manifest, err := key.sign(manifestText(seal.Head, ordered))
	if err != nil {
		return err
	}
	b := &bundleWriter{log: l, out: bufio.NewWriter(w), chosen: map[uint64]bool{}}
	if err := b.choose(ordered); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(b.out, "%s%d\n", bundlePrefix, FormatVersion) // the writer keeps its error for Flush
	b.frame(frameSeal, []byte(seal.Text))
	b.frame(frameManifest, manifest)
	if err := b.writeTree(ctx, seal.Head); err != nil {
		return err
	}
	if err := b.writeBlobs(); err != nil {
		return err
	}
	b.frame(frameEnd, nil)
	return b.out.Flush()
}

type bundleWriter struct {
	log    *Log
	out    *bufio.Writer
	chosen map[uint64]bool
	blobs  []content.Hash
	// hidden holds the complete subtrees since the last chosen event, merged as far as they can be.
	hidden []subtree
}

type subtree struct {
	root         content.Hash
	last, leaves uint64
}

func (b *bundleWriter) frame(kind frameKind, payload []byte) {
	_, _ = b.out.Write(appendFrame(b.out.AvailableBuffer(), kind, payload)) // the writer keeps its error for Flush
}

// choose checks the runs' events, and notes them and their blobs.
func (b *bundleWriter) choose(runs []*Run) error {
	needed := newBlobSet(b.log)
	for _, run := range runs {
		for e, err := range b.log.RunEvents(run, nil) {
			if err != nil {
				return err
			}
			blobs, err := needed.add(e)
			if err != nil {
				return err
			}
			b.chosen[e.Seq], b.blobs = true, append(b.blobs, blobs...)
		}
	}
	return nil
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

func (b *bundleWriter) writeTree(ctx context.Context, head Head) error {
	for _, leaf := range []leafSource{storedLeaf, recomputedLeaf} {
		var t tree
		if err := b.walk(ctx, &t, leaf, func(*entry, subtree) {}); err != nil {
			return err
		}
		if t.Size == head.Size && t.root() == head.Root {
			defer b.writeHidden()
			return b.walk(ctx, &tree{}, leaf, b.writeEntry)
		}
	}
	return damage(0, "the other events' hashes no longer give the log's root, so no proof can be made; verify names the damage")
}

func (b *bundleWriter) walk(ctx context.Context, t *tree, leaf leafSource, visit func(*entry, subtree)) error {
	return b.log.db.scanEntries(func(batch []entry) error {
		for i := range batch {
			e := &batch[i]
			if e.seq <= t.Size || !t.fits(e.seq-t.Size) {
				return damage(t.Size+1, "it is missing, so no proof can be made")
			}
			node := subtree{leaf(e), e.seq, e.seq - t.Size}
			t.add(node.root, node.leaves)
			visit(e, node)
		}
		return ctx.Err()
	})
}

func (b *bundleWriter) writeEntry(e *entry, node subtree) {
	if b.chosen[e.seq] {
		b.writeHidden()
		b.frame(frameEvent, e.stored)
		return
	}
	for top := len(b.hidden) - 1; top >= 0 && b.hidden[top].leaves == node.leaves && node.last%(2*node.leaves) == 0; top-- {
		node, b.hidden = subtree{nodeHash(b.hidden[top].root, node.root), node.last, 2 * node.leaves}, b.hidden[:top]
	}
	b.hidden = append(b.hidden, node)
}

func (b *bundleWriter) writeHidden() {
	for _, node := range b.hidden {
		b.frame(frameSubtree, binary.LittleEndian.AppendUint64(node.root[:], node.leaves))
	}
	b.hidden = b.hidden[:0]
}

func (b *bundleWriter) writeBlobs() error {
	for _, hash := range b.blobs {
		blob, err := b.log.db.checkedBlob(hash)
		if err != nil {
			return err
		}
		b.frame(frameBlob, binary.LittleEndian.AppendUint64(hash[:], uint64(blob.size)))
		for _, chunk := range blob.chunks {
			b.frame(frameChunk, chunk)
		}
	}
	return nil
}
