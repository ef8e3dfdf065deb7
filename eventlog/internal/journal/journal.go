// Package journal makes events durable with one write and one sync, long before they reach bbolt.
//
// The journal is two files, called segments, that take turns: records go to one while the other's move to bbolt.
// Both are made anew at each start, and written in full, so that a later sync has no metadata to flush.
// A segment is reused from its beginning, so it may hold stale records, which are known by their low seq.
// Every record begins with a random mark, which is drawn at the start and kept in each segment's header.
// So a user's data inside a record cannot pass for a record.
package journal

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
)

const (
	SegmentBytes = 512 << 10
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

var SegmentNames = [2]string{"journal.0", "journal.1"}

// scanSegment finds every whole record, also those beyond a torn one, and in a file that is cut short.
func scanSegment(name string, data []byte) (records []*Record, err error) {
	if len(data) < SegmentBytes {
		err = damage.At(0, "%s is cut short", name)
	}
	mark, intact := format.CutChecksum(nil, data[:min(len(data), segmentHeaderBytes)])
	if !intact || len(mark) != markBytes {
		return nil, cmp.Or(err, damage.At(0, "the header of %s is changed", name))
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

// Image has the bytes of each of the journal's files, or nil for one that is absent.
type Image [len(SegmentNames)][]byte

// Read copies the files of the journal in dir, which a writer may be changing.
func Read(dir string) (image Image, err error) {
	for i, name := range SegmentNames {
		image[i], err = os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return image, err
		}
	}
	return image, nil
}

// IsAbsent reports whether both files are missing.
func (j Image) IsAbsent() bool { return j[0] == nil && j[1] == nil }

// IsWhole reports whether both files are there.
func (j Image) IsWhole() bool { return j[0] != nil && j[1] != nil }

// HasSameMarks is false if a writer came or went between the two images.
func (j Image) HasSameMarks(other Image) bool { return j.startsLike(other, segmentHeaderBytes) }

// Equal reports whether the two images have the same bytes.
func (j Image) Equal(other Image) bool { return j.startsLike(other, math.MaxInt) }

func (j Image) startsLike(other Image, length int) bool {
	return slices.EqualFunc(j[:], other[:], func(a, b []byte) bool {
		return bytes.Equal(a[:min(len(a), length)], b[:min(len(b), length)])
	})
}

// After returns the records that continue a log of the given size. A torn tail was never
// acknowledged and is dropped. A gap that a later record knows to have been durable is Damage.
// With Damage, the records before it are still returned.
func (j Image) After(size uint64) ([]*Record, error) {
	var records []*Record
	var damaged error
	for i, data := range j {
		if data != nil {
			found, err := scanSegment(SegmentNames[i], data)
			records, damaged = append(records, found...), cmp.Or(damaged, err)
		}
	}
	tail, err := continuation(records, size)
	return tail, cmp.Or(damaged, err)
}

func continuation(records []*Record, size uint64) (tail []*Record, err error) {
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Entries[0].Seq, b.Entries[0].Seq) })
	for _, r := range records {
		switch {
		case r.Entries[0].Seq == size+1:
			for i := range r.Entries {
				if err := r.Entries[i].Open(); err != nil {
					return tail, err
				}
			}
			tail, size = append(tail, r), size+uint64(len(r.Entries))
		case r.durable > size:
			return tail, damage.At(size+1, "it is gone from the journal, though later events show that it was durable")
		}
	}
	return tail, nil
}

// Exists reports whether dir has either of the files.
func Exists(dir string) bool {
	return slices.ContainsFunc(SegmentNames[:], func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// Remove deletes the files, and syncs the directory. If they came back after a power cut, the records
// beyond a torn one, which were never acknowledged, could seem to continue a log that has grown since.
func Remove(dir string) error {
	for _, name := range SegmentNames {
		if err := disk.RemoveIfThere(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return disk.SyncPath(dir)
}
