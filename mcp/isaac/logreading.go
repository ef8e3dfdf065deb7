package isaac

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

const (
	// keptPerEnd is how many of the first distinct entries of a severity are
	// kept, and how many of the last. A reply has room for no more.
	keptPerEnd = 128
	// omissionNoticeBytes is room enough to say what was left out.
	omissionNoticeBytes = 200
)

// A logReading is what one pass over a log found.
type logReading struct {
	end          LogMark
	replaced     bool  // the mark was of another file, so this one was read from its start
	skippedBytes int64 // beyond maxScanBytes
	errors       entryPool
	warnings     entryPool
}

// An entryPool keeps the first and the last distinct entries of one severity:
// the likely cause and the present state.
type entryPool struct {
	total      int
	kept       []*repeatedEntry
	byIdentity map[uint64]*repeatedEntry
}

type repeatedEntry struct {
	text     excerpt // of the first occurrence
	identity uint64
	ordinal  int // of the first occurrence, among all warnings and errors
	count    int
}

func (r *logReading) total() int { return r.errors.total + r.warnings.total }

func (r *logReading) isClean() bool { return r.total() == 0 && r.skippedBytes == 0 }

func (r *logReading) add(e *entry) {
	if e.severity == severityError {
		r.errors.add(e, r.total())
	} else {
		r.warnings.add(e, r.total())
	}
}

func (p *entryPool) add(e *entry, ordinal int) {
	p.total++
	identity := e.identity.Sum64()
	if known := p.byIdentity[identity]; known != nil {
		known.count++
		return
	}
	if p.byIdentity == nil {
		p.byIdentity = map[uint64]*repeatedEntry{}
	}
	if len(p.kept) == 2*keptPerEnd {
		delete(p.byIdentity, p.kept[keptPerEnd].identity)
		p.kept = slices.Delete(p.kept, keptPerEnd, keptPerEnd+1)
	}
	added := &repeatedEntry{text: e.text.excerpt(), identity: identity, ordinal: ordinal, count: 1}
	p.kept = append(p.kept, added)
	p.byIdentity[identity] = added
}

// A shownEntry is an entry as it appears in a reply.
type shownEntry struct {
	ordinal int
	text    string
}

// choose takes entries from both ends inward for as long as they fit. It returns
// them with the room that remains and the number of occurrences left out.
func (p *entryPool) choose(r redactor, roomBytes int) (shown []shownEntry, remainingBytes, omitted int) {
	omitted = p.total
	for i := range p.kept {
		next := p.kept[len(p.kept)-1-i/2]
		if i%2 == 1 {
			next = p.kept[i/2]
		}
		text := "\n" + next.text.redacted(r).format(maxEntryBytes)
		if next.count > 1 {
			text += fmt.Sprintf("\n(repeated %d times)", next.count)
		}
		if len(text) <= roomBytes {
			shown = append(shown, shownEntry{next.ordinal, text})
			roomBytes -= len(text)
			omitted -= next.count
		}
	}
	return shown, roomBytes, omitted
}

// format lists the entries in the log's order, within limitBytes. Errors get
// room before warnings. scope says where the reading began.
func (r *logReading) format(scope string, redactor redactor, limitBytes int) string {
	var text strings.Builder
	text.WriteString(r.headline(scope))
	shownErrors, roomBytes, omittedErrors := r.errors.choose(redactor, limitBytes-text.Len()-omissionNoticeBytes)
	shownWarnings, _, omittedWarnings := r.warnings.choose(redactor, roomBytes)

	shown := slices.Concat(shownErrors, shownWarnings)
	slices.SortFunc(shown, func(a, b shownEntry) int { return cmp.Compare(a.ordinal, b.ordinal) })
	for _, e := range shown {
		text.WriteString(e.text)
	}
	if omittedErrors+omittedWarnings > 0 {
		fmt.Fprintf(&text, "\n[Cut for length: %s and %s. The log file has them all.]",
			wording.Count(omittedErrors, "error"), wording.Count(omittedWarnings, "warning"))
	}
	return text.String()
}

func (r *logReading) headline(scope string) string {
	switch {
	case r.skippedBytes > 0:
		scope = fmt.Sprintf("in its last %d MiB (the %d bytes before those were cut, unread)",
			maxScanBytes>>20, r.skippedBytes)
	case r.replaced:
		scope = "since it began (the file was replaced after the last execution began)"
	}
	if r.total() == 0 {
		return fmt.Sprintf("No warnings or errors in %s %s.", r.end.Path, scope)
	}
	errors, warnings := wording.Count(r.errors.total, "error"), wording.Count(r.warnings.total, "warning")
	return fmt.Sprintf("%s and %s in %s %s:", errors, warnings, r.end.Path, scope)
}
