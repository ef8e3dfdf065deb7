package eventlog

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/bundle"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
)

// WriteBundle writes the chosen runs, with all that they need and what is said about them, and nothing of other runs.
// Damage to other runs does not stop it, unless that has lost a hash which the proof needs.
// batches names those that were asked for as a whole. It has their definitions and counts even if no trial is a run.
// A Store's own Log must not grow meanwhile.
func (l *Log) WriteBundle(ctx context.Context, w io.Writer, numbers []uint64, key *Key, batches ...uint64) error {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	ordered := make([]*Run, len(numbers))
	for i, number := range numbers {
		var err error
		if ordered[i], err = l.Run(number); err != nil {
			return err
		}
	}
	seal, err := l.Seal(key)
	if err != nil {
		return err
	}
	if seal.Signer != key.Public {
		return errors.New("a bundle can only be cut down by its signer, since its manifest is signed; " +
			"export from the store instead")
	}
	selection := &bundle.Selection{Seal: seal, Manifest: bundle.Manifest{Version: format.Version, Head: seal.Head, Runs: ordered}}
	if selection.Events, selection.Blobs, err = l.checkRuns(numbers); err != nil {
		return err
	}
	if err := l.selectRelated(selection, batches); err != nil {
		return err
	}
	return bundle.Write(ctx, w, l.db, selection, key)
}

// selectRelated adds what lies outside the selected runs and concerns them or their batches: events and tallies.
func (l *Log) selectRelated(selection *bundle.Selection, batches []uint64) error {
	m := &selection.Manifest
	chosen, subjects := map[uint64]bool{}, slices.Clone(batches)
	m.Tallies = map[uint64]*Tally{}
	for _, run := range m.Runs {
		chosen[run.Number] = true
		subjects = append(subjects, run.Number, run.Batch)
	}
	needed := newBlobSet(l)
	for _, hash := range selection.Blobs {
		needed.seen[hash] = true
	}
	for _, subject := range slices.Compact(slices.Sorted(slices.Values(subjects))) {
		if subject == 0 {
			continue
		}
		events, err := l.eventsAbout(subject, slices.Contains(batches, subject), chosen, m.Tallies)
		if err != nil {
			return err
		}
		for _, e := range events {
			blobs, err := needed.add(e)
			if err != nil {
				return err
			}
			m.About, selection.Blobs = append(m.About, e.Seq), append(selection.Blobs, blobs...)
		}
	}
	slices.Sort(m.About)
	selection.Events = slices.Sorted(slices.Values(append(selection.Events, m.About...)))
	return nil
}

// eventsAbout returns the events that a bundle shows about a run or a batch, and adds a batch's counts to tallies.
// It leaves out the replies to a batch's calls. The trials that could not start are shown only if all the others are chosen.
// The call that defines the batch tells every trial's config, so it needs more: that the batch was asked for
// as a whole, or that its study has no other trial, here or in another shard. A recorded script's command plans no
// trial and may hold a secret, so it is never shown.
func (l *Log) eventsAbout(subject uint64, asWhole bool, chosen map[uint64]bool, tallies map[uint64]*Tally) ([]*Event, error) {
	var omitted *Run
	if !chosen[subject] {
		tally, err := l.Tally(subject)
		if err != nil {
			return nil, err
		}
		if tally != nil {
			tallies[subject] = tally
			asWhole = !tally.Study.Open && (asWhole || tally.Finished() >= tally.Study.Size-tally.Study.Lacking)
		}
		if omitted, err = First(l.Runs(RunQuery{Batch: subject, Except: chosen})); err != nil {
			return nil, err
		}
	}
	events, err := Collect(where(l.Events(EventQuery{About: subject}), func(e *Event) bool {
		return !e.IsHalfOfCall() && (e.Trial == nil || omitted == nil)
	}))
	if err != nil || !asWhole || omitted != nil {
		return events, err
	}
	definition, err := l.Event(subject)
	if errors.Is(err, ErrNotFound) {
		return events, nil
	}
	return append(events, definition), err
}

// openBundle reads a bundle, and verifies it.
func openBundle(path string) (*Log, error) {
	contents, err := bundle.Read(path)
	if err != nil {
		return nil, err
	}
	l := &Log{db: contents.DB, path: path, bundle: contents.Seal}
	if err := l.verifyBundle(contents); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// verifyBundle also takes from the manifest which runs had ended, and the tallies.
func (l *Log) verifyBundle(contents *bundle.Contents) error {
	if _, err := l.Verify(context.Background(), nil, nil); err != nil {
		return err
	}
	runs, err := Collect(l.Runs(RunQuery{}))
	if err != nil {
		return err
	}
	manifest, err := contents.CheckManifest(runs)
	if err != nil {
		return err
	}
	l.tallies = manifest.Tallies
	for _, run := range runs {
		if run.Ended {
			l.ended = append(l.ended, run.Number)
		}
	}
	return l.db.EndRuns(l.ended)
}
