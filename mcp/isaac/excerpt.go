package isaac

import (
	"fmt"
	"strings"
)

// cutNoticeBytes is room enough for the notice that format puts in a gap.
const cutNoticeBytes = 48

// An excerpt is a text that may have lost its middle. Both ends are kept because
// a traceback or a long output says most there. With no gap, Tail is empty.
type excerpt struct {
	Head     string `json:"head"`
	GapBytes int    `json:"gap"`
	Tail     string `json:"tail"`
}

// redacted makes e safe to show. The gap may have split a token, so it is
// widened by a token's length on each side.
func (e excerpt) redacted(r redactor) excerpt {
	e.Head = r.redact(strings.ToValidUTF8(e.Head, "\uFFFD"))
	e.Tail = r.redact(strings.ToValidUTF8(e.Tail, "\uFFFD"))
	if e.GapBytes == 0 {
		return e
	}
	return e.keep(len(e.Head)-len(r.token), len(e.Tail)-len(r.token))
}

// keep widens the gap until at most the given bytes remain on each side. It
// drops any character that it splits.
func (e excerpt) keep(headBytes, tailBytes int) excerpt {
	head := strings.ToValidUTF8(e.Head[:min(max(headBytes, 0), len(e.Head))], "")
	tail := strings.ToValidUTF8(e.Tail[len(e.Tail)-min(max(tailBytes, 0), len(e.Tail)):], "")
	dropped := len(e.Head) - len(head) + len(e.Tail) - len(tail)
	return excerpt{Head: head, GapBytes: e.GapBytes + dropped, Tail: tail}
}

// size is the limit under which format cuts nothing more.
func (e excerpt) size() int {
	if e.GapBytes == 0 {
		return len(e.Head)
	}
	return len(e.Head) + cutNoticeBytes + len(e.Tail)
}

// format returns at most limitBytes of e, and says how much is missing.
func (e excerpt) format(limitBytes int) string {
	if e.size() > limitBytes {
		if e.GapBytes == 0 {
			middle := len(e.Head) / 2
			e = excerpt{Head: e.Head[:middle], Tail: e.Head[middle:]}
		}
		half := (limitBytes - cutNoticeBytes) / 2
		e = e.keep(half, half)
	}
	if e.GapBytes == 0 {
		return e.Head
	}
	return fmt.Sprintf("%s\n[... %d bytes cut ...]\n%s", e.Head, e.GapBytes, e.Tail)
}

// An excerptBuffer builds an excerpt of a text of any length in constant memory.
type excerptBuffer struct {
	sideBytes int // the least that is kept of each end
	kept      []byte
	gapBytes  int
}

func (b *excerptBuffer) reset() {
	b.kept, b.gapBytes = b.kept[:0], 0
}

func (b *excerptBuffer) write(text []byte) {
	b.kept = append(b.kept, text...)
	if len(b.kept) > 4*b.sideBytes {
		b.gapBytes += len(b.kept) - 2*b.sideBytes
		b.kept = append(b.kept[:b.sideBytes], b.kept[len(b.kept)-b.sideBytes:]...)
	}
}

func (b *excerptBuffer) excerpt() excerpt {
	if b.gapBytes == 0 {
		return excerpt{Head: string(b.kept)}
	}
	return excerpt{Head: string(b.kept[:b.sideBytes]), GapBytes: b.gapBytes, Tail: string(b.kept[b.sideBytes:])}
}
