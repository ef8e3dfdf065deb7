package eventlog

import (
	"cmp"
	"context"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/database"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/journal"
)

// Salvage is OpenLog for getting runs out of a store that may be damaged. It goes round damage to the
// journal, to bbolt's own structure and to the indexes, which Damage then reports. Events and blobs
// are checked as ever, but a run that was open may lack its last events, and the last runs may be absent.
func Salvage(ctx context.Context, path string) (*Log, error) {
	return openLog(path, func(l *Log, tail []*journal.Record) error {
		goRound := func(err error) error {
			if !damage.Is(err) {
				return err
			}
			l.damage = cmp.Or(l.damage, err)
			return nil
		}
		if flaw := cmp.Or(l.db.Flaw, l.db.ScanDerived()); flaw != nil {
			if err := cmp.Or(goRound(flaw), goRound(l.rebuild(ctx))); err != nil {
				return err
			}
		}
		return goRound(l.db.AddTail(tail))
	})
}

// Damage returns the first damage that Salvage went round, or nil. Only Verify finds all that there is.
func (l *Log) Damage() error { return l.damage }

// rebuild has the log read a private copy that is made from its events and blobs alone, if those are all there.
func (l *Log) rebuild(ctx context.Context) error {
	head, err := l.Head()
	if err != nil {
		return err
	}
	rebuilt, err := database.CreateScratch()
	if err != nil {
		return err
	}
	err = l.copyInto(ctx, rebuilt, func(*Event) bool { return false })
	if copied, headErr := rebuilt.Head(); err == nil && copied != head {
		err = cmp.Or(headErr, damage.At(0, "the events do not give the recorded root hash"))
	}
	if err == nil {
		l.db, rebuilt = rebuilt, l.db
	}
	return errors.Join(err, rebuilt.Close())
}
