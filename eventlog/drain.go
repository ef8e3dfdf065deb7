package eventlog

import "slices"

// drain moves what is pending into bbolt. After a failure the journal still has it all.
func (s *Store) drain() error {
	s.draining.Lock()
	defer s.draining.Unlock()
	s.mu.Lock()
	records, recordBytes := s.pending, s.pendingBytes
	if len(records) > 0 {
		s.writer.BeginDrain()
	}
	s.drainSoon = false
	s.mu.Unlock()
	if len(records) == 0 {
		return nil
	}
	err := s.log.db.CommitRecords(records)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil && (err != nil || len(s.pending) > len(records) && !s.drainSoon) {
		s.drainSoon = err != nil // so that appends do not hurry the retry
		s.drainTimer.Reset(drainDelay)
	}
	if err != nil {
		return s.commitFailed(err)
	}
	last := records[len(records)-1].Entries
	s.durable = max(s.durable, last[len(last)-1].Seq)
	s.pending = slices.Clone(s.pending[len(records):])
	s.pendingBytes -= recordBytes
	s.writer.EndDrain()
	for _, r := range records {
		for _, e := range r.Entries {
			if s.pendingKeys[e.Event.Key] == e.Event {
				delete(s.pendingKeys, e.Event.Key)
			}
		}
	}
	return nil
}
