package eventlog

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A bundle is a line that names the format, then frames: the seal, the manifest, the whole Merkle
// tree from left to right as events and the hashes of subtrees, the blobs, and an end mark.

const bundlePrefix = "mujoco-mcp bundle "

// WriteBundle writes the chosen runs, with all that they need and what is said about them, and nothing of other runs.
// Damage to other runs does not stop it, unless that has lost a hash which the proof needs.
// batches names any whose counts it is to have even if none of their trials is a run.
// A Store's own Log must not grow meanwhile.
func (l *Log) WriteBundle(ctx context.Context, w io.Writer, numbers []uint64, key *Key, batches ...uint64) error {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	ordered := make([]*Run, len(numbers))
	for i, number := range numbers {
		var err error
		if ordered[i], err = l.Run(number); err != nil {
			return err
		}
	}
	seal, err := l.Seal(key)
	if err != nil {
		return err
	}
	if seal.Signer != key.Public {
		return errors.New("a bundle can only be cut down by its signer, since its manifest is signed; " +
			"export from the store instead")
	}
	b := &bundleWriter{log: l, out: bufio.NewWriter(w)}
	if b.chosen, b.blobs, err = l.checkRuns(numbers); err != nil {
		return err
	}
	contents := &manifest{version: FormatVersion, head: seal.Head, runs: ordered}
	if err := b.addContext(contents, batches); err != nil {
		return err
	}
	signed, err := key.sign(contents.text())
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(b.out, "%s%d\n", bundlePrefix, FormatVersion) // the writer keeps its error for Flush
	b.frame(frameSeal, []byte(seal.Text))
	b.frame(frameManifest, signed)
	if err := b.writeTree(ctx); err != nil {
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
	chosen []uint64 // ascending
	blobs  []content.Hash
}

func (b *bundleWriter) addContext(contents *manifest, batches []uint64) error {
	events, err := contents.findContext(b.log, batches)
	for _, e := range events {
		for _, hash := range e.blobs() {
			if !slices.Contains(b.blobs, hash) {
				b.blobs = append(b.blobs, hash)
			}
		}
	}
	b.chosen = slices.Sorted(slices.Values(append(b.chosen, contents.about...)))
	return err
}

func (b *bundleWriter) frame(kind frameKind, payload []byte) {
	_, _ = b.out.Write(appendFrame(b.out.AvailableBuffer(), kind, payload)) // the writer keeps its error for Flush
}

func (b *bundleWriter) writeTree(ctx context.Context) error {
	return b.log.db.prove(ctx, b.chosen, func(piece subtree) {
		if piece.event != nil {
			b.frame(frameEvent, piece.event)
		} else {
			b.frame(frameSubtree, binary.LittleEndian.AppendUint64(piece.root[:], piece.leaves))
		}
	})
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
