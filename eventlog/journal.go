package eventlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The journal is two files that take turns: records go to one while the other's reach bbolt.
// They are written in full when made, so that a sync has no metadata to flush, and are new at
// each start. Within one start, a stale record is known by its low seq.

const (
	segmentBytes = 512 << 10

	// A record's header is the mark, the CRC-32C of all that follows it, the length of the frames,
	// the first event's seq, and the last seq that was durable when the record was written.
	recordMark        = "\xffjnl"
	recordHeaderBytes = 4 + 4 + 4 + 8 + 8
)

var segmentNames = [2]string{"journal.0", "journal.1"}

// journalFile is what the journal asks of a file, so that tests can put faults beneath it.
type journalFile interface {
	io.WriterAt
	io.Closer
	// SyncData returns once what was written would survive a power cut.
	SyncData() error
}

type osJournalFile struct{ *os.File }

// record is the events of one Append, which survive together or not at all, with their blobs.
type record struct {
	entries []entry
	blobs   []Blob
	// durable is read back only.
	durable uint64
}

func (r *record) appendTo(b []byte, durable uint64) []byte {
	b = append(append(b, recordMark...), make([]byte, 8)...)
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, r.entries[0].seq), durable)
	for _, blob := range r.blobs {
		b = appendFrame(b, frameBlob, blob.Data)
	}
	for _, e := range r.entries {
		b = appendFrame(b, frameEvent, e.stored)
	}
	binary.LittleEndian.PutUint32(b[8:], uint32(len(b)-recordHeaderBytes))
	binary.LittleEndian.PutUint32(b[4:], crc32.Checksum(b[8:], castagnoli))
	return b
}

// parseRecord reads the record at the start of data. It returns nil if there is no whole one.
func parseRecord(data []byte) (r *record, length int) {
	if len(data) < recordHeaderBytes {
		return nil, 0
	}
	length = recordHeaderBytes + int(binary.LittleEndian.Uint32(data[8:]))
	if length > len(data) || crc32.Checksum(data[8:length], castagnoli) != binary.LittleEndian.Uint32(data[4:]) {
		return nil, 0
	}
	r = &record{durable: binary.LittleEndian.Uint64(data[20:])}
	seq := binary.LittleEndian.Uint64(data[12:])
	for frames := bytes.NewReader(data[recordHeaderBytes:length]); frames.Len() > 0; {
		kind, payload, err := readFrame(frames)
		switch {
		case err == nil && kind == frameBlob:
			r.blobs = append(r.blobs, Blob{content.Sum(payload), payload})
		case err == nil && kind == frameEvent && len(payload) > 0:
			r.entries = append(r.entries, entry{seq: seq + uint64(len(r.entries)), hash: leafHash(payload), stored: payload})
		default:
			return nil, 0
		}
	}
	if len(r.entries) == 0 {
		return nil, 0
	}
	return r, length
}

// scanSegment finds every whole record, also those beyond a torn one.
func scanSegment(data []byte) (records []*record) {
	for {
		start := bytes.Index(data, []byte(recordMark))
		if start < 0 {
			return records
		}
		r, length := parseRecord(data[start:])
		if r != nil {
			records = append(records, r)
		}
		data = data[start+max(length, 1):]
	}
}

// readJournal returns the records that continue a log of the given size. A torn tail was never
// acknowledged and is dropped. A gap that a later record knows to have been durable is Damage.
func readJournal(dir string, size uint64) ([]*record, error) {
	var records []*record
	for _, name := range segmentNames {
		data, err := os.ReadFile(filepath.Join(dir, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case len(data) < segmentBytes:
			return nil, damage(0, "%s is cut short", name)
		}
		records = append(records, scanSegment(data)...)
	}
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.entries[0].seq, b.entries[0].seq) })
	var tail []*record
	for _, r := range records {
		switch {
		case r.entries[0].seq == size+1:
			for i := range r.entries {
				if err := r.entries[i].open(); err != nil {
					return nil, err
				}
			}
			tail, size = append(tail, r), size+uint64(len(r.entries))
		case r.durable > size:
			return nil, damage(size+1, "it is gone from the journal, though later events show that it was durable")
		}
	}
	return tail, nil
}

// commitRecords moves records into bbolt.
func (db *database) commitRecords(records []*record) error {
	var entries []entry
	var blobs []Blob
	for _, r := range records {
		entries, blobs = append(entries, r.entries...), append(blobs, r.blobs...)
	}
	return db.commit(entries, compressBlobs(blobs))
}

// createSegment replaces a journal file by an empty one. The caller syncs the directory.
func createSegment(path string) (journalFile, error) {
	file, err := os.OpenFile(path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(make([]byte, segmentBytes)); err == nil {
		if err = file.Sync(); err == nil {
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return osJournalFile{file}, nil
}

func removeJournal(dir string) error {
	for _, name := range segmentNames {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
