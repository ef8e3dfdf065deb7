package eventlog

import "slices"

// drain moves what is pending into bbolt. After a failure the journal still has it all.
func (s *Store) drain() error {
	s.draining.Lock()
	defer s.draining.Unlock()
	s.mu.Lock()
	batch, batchBytes := s.pending, s.pendingBytes
	if len(batch) > 0 && s.otherFree {
		s.active, s.offset, s.otherFree = 1-s.active, segmentHeaderBytes, false
	}
	s.drainSoon = false
	s.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	err := s.log.db.commitRecords(batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil && (err != nil || len(s.pending) > len(batch) && !s.drainSoon) {
		s.drainSoon = err != nil // so that appends do not hurry the retry
		s.drainTimer.Reset(drainDelay)
	}
	if err != nil {
		return s.commitFailed(err)
	}
	last := batch[len(batch)-1].entries
	s.durable = max(s.durable, last[len(last)-1].seq)
	s.pending = slices.Clone(s.pending[len(batch):])
	s.pendingBytes -= batchBytes
	s.otherFree = true
	for _, r := range batch {
		for _, e := range r.entries {
			if s.pendingKeys[e.event.Key] == e.event {
				delete(s.pendingKeys, e.event.Key)
			}
		}
	}
	return nil
}
