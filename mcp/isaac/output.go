package isaac

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// executionLogBytes is the log's share of an execution's reply.
	executionLogBytes = 7000
	// framingBytes is room for a reply's labels and one-line notes.
	framingBytes = 400
)

// A section is one of the texts that an execution produced.
type section struct {
	label      string
	text       excerpt
	limitBytes int
}

// finished lays out the reply to code that ran to its end or raised.
func (b *Bridge) finished(execution report, start LogMark) Result {
	end, notes := b.loggedSince(start)
	if execution.Unfinished > 0 {
		notes = append(notes, describeUnfinished(execution.Unfinished))
	}
	sections := []*section{
		{text: execution.Stdout},
		{label: "stderr:\n", text: execution.Stderr},
		{label: "Value: ", text: execution.Value},
		{label: "The code raised an exception:\n", text: execution.Traceback},
	}
	sections = slices.DeleteFunc(sections, func(s *section) bool { return s.text.size() == 0 })
	for _, s := range sections {
		s.text = s.text.redacted(b.redactor)
	}
	shareRoom(sections, MaxTextBytes-framingBytes-len(strings.Join(notes, "")))

	var paragraphs []string
	for _, s := range sections {
		paragraphs = append(paragraphs, s.label+strings.TrimSuffix(s.text.format(s.limitBytes), "\n"))
	}
	if len(paragraphs) == 0 {
		paragraphs = []string{"The code ran and printed nothing."}
	}
	outcome := Ran
	if execution.Raised {
		outcome = Raised
	}
	return b.result(outcome, end, append(paragraphs, notes...)...)
}

// shareRoom gives each section an equal share and passes on what the short ones
// leave, so that a flood of output cannot push out the traceback.
func shareRoom(sections []*section, roomBytes int) {
	bySize := slices.SortedFunc(slices.Values(sections), func(a, b *section) int {
		return cmp.Compare(a.text.size(), b.text.size())
	})
	for i, s := range bySize {
		s.limitBytes = min(s.text.size(), roomBytes/(len(bySize)-i))
		roomBytes -= s.limitBytes
	}
}

// loggedSince returns the log's end, and a paragraph about what was logged after
// start unless that is known to be nothing.
func (b *Bridge) loggedSince(start LogMark) (LogMark, []string) {
	reading, err := readLog(start)
	switch {
	case err != nil:
		return LogMark{Path: start.Path}, []string{describeUnreadable(err)}
	case reading.isClean():
		return reading.end, nil
	}
	return reading.end, []string{reading.format("since this execution began", b.redactor, executionLogBytes)}
}
