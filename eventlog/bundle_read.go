package eventlog

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// A bundle's blobs may expand to this much, plus this many times the file's size.
const (
	expansionAllowance = 512 << 20
	expansionFactor    = 100
)

// openBundle reads a bundle into a private database, so that it is read as a store is, and verifies it.
func openBundle(path string) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := &bundleReader{
		in:    bufio.NewReader(file),
		room:  expansionAllowance + expansionFactor*info.Size(),
		taken: map[content.Hash]bool{},
	}
	line, _ := r.in.ReadSlice('\n')
	if !strings.HasPrefix(string(line), bundlePrefix) {
		return nil, fmt.Errorf("%s is not a bundle; give a bundle file or a store's folder", path)
	}
	if r.version, err = parseFormat(strings.TrimSuffix(string(line), "\n"), bundlePrefix, "bundle"); err != nil {
		return nil, err
	}
	if err := r.readSignatures(); err != nil {
		return nil, err
	}
	r.db, err = createScratch()
	if err != nil {
		return nil, err
	}
	r.db.sparse = true
	log := &Log{db: r.db, path: path, bundle: r.seal}
	if err := r.readAll(log); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}

type bundleReader struct {
	in       *bufio.Reader
	db       *database
	version  int
	seal     *Seal
	manifest string
	room     int64
	taken    map[content.Hash]bool
	// about has the events outside every run.
	about []uint64

	// tree has the frames read so far.
	tree tree
	// newer is set at the first event from a later release. Only the signed root tells that from a changed byte.
	newer error

	entries    []entry
	blobs      []*storedBlob
	batchBytes int
}

func (r *bundleReader) next() (frameKind, []byte, error) {
	kind, payload, err := readFrame(r.in)
	if err != nil {
		return 0, nil, damage(0, "the bundle is cut short or changed after %d of its log's events (%v)", r.tree.Size, err)
	}
	r.batchBytes += len(payload)
	return kind, payload, nil
}

func (r *bundleReader) expect(expected frameKind) ([]byte, error) {
	kind, payload, err := r.next()
	if err == nil && kind != expected {
		err = damage(0, "the bundle has a frame of kind %q where %q belongs", kind, expected)
	}
	return payload, err
}

func (r *bundleReader) readSignatures() error {
	seal, err := r.expect(frameSeal)
	if err != nil {
		return err
	}
	if r.seal, err = ParseSeal(string(seal)); err != nil || r.seal.Text != string(seal) {
		return damage(0, "the bundle's seal is changed")
	}
	manifest, err := r.expect(frameManifest)
	if err != nil {
		return err
	}
	if r.manifest, err = openSigned(manifest, r.seal.Signer); err != nil {
		return damage(0, "the bundle's manifest does not match its signature")
	}
	return nil
}

func (r *bundleReader) readAll(log *Log) error {
	const batchBytes = 1 << 20
	for ended := false; !ended; {
		kind, payload, err := r.next()
		ended = kind == frameEnd && len(payload) == 0
		if err == nil && !ended {
			err = r.take(kind, payload)
		}
		if err == nil && (ended || r.batchBytes > batchBytes) {
			if r.newer == nil {
				err = r.db.commit(r.entries, r.blobs)
			}
			r.entries, r.blobs, r.batchBytes = nil, nil, 0
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.in.ReadByte(); err != io.EOF {
		return damage(0, "the bundle has bytes after its end")
	}
	if (Head{r.tree.Size, r.tree.root()}) != r.seal.Head {
		return damage(0, "the bundle's events and proofs do not give its seal's root hash")
	}
	if r.newer != nil {
		return r.newer
	}
	if _, err := log.Verify(context.Background(), nil, nil); err != nil {
		return err
	}
	return r.checkManifest(log)
}

func (r *bundleReader) take(kind frameKind, payload []byte) error {
	const hashAndCount = len(content.Hash{}) + 8
	if kind == frameEvent && len(payload) > 0 {
		return r.takeEvent(payload)
	}
	if len(payload) != hashAndCount || kind != frameSubtree && kind != frameBlob {
		return damage(0, "the bundle has an unknown frame after %d of its log's events", r.tree.Size)
	}
	hash, count := content.Hash(payload), binary.LittleEndian.Uint64(payload[len(content.Hash{}):])
	if kind == frameBlob {
		return r.takeBlob(hash, count)
	}
	if count == 0 || count > r.seal.Size || r.tree.Size+count > r.seal.Size {
		return damage(0, "the bundle's proof reaches past its seal")
	}
	if !r.tree.fits(count) {
		return damage(r.tree.Size+1, "it is missing")
	}
	r.tree.add(hash, count)
	r.entries = append(r.entries, entry{seq: r.tree.Size, hash: hash})
	return nil
}

func (r *bundleReader) takeEvent(stored []byte) error {
	e := entry{seq: r.tree.Size + 1, hash: leafHash(stored), stored: stored}
	r.tree.add(e.hash, 1)
	switch err := e.open(); {
	case errors.Is(err, ErrUpgrade):
		r.newer = cmp.Or(r.newer, err)
	case err != nil:
		return err
	case e.event.Run == 0 && (e.event.About == 0 || r.version == 1):
		return damage(e.seq, "it belongs to none of the bundle's runs")
	case e.event.Run == 0:
		r.about = append(r.about, e.seq)
	}
	r.entries = append(r.entries, e)
	return nil
}

func (r *bundleReader) takeBlob(hash content.Hash, size uint64) error {
	r.room -= int64(min(size, maxBlobBytes))
	if size > maxBlobBytes || r.room < 0 {
		return damage(0, "blob %s claims %d bytes, more than a bundle of this size can hold", hash.Short(), size)
	}
	if r.taken[hash] {
		return damage(0, "blob %s is in the bundle twice", hash.Short())
	}
	r.taken[hash] = true
	blob := &storedBlob{hash: hash, size: int64(size)}
	for range chunkCount(blob.size) {
		chunk, err := r.expect(frameChunk)
		if err != nil {
			return err
		}
		blob.chunks = append(blob.chunks, chunk)
	}
	r.blobs = append(r.blobs, blob)
	return nil
}

// checkManifest compares the runs with what was signed, and takes from it which of them had ended, and the tallies.
func (r *bundleReader) checkManifest(log *Log) error {
	runs, err := Collect(log.Runs(RunQuery{}))
	if err != nil {
		return err
	}
	lines := strings.Split(r.manifest, "\n")
	for i, run := range runs {
		run.Ended = i+2 < len(lines) && strings.HasSuffix(lines[i+2], " ended")
		if run.Ended {
			log.ended = append(log.ended, run.Number)
		}
	}
	log.tallies = parseTallies(lines)
	contents := &manifest{r.version, r.seal.Head, runs, r.about, log.tallies}
	if found := strings.Split(contents.text(), "\n"); strings.Join(found, "\n") != r.manifest {
		for i, run := range runs {
			if len(found) == len(lines) && found[i+2] != lines[i+2] {
				return damage(run.Last,
					"run %d stops here in the bundle, which is not where its signed manifest ends it", run.Number)
			}
		}
		return damage(0, "the bundle's runs are not those of its signed manifest")
	}
	return r.db.update(func(tx *transaction) error {
		index := newIndexer(boltIndex{tx})
		return errors.Join(index.end(log.ended...), index.flush())
	})
}
