package report

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

var soft, number = h.Class("soft"), h.Class("number")

// excerpt shortens text that may be anyone's, and shows the characters that would hide or reorder it.
func excerpt(text string, mostBytes int) g.Node {
	return g.Text(strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, args.ClipTo(text, mostBytes)))
}

func text(text string) g.Node { return excerpt(text, 1000) }

func textf(format string, values ...any) g.Node { return text(fmt.Sprintf(format, values...)) }

func code(value string) g.Node { return h.Code(text(value)) }

// tag is a label that is coloured by a status or a verdict.
func tag(kind, label string) g.Node {
	return h.Span(h.Class("tag "+kind), text(strings.ReplaceAll(label, "_", " ")))
}

func anchor(run *Run) string { return fmt.Sprint("run-", run.Number) }

// link is a run's number, which leads to its section if it has one.
func link(run *Run) g.Node {
	if run.Detail == nil {
		return textf("%d", run.Number)
	}
	return h.A(h.Href("#"+anchor(run)), textf("%d", run.Number))
}

func table(class string, heads, rows g.Node) g.Node {
	return h.Div(h.Class("scroll"), h.Table(h.Class(class), h.THead(h.Tr(heads)), h.TBody(rows)))
}

func head(name string) g.Node { return h.Th(text(name)) }

func numberHead(name string) g.Node { return h.Th(number, text(name)) }

func forceCell(guard *eventlog.Guard) g.Node {
	if guard == nil {
		return h.Td()
	}
	return h.Td(number, h.Title(fmt.Sprint(guard.PeakN)), textf("%.3f", guard.PeakN))
}

func counted[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func sentence(text string) string {
	if text == "" || text[0] > unicode.MaxASCII {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
