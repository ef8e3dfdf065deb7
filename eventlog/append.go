package eventlog

import (
	"errors"
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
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
	callLimits = journalLimits{blobBytes: 256 << 10, drainBytes: journal.SegmentBytes / 2, pendingBytes: 8 << 20}
	// Trials are drained seldom, since each drain costs syncs. Their pendingBytes is the lower, so they wait before calls do.
	trialLimits = journalLimits{blobBytes: 2 << 20, drainBytes: 512 << 10, pendingBytes: 2 << 20}
)

// Append records events, all or none, and fills in their Seq, Micros and Hash. An event with
// Start gets its own Seq as Run, and the events after it in the same Append join that run.
// The events must not be changed afterwards.
//
// After a nil error they survive a kill, and in SyncAlways mode a power cut too. After
// ErrUnknownOutcome they may survive. After any other error they are not in the log.
func (s *Store) Append(mode SyncMode, events ...*Event) error {
	if err := s.appendWithin(callLimits, events); err != nil {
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
func (s *Store) Write(events ...*Event) error { return s.appendWithin(trialLimits, events) }

func (s *Store) appendWithin(limits journalLimits, events []*Event) error {
	r := &journal.Record{}
	blobBytes := 0
	for _, e := range events {
		e.Spill()
		for _, blob := range e.TakeAttached() {
			r.Blobs = append(r.Blobs, blob)
			blobBytes += len(blob.Data)
		}
	}
	if blobBytes > limits.blobBytes {
		if err := s.PutBlobs(r.Blobs); err != nil {
			return err
		}
		r.Blobs = nil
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
	var err error
	if r.Entries, err = event.NewEntries(events, s.size); err != nil {
		return err
	}
	return s.write(r, limits)
}

// write puts a record in the journal. The caller holds mu.
func (s *Store) write(r *journal.Record, limits journalLimits) error {
	recordBytes, err := s.writer.Append(r, s.durable)
	if err != nil {
		return err
	}
	s.size += uint64(len(r.Entries))
	for _, e := range r.Entries {
		if e.Event.Key != "" {
			s.pendingKeys[e.Event.Key] = e.Event
		}
	}
	s.pending = append(s.pending, r)
	s.pendingBytes += recordBytes
	switch {
	case s.drainSoon:
	case s.writer.Offset > limits.drainBytes:
		s.drainSoon = true
		s.drainTimer.Reset(0)
	case len(s.pending) == 1:
		s.drainTimer.Reset(drainDelay)
	}
	return nil
}

// commitFailed stops the store, unless the cause may pass. The caller holds mu.
func (s *Store) commitFailed(err error) error {
	err = fmt.Errorf("writing %s: %w", database.FileName, err)
	if s.stopped == nil && (damage.Is(err) || errors.Is(err, ErrUnknownOutcome)) {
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
	covered, unsynced := s.size, s.writer.TakeUnsynced()
	s.syncing = true
	s.mu.Unlock()
	var err error
	for _, segment := range unsynced {
		if err == nil {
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
