package eventlog

import (
	"cmp"
	"context"
	"errors"
)

// Salvage is OpenLog for getting runs out of a store that may be damaged. It goes round damage to the
// journal, to bbolt's own structure and to the indexes, which Damage then reports. Events and blobs
// are checked as ever, but a run that was open may lack its last events, and the last runs may be absent.
func Salvage(ctx context.Context, path string) (*Log, error) {
	return openLog(path, func(l *Log, tail []*record) error {
		goRound := func(err error) error {
			if !isDamage(err) {
				return err
			}
			l.damage = cmp.Or(l.damage, err)
			return nil
		}
		if flaw := cmp.Or(l.db.flaw, l.db.scanDerived()); flaw != nil {
			if err := cmp.Or(goRound(flaw), goRound(l.rebuild(ctx))); err != nil {
				return err
			}
		}
		return goRound(l.addTail(tail))
	})
}

// Damage returns the first damage that Salvage went round, or nil. Only Verify finds all that there is.
func (l *Log) Damage() error { return l.damage }

// scanDerived checks the pages and checksums of the runs and the index.
func (db *database) scanDerived() error {
	pass := func(*transaction, []byte, []byte) error { return nil }
	return cmp.Or(db.snapshot.runsErr, db.scan(runsBucket, pass), db.scan(indexBucket, pass))
}

// rebuild has the log read a private copy that is made from its events and blobs alone, if those are all there.
func (l *Log) rebuild(ctx context.Context) error {
	head, err := l.Head()
	if err != nil {
		return err
	}
	rebuilt, err := createScratch()
	if err != nil {
		return err
	}
	err = l.copyInto(ctx, rebuilt, func(*Event) bool { return false })
	if copied, headErr := rebuilt.head(); err == nil && copied != head {
		err = cmp.Or(headErr, damage(0, "the events do not give the recorded root hash"))
	}
	if err == nil {
		l.db, rebuilt = rebuilt, l.db
	}
	return errors.Join(err, rebuilt.close())
}
