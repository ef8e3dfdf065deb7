// Package bundle writes and reads the file that carries some of a log's runs, with the proof that they are the log's.
//
// A bundle is a line that names the format, then frames: the seal, the manifest, the whole Merkle tree from left
// to right as events and the hashes of subtrees, the blobs, and an end mark.
package bundle

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/signing"
)

const markPrefix = "mujoco-mcp bundle "

// Selection is what goes into a bundle.
type Selection struct {
	Seal     *signing.Seal
	Manifest Manifest
	// Events has the numbers of the events that are shown, ascending. The others become hashes.
	Events []uint64
	Blobs  []content.Hash
}

// Write writes a selection from db. key signs its manifest, and must be the one that signed its seal.
func Write(ctx context.Context, w io.Writer, db *database.DB, selection *Selection, key *signing.Key) error {
	b := &writer{selection, db, bufio.NewWriter(w)}
	signed, err := key.Sign(b.Manifest.text())
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(b.out, "%s%d\n", markPrefix, format.Version) // the writer keeps its error for Flush
	b.frame(format.SealFrame, []byte(b.Seal.Text))
	b.frame(format.ManifestFrame, signed)
	if err := b.writeTree(ctx); err != nil {
		return err
	}
	if err := b.writeBlobs(); err != nil {
		return err
	}
	b.frame(format.EndFrame, nil)
	return b.out.Flush()
}

type writer struct {
	*Selection
	db  *database.DB
	out *bufio.Writer
}

func (b *writer) frame(kind format.FrameKind, payload []byte) {
	_, _ = b.out.Write(format.AppendFrame(b.out.AvailableBuffer(), kind, payload)) // the writer keeps its error for Flush
}

func (b *writer) writeTree(ctx context.Context) error {
	return b.db.Prove(ctx, b.Events, func(piece database.Subtree) {
		if piece.Event != nil {
			b.frame(format.EventFrame, piece.Event)
		} else {
			b.frame(format.SubtreeFrame, binary.LittleEndian.AppendUint64(piece.Root[:], piece.Leaves))
		}
	})
}

func (b *writer) writeBlobs() error {
	for _, hash := range b.Blobs {
		blob, err := b.db.CheckedBlob(hash)
		if err != nil {
			return err
		}
		b.frame(format.BlobFrame, binary.LittleEndian.AppendUint64(hash[:], uint64(blob.Size)))
		for _, chunk := range blob.Chunks {
			b.frame(format.ChunkFrame, chunk)
		}
	}
	return nil
}
