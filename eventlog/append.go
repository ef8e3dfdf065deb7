package eventlog

import (
	"errors"
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// SyncMode says when appended events reach stable storage. A killed process loses nothing in either.
type SyncMode string

const (
	// SyncAlways makes Append wait for it.
	SyncAlways SyncMode = "always"
	// SyncInterval lets a power cut lose the last 50 ms.
	SyncInterval SyncMode = "interval"
)

const (
	// The journal is drained this long after its first event, if it has not filled up by then.
	drainDelay = time.Second
	// syncDelay leaves half of SyncInterval's 50 ms for the sync itself.
	syncDelay = 25 * time.Millisecond
)

// journalLimits says how much a writer may leave in the journal.
type journalLimits struct {
	// Blobs beyond blobBytes in one record go straight to bbolt, ahead of their events.
	blobBytes int
	// Beyond drainBytes in the active segment, a drain starts in the background.
	drainBytes int64
	// With pendingBytes waiting, the writer drains the journal itself, or fails.
	pendingBytes int
}

var (
	// A call stays inside the part of a segment that was written in advance, where a sync is cheapest.
	callLimits = journalLimits{blobBytes: 256 << 10, drainBytes: segmentBytes / 2, pendingBytes: 8 << 20}
	// A batch is drained seldom, since each drain costs syncs, and has to wait before any call does.
	batchLimits = journalLimits{blobBytes: 2 << 20, drainBytes: 3 << 20, pendingBytes: 5 << 20}
)

// ErrUnknownOutcome is wrapped once a sync has failed. What was being written may or may not be stored.
var ErrUnknownOutcome = errors.New("a sync of the log failed, so its last events may or may not be stored; " +
	"the server must be restarted")

// Append records events, all or none, and fills in their Seq, Micros and Hash. An event with
// Start gets its own Seq as Run, and the events after it in the same Append join that run.
// The events must not be changed afterwards.
//
// After a nil error they survive a kill, and in SyncAlways mode a power cut too. After
// ErrUnknownOutcome they may survive. After any other error they are not in the log.
func (s *Store) Append(mode SyncMode, events ...*Event) error {
	if err := s.journal(callLimits, events); err != nil {
		return err
	}
	if mode != SyncInterval {
		return s.waitDurable(events[len(events)-1].Seq)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.syncSoon {
		s.syncSoon = true
		s.syncTimer.Reset(syncDelay)
	}
	return nil
}

// Write is Append for events that no reply depends on yet, such as a batch's trials. It causes no sync
// of its own. They are on stable storage after a later Append or Sync, or in about a second.
func (s *Store) Write(events ...*Event) error { return s.journal(batchLimits, events) }

func (s *Store) journal(limits journalLimits, events []*Event) error {
	r := &record{entries: make([]entry, len(events))}
	blobBytes := 0
	for _, e := range events {
		e.spill()
		for _, blob := range e.attached {
			r.blobs = append(r.blobs, blob)
			blobBytes += len(blob.Data)
		}
		e.attached = nil
	}
	if blobBytes > limits.blobBytes {
		if err := s.PutBlobs(r.blobs); err != nil {
			return err
		}
		r.blobs = nil
	}
	s.watchFiles()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil && s.pendingBytes > limits.pendingBytes {
		s.mu.Unlock()
		err := s.drain()
		s.mu.Lock()
		if err != nil {
			return err
		}
	}
	if s.stopped != nil {
		return s.stopped
	}
	if err := r.number(events, s.size); err != nil {
		return err
	}
	return s.write(r, limits)
}

// number makes entries of events that follow a log of the given size.
func (r *record) number(events []*Event, size uint64) error {
	now := time.Now().UnixMicro()
	for i, e := range events {
		e.Seq, e.Micros = size+uint64(i+1), now
		if e.Start != nil {
			e.Run = e.Seq
		} else if i > 0 {
			e.Run, e.Prev = events[i-1].Run, events[i-1].Hash
		}
		stored := content.Pack(e)
		if len(stored) > maxFrameBytes {
			return fmt.Errorf("the event has %d bytes, and the limit is %d", len(stored), maxFrameBytes)
		}
		e.Hash = leafHash(stored)
		r.entries[i] = entry{e.Seq, e.Hash, stored, e}
	}
	return nil
}

// write puts a record in the journal. The caller holds mu.
func (s *Store) write(r *record, limits journalLimits) error {
	encoded := r.encode(s.buffer, s.mark, s.durable)
	if len(encoded) <= segmentBytes {
		s.buffer = encoded
	}
	if _, err := s.segments[s.active].WriteAt(encoded, s.offset); err != nil {
		// What was there before could complete the part that got through. If this fails too, nothing got through.
		_, _ = s.segments[s.active].WriteAt([]byte{^s.mark[0]}, s.offset)
		return fmt.Errorf("writing the journal: %w", err)
	}
	s.offset += int64(len(encoded))
	s.unsynced[s.active] = true
	s.size += uint64(len(r.entries))
	for _, e := range r.entries {
		if e.event.Key != "" {
			s.pendingKeys[e.event.Key] = e.event
		}
	}
	s.pending = append(s.pending, r)
	s.pendingBytes += len(encoded)
	switch {
	case s.drainSoon:
	case s.offset > limits.drainBytes:
		s.drainSoon = true
		s.drainTimer.Reset(0)
	case len(s.pending) == 1:
		s.drainTimer.Reset(drainDelay)
	}
	return nil
}

// PutBlobs stores blobs durably, for events that are about to name them.
func (s *Store) PutBlobs(blobs []Blob) error {
	batch := s.NewBlobBatch()
	batch.Add(blobs...)
	return batch.Put()
}

// PutAttached stores what is attached to events ahead of them, and frees its memory.
func (s *Store) PutAttached(events ...*Event) error {
	var blobs []Blob
	for _, e := range events {
		blobs, e.attached = append(blobs, e.attached...), nil
	}
	return s.PutBlobs(blobs)
}

// AttachedBytes is the size of what is attached to the event, and not yet stored.
func (e *Event) AttachedBytes() (bytes int) {
	for _, blob := range e.attached {
		bytes += len(blob.Data)
	}
	return bytes
}

// commitFailed stops the store, unless the cause may pass. The caller holds mu.
func (s *Store) commitFailed(err error) error {
	err = fmt.Errorf("writing %s: %w", databaseName, err)
	if s.stopped == nil && (isDamage(err) || errors.Is(err, ErrUnknownOutcome)) {
		s.stopped = err
	}
	return err
}

// Stopped returns the reason why nothing more can be appended, or nil.
func (s *Store) Stopped() error {
	s.watchFiles()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopped
}

// Sync returns once everything written so far is on stable storage.
func (s *Store) Sync() error {
	s.mu.Lock()
	size := s.size
	s.syncSoon = false
	s.mu.Unlock()
	return s.waitDurable(size)
}

// waitDurable syncs the journal, unless a sync under way covers seq. Those who wait share the next one.
func (s *Store) waitDurable(seq uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.durable < seq {
		switch {
		case s.syncing:
			s.synced.Wait()
		case errors.Is(s.stopped, ErrUnknownOutcome):
			return s.stopped
		case s.stopped == ErrClosed:
			return errors.Join(ErrUnknownOutcome, s.stopped)
		default:
			s.syncJournal()
		}
	}
	return nil
}

// syncJournal is called with mu held, and releases it while the disk works.
func (s *Store) syncJournal() {
	covered, unsynced := s.size, s.unsynced
	s.syncing, s.unsynced = true, [2]bool{}
	s.mu.Unlock()
	var err error
	for i, segment := range s.segments {
		if unsynced[i] && err == nil {
			err = segment.SyncData()
		}
	}
	s.mu.Lock()
	if err == nil {
		s.durable = max(s.durable, covered)
	} else if s.stopped != ErrClosed {
		s.stopped = fmt.Errorf("%w (%w)", ErrUnknownOutcome, err)
	}
	s.syncing = false
	s.synced.Broadcast()
}
