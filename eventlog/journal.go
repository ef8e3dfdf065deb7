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
// each start. Within one start, a stale record is known by its low seq. Records begin with a
// mark that is drawn at the start and kept in each file's header, so no user's data can pass for one.

const (
	segmentBytes = 512 << 10
	markBytes    = 8
	// A segment's header is the mark and its CRC-32C.
	segmentHeaderBytes = markBytes + 4

	// A record's header is the mark, the CRC-32C of all that follows it, the length of the frames,
	// the first event's seq, and the last seq that was durable when the record was written.
	checksumAt        = markBytes
	lengthAt          = checksumAt + 4
	seqAt             = lengthAt + 4
	durableAt         = seqAt + 8
	recordHeaderBytes = durableAt + 8
)

type recordMark [markBytes]byte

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

// encode returns the record's bytes, in buffer if they fit.
func (r *record) encode(buffer []byte, mark recordMark, durable uint64) []byte {
	b := append(append(buffer[:0], mark[:]...), make([]byte, 8)...)
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, r.entries[0].seq), durable)
	for _, blob := range r.blobs {
		b = appendFrame(b, frameBlob, blob.Data)
	}
	for _, e := range r.entries {
		b = appendFrame(b, frameEvent, e.stored)
	}
	binary.LittleEndian.PutUint32(b[lengthAt:], uint32(len(b)-recordHeaderBytes))
	binary.LittleEndian.PutUint32(b[checksumAt:], crc32.Checksum(b[lengthAt:], castagnoli))
	return b
}

// parseRecord reads the record at the start of data. It returns nil if there is no whole one.
func parseRecord(data []byte) (r *record, length int) {
	if len(data) < recordHeaderBytes {
		return nil, 0
	}
	length = recordHeaderBytes + int(binary.LittleEndian.Uint32(data[lengthAt:]))
	sum := binary.LittleEndian.Uint32(data[checksumAt:])
	if length > len(data) || crc32.Checksum(data[lengthAt:length], castagnoli) != sum {
		return nil, 0
	}
	r = &record{durable: binary.LittleEndian.Uint64(data[durableAt:])}
	seq := binary.LittleEndian.Uint64(data[seqAt:])
	for frames := bytes.NewReader(data[recordHeaderBytes:length]); frames.Len() > 0; {
		kind, payload, err := readFrame(frames)
		switch {
		case err == nil && kind == frameBlob:
			r.blobs = append(r.blobs, Blob{content.Sum(payload), payload})
		case err == nil && kind == frameEvent && len(payload) > 0:
			r.entries = append(r.entries, entry{seq: seq, hash: leafHash(payload), stored: payload})
			seq++
		default:
			return nil, 0
		}
	}
	if len(r.entries) == 0 {
		return nil, 0
	}
	return r, length
}

// scanSegment finds every whole record, also those beyond a torn one, and in a file that is cut short.
func scanSegment(name string, data []byte) (records []*record, err error) {
	if len(data) < segmentBytes {
		err = damage(0, "%s is cut short", name)
	}
	mark, intact := checked(nil, data[:min(len(data), segmentHeaderBytes)])
	if !intact || len(mark) != markBytes {
		return nil, cmp.Or(err, damage(0, "the header of %s is changed", name))
	}
	for data = data[segmentHeaderBytes:]; ; {
		start := bytes.Index(data, mark)
		if start < 0 {
			return records, err
		}
		r, length := parseRecord(data[start:])
		if r != nil {
			records = append(records, r)
		}
		data = data[start+max(length, 1):]
	}
}

// journalImage has the bytes of each of the journal's files, or nil for one that is absent.
type journalImage [len(segmentNames)][]byte

func readJournal(dir string) (image journalImage, err error) {
	for i, name := range segmentNames {
		image[i], err = os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return image, err
		}
	}
	return image, nil
}

func (j journalImage) isAbsent() bool { return j[0] == nil && j[1] == nil }

func (j journalImage) isWhole() bool { return j[0] != nil && j[1] != nil }

// startsLike compares the first bytes of two images' files.
func (j journalImage) startsLike(other journalImage, length int) bool {
	return slices.EqualFunc(j[:], other[:], func(a, b []byte) bool {
		return bytes.Equal(a[:min(len(a), length)], b[:min(len(b), length)])
	})
}

// after returns the records that continue a log of the given size. A torn tail was never
// acknowledged and is dropped. A gap that a later record knows to have been durable is Damage.
// With Damage, the records before it are still returned.
func (j journalImage) after(size uint64) ([]*record, error) {
	var records []*record
	var damaged error
	for i, data := range j {
		if data != nil {
			found, err := scanSegment(segmentNames[i], data)
			records, damaged = append(records, found...), cmp.Or(damaged, err)
		}
	}
	tail, err := continuation(records, size)
	return tail, cmp.Or(damaged, err)
}

func continuation(records []*record, size uint64) (tail []*record, err error) {
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.entries[0].seq, b.entries[0].seq) })
	for _, r := range records {
		switch {
		case r.entries[0].seq == size+1:
			for i := range r.entries {
				if err := r.entries[i].open(); err != nil {
					return tail, err
				}
			}
			tail, size = append(tail, r), size+uint64(len(r.entries))
		case r.durable > size:
			return tail, damage(size+1, "it is gone from the journal, though later events show that it was durable")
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
func createSegment(path string, mark recordMark) (journalFile, error) {
	file, err := os.OpenFile(path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	empty := make([]byte, segmentBytes)
	copy(empty, withChecksum(nil, mark[:]))
	if _, err = file.WriteAt(empty, 0); err == nil {
		if err = file.Sync(); err == nil {
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return osJournalFile{file}, nil
}

func hasJournal(dir string) bool {
	return slices.ContainsFunc(segmentNames[:], func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// removeJournal is durable, since the records beyond a torn one must never meet a log that has grown up to them.
func removeJournal(dir string) error {
	for _, name := range segmentNames {
		if err := removeIfThere(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return syncPath(dir)
}
