package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/disk"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
)

// Writer appends records to a journal. It is not safe for concurrent use.
type Writer struct {
	Segments [len(SegmentNames)]File
	// Offset is where the next record goes in the active segment.
	Offset int64

	active    int
	otherFree bool // all that the other segment holds is in bbolt
	unsynced  [len(SegmentNames)]bool
	mark      recordMark
	buffer    []byte
}

// Create makes an empty journal in dir, in place of any that is there.
func Create(dir string) (w *Writer, err error) {
	w = &Writer{Offset: segmentHeaderBytes, otherFree: true}
	_, _ = rand.Read(w.mark[:]) // documented never to fail
	for i, name := range SegmentNames {
		if w.Segments[i], err = createSegment(filepath.Join(dir, name), w.mark); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	if err := disk.SyncPath(dir); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Append writes a record, without a sync, and returns its size. durable is the last seq that is known to be on
// stable storage. After an error, no reader will find the record.
func (w *Writer) Append(r *Record, durable uint64) (bytes int, err error) {
	encoded := r.encode(w.buffer, w.mark, durable)
	if len(encoded) <= SegmentBytes {
		w.buffer = encoded
	}
	segment := w.Segments[w.active]
	if _, err := segment.WriteAt(encoded, w.Offset); err != nil {
		// The record's first bytes may have been written, and the segment's old bytes may happen to equal the rest.
		// A reader would then find a whole record of a call that failed. So spoil the first byte of the record's mark.
		// If even that byte cannot be written, then the write above put nothing in the file either.
		_, _ = segment.WriteAt([]byte{^w.mark[0]}, w.Offset)
		return 0, fmt.Errorf("writing the journal: %w", err)
	}
	w.Offset += int64(len(encoded))
	w.unsynced[w.active] = true
	return len(encoded), nil
}

// TakeUnsynced returns the segments that were written since it was last called. The caller syncs them, and
// may do so while more records are appended.
func (w *Writer) TakeUnsynced() (segments []File) {
	for i, segment := range w.Segments {
		if w.unsynced[i] {
			segments, w.unsynced[i] = append(segments, segment), false
		}
	}
	return segments
}

// BeginDrain is called before the records so far are moved to bbolt. Later records go to the other segment,
// unless that still holds records which an earlier drain failed to move.
func (w *Writer) BeginDrain() {
	if w.otherFree {
		w.active, w.Offset, w.otherFree = 1-w.active, segmentHeaderBytes, false
	}
}

// EndDrain says that bbolt has every record from before BeginDrain, so that their segment may be reused.
func (w *Writer) EndDrain() { w.otherFree = true }

// Close leaves the files in place.
func (w *Writer) Close() error {
	var errs []error
	for _, segment := range w.Segments {
		if segment != nil {
			errs = append(errs, segment.Close())
		}
	}
	return errors.Join(errs...)
}

// File is what the journal asks of a file, so that tests can put faults beneath it.
type File interface {
	io.WriterAt
	io.Closer
	// SyncData returns once what was written would survive a power cut.
	SyncData() error
}

type osFile struct{ *os.File }

// createSegment replaces a journal file by an empty one. The caller syncs the directory.
func createSegment(path string, mark recordMark) (File, error) {
	file, err := os.OpenFile(path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	empty := make([]byte, SegmentBytes)
	copy(empty, format.WithChecksum(nil, mark[:]))
	if _, err = file.WriteAt(empty, 0); err == nil {
		if err = file.Sync(); err == nil {
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return osFile{file}, nil
}
