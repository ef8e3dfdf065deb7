package eventlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// manifest states what links and proofs cannot: where each run of a bundle ends, which events from
// outside the runs come with them, and how the trials that are left out ended.
type manifest struct {
	version int
	head    Head
	runs    []*Run
	// about has the numbers of the events outside the runs, ascending.
	about   []uint64
	tallies map[uint64]*Tally
}

const tallyPrefix = "batch "

func (m *manifest) text() string {
	var text strings.Builder
	text.WriteString(bundlePrefix)
	if m.version > 1 {
		fmt.Fprintf(&text, "%d ", m.version)
	}
	fmt.Fprintf(&text, "manifest\n%d %s\n", m.head.Size, m.head.Root)
	for _, run := range m.runs {
		state := "open"
		if run.Ended {
			state = "ended"
		}
		fmt.Fprintf(&text, "%d %d %s %s\n", run.Number, run.Last, run.LastHash, state)
	}
	for _, seq := range m.about {
		fmt.Fprintf(&text, "about %d\n", seq)
	}
	for _, batch := range slices.Sorted(maps.Keys(m.tallies)) {
		line, _ := json.Marshal(m.tallies[batch]) // an outcome is valid UTF-8
		fmt.Fprintf(&text, "%s%s\n", tallyPrefix, line)
	}
	return text.String()
}

// findContext returns the events that go with the manifest's runs, and notes them and the batches' tallies.
func (m *manifest) findContext(l *Log, batches []uint64) (context []*Event, err error) {
	chosen, subjects := map[uint64]bool{}, slices.Clone(batches)
	m.tallies = map[uint64]*Tally{}
	for _, run := range m.runs {
		chosen[run.Number] = true
		subjects = append(subjects, run.Number, run.Batch)
	}
	for _, subject := range slices.Compact(slices.Sorted(slices.Values(subjects))) {
		if subject == 0 {
			continue
		}
		events, err := m.eventsAbout(l, subject, chosen)
		if err != nil {
			return nil, err
		}
		context = append(context, events...)
	}
	for _, e := range context {
		m.about = append(m.about, e.Seq)
	}
	slices.Sort(m.about)
	return context, nil
}

// eventsAbout leaves out a batch's calls, which show every trial. The trials that could not
// start come only with all the others.
func (m *manifest) eventsAbout(l *Log, subject uint64, chosen map[uint64]bool) ([]*Event, error) {
	var omitted *Run
	if !chosen[subject] {
		tally, err := l.Tally(subject)
		if err != nil {
			return nil, err
		}
		if tally != nil {
			m.tallies[subject] = tally
		}
		if omitted, err = First(l.Runs(RunQuery{Batch: subject, Except: chosen})); err != nil {
			return nil, err
		}
	}
	return Collect(where(l.Events(EventQuery{About: subject}), func(e *Event) bool {
		return !e.Intent && e.Completes == 0 && (e.Trial == nil || omitted == nil)
	}))
}

// parseTallies reads a signed manifest's. A line that is no tally is left for the comparison of the texts to find.
func parseTallies(lines []string) map[uint64]*Tally {
	tallies := map[uint64]*Tally{}
	for _, line := range lines {
		tally := &Tally{}
		if text, isTally := strings.CutPrefix(line, tallyPrefix); isTally && json.Unmarshal([]byte(text), tally) == nil {
			tallies[tally.Batch] = tally
		}
	}
	return tallies
}
