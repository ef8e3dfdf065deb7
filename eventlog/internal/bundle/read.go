package bundle

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/signing"
)

// A bundle's blobs may expand to this much, plus this many times the file's size.
const (
	expansionAllowance = 512 << 20
	expansionFactor    = 100
)

// Contents is a bundle whose signatures are valid, and whose events and proofs give its seal's root.
// The caller still has to verify the database, and then to call CheckManifest.
type Contents struct {
	// DB is a private database, so that a bundle is read as a store is. The caller closes it.
	DB   *database.DB
	Seal *signing.Seal

	version  int
	manifest string
	// about has the events outside every run.
	about []uint64
}

// Read reads the bundle at path.
func Read(path string) (*Contents, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := &reader{
		in:    bufio.NewReader(file),
		room:  expansionAllowance + expansionFactor*info.Size(),
		taken: map[content.Hash]bool{},
	}
	line, _ := r.in.ReadSlice('\n')
	if !strings.HasPrefix(string(line), markPrefix) {
		return nil, fmt.Errorf("%s is not a bundle; give a bundle file or a store's folder", path)
	}
	if r.version, err = format.ParseVersion(strings.TrimSuffix(string(line), "\n"), markPrefix, "bundle"); err != nil {
		return nil, err
	}
	if err := r.readSignatures(); err != nil {
		return nil, err
	}
	r.DB, err = database.CreateScratch()
	if err != nil {
		return nil, err
	}
	r.DB.Sparse = true
	if err := r.readAll(); err != nil {
		return nil, errors.Join(err, r.DB.Close())
	}
	return &r.Contents, nil
}

type reader struct {
	Contents
	in    *bufio.Reader
	room  int64 // how many more bytes the blobs may expand to
	taken map[content.Hash]bool

	// tree has the frames read so far.
	tree merkle.Tree
	// newer is set at the first event from a later release. Only the signed root tells that from a changed byte.
	newer error

	// These are held for the next commit.
	entries   []event.Entry
	blobs     []*database.StoredBlob
	heldBytes int
}

func (r *reader) next() (format.FrameKind, []byte, error) {
	kind, payload, err := format.ReadFrame(r.in)
	if err != nil {
		return 0, nil, damage.At(0, "the bundle is cut short or changed after %d of its log's events (%v)", r.tree.Size, err)
	}
	r.heldBytes += len(payload)
	return kind, payload, nil
}

func (r *reader) expect(expected format.FrameKind) ([]byte, error) {
	kind, payload, err := r.next()
	if err == nil && kind != expected {
		err = damage.At(0, "the bundle has a frame of kind %q where %q belongs", kind, expected)
	}
	return payload, err
}

func (r *reader) readSignatures() error {
	seal, err := r.expect(format.SealFrame)
	if err != nil {
		return err
	}
	if r.Seal, err = signing.ParseSeal(string(seal)); err != nil || r.Seal.Text != string(seal) {
		return damage.At(0, "the bundle's seal is changed")
	}
	manifest, err := r.expect(format.ManifestFrame)
	if err != nil {
		return err
	}
	if r.manifest, err = signing.OpenSigned(manifest, r.Seal.Signer); err != nil {
		return damage.At(0, "the bundle's manifest does not match its signature")
	}
	return nil
}

func (r *reader) readAll() error {
	const commitBytes = 1 << 20
	for ended := false; !ended; {
		kind, payload, err := r.next()
		ended = kind == format.EndFrame && len(payload) == 0
		if err == nil && !ended {
			err = r.take(kind, payload)
		}
		if err == nil && (ended || r.heldBytes > commitBytes) {
			if r.newer == nil {
				err = r.DB.Commit(r.entries, r.blobs)
			}
			r.entries, r.blobs, r.heldBytes = nil, nil, 0
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.in.ReadByte(); err != io.EOF {
		return damage.At(0, "the bundle has bytes after its end")
	}
	if r.tree.Head() != r.Seal.Head {
		return damage.At(0, "the bundle's events and proofs do not give its seal's root hash")
	}
	return r.newer
}

func (r *reader) take(kind format.FrameKind, payload []byte) error {
	const hashAndCount = len(content.Hash{}) + 8
	if kind == format.EventFrame && len(payload) > 0 {
		return r.takeEvent(payload)
	}
	if len(payload) != hashAndCount || kind != format.SubtreeFrame && kind != format.BlobFrame {
		return damage.At(0, "the bundle has an unknown frame after %d of its log's events", r.tree.Size)
	}
	hash, count := content.Hash(payload), binary.LittleEndian.Uint64(payload[len(content.Hash{}):])
	if kind == format.BlobFrame {
		return r.takeBlob(hash, count)
	}
	if count == 0 || count > r.Seal.Size || r.tree.Size+count > r.Seal.Size {
		return damage.At(0, "the bundle's proof reaches past its seal")
	}
	if !r.tree.Fits(count) {
		return damage.At(r.tree.Size+1, "it is missing")
	}
	r.tree.Add(hash, count)
	r.entries = append(r.entries, event.Entry{Seq: r.tree.Size, Hash: hash})
	return nil
}

func (r *reader) takeEvent(stored []byte) error {
	e := event.Entry{Seq: r.tree.Size + 1, Hash: merkle.LeafHash(stored), Stored: stored}
	r.tree.Add(e.Hash, 1)
	switch err := e.Open(); {
	case errors.Is(err, format.ErrUpgrade):
		r.newer = cmp.Or(r.newer, err)
	case err != nil:
		return err
	case e.Event.Run == 0 && !r.mayHold(e.Event):
		return damage.At(e.Seq, "it belongs to none of the bundle's runs")
	case e.Event.Run == 0:
		r.about = append(r.about, e.Seq)
	}
	r.entries = append(r.entries, e)
	return nil
}

// mayHold reports whether a bundle of this format can have an event that is outside every run.
func (r *reader) mayHold(e *event.Event) bool {
	return r.version >= 2 && e.About != 0 || r.version >= 3 && (e.StartsBatch() || e.Search != nil)
}

func (r *reader) takeBlob(hash content.Hash, size uint64) error {
	r.room -= int64(min(size, database.MaxBlobBytes))
	if size > database.MaxBlobBytes || r.room < 0 {
		return damage.At(0, "blob %s claims %d bytes, more than a bundle of this size can hold", hash.Short(), size)
	}
	if r.taken[hash] {
		return damage.At(0, "blob %s is in the bundle twice", hash.Short())
	}
	r.taken[hash] = true
	blob := &database.StoredBlob{Hash: hash, Size: int64(size)}
	for range database.ChunkCount(blob.Size) {
		chunk, err := r.expect(format.ChunkFrame)
		if err != nil {
			return err
		}
		blob.Chunks = append(blob.Chunks, chunk)
	}
	r.blobs = append(r.blobs, blob)
	return nil
}
