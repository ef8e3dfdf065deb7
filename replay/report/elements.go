package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

var soft, number = h.Class("soft"), h.Class("number")

// excerpt shortens text that may be anyone's, and shows the characters that would hide or reorder it.
func excerpt(text string, mostBytes int) g.Node {
	return g.Text(wording.Printable(args.ClipTo(text, mostBytes)))
}

func text(text string) g.Node { return excerpt(text, 1000) }

func textf(format string, values ...any) g.Node { return text(fmt.Sprintf(format, values...)) }

func code(value string) g.Node { return h.Code(text(value)) }

// tone is a class that colours something. Only a program's own success is green: a sound record says nothing of the experiment.
type tone string

const (
	neutral tone = "neutral"
	good    tone = "good"
	warning tone = "warning"
	bad     tone = "bad"
)

var inks = map[tone]string{neutral: "#52606d", good: "#14866d", warning: "#d97a00", bad: "#c81e1e"}

func toneOf(ending string) tone {
	switch ending {
	case study.Success:
		return good
	case eventlog.StatusOK:
		return neutral
	case eventlog.StatusError:
		return bad
	}
	return warning
}

func tag(t tone, label string) g.Node { return h.Span(h.Class("tag "+string(t)), excerpt(label, 60)) }

func endingTag(ending string) g.Node { return tag(toneOf(ending), ending) }

// resultTags gives the outcome its colour, and the status only where it adds something.
func resultTags(result *study.Trial) g.Node {
	if result == nil {
		return nil
	}
	wentOn := result.Status == eventlog.StatusTripped && result.Outcome != ""
	return g.Group{endingTag(result.Ending()), g.If(wentOn, h.Small(soft, text(" with a trip")))}
}

func verdictTone(verdict string) tone {
	switch verdict {
	case replay.Identical, replay.Consistent:
		return neutral
	case replay.DifferentEngine:
		return warning
	}
	return bad
}

func verdictTag(prefix, verdict string) g.Node {
	return tag(verdictTone(verdict), prefix+strings.ReplaceAll(verdict, "_", " "))
}

func (r *run) anchor() string {
	if r.record.place == 0 {
		return fmt.Sprint("run-", r.Number)
	}
	return fmt.Sprintf("run-%d-%d", r.record.place, r.Number)
}

// link leads to a run's section, if there is a run and it has one.
func link(to *run, label string) g.Node {
	if to == nil || to.detail == nil {
		return text(label)
	}
	return h.A(h.Href("#"+to.anchor()), text(label))
}

func table(class string, heads, rows g.Node) g.Node {
	return h.Div(h.Class("scroll"), h.Table(h.Class(class), h.THead(h.Tr(heads)), h.TBody(rows)))
}

func head(name string) g.Node { return h.Th(excerpt(name, 60)) }

func numberHead(name string) g.Node { return h.Th(number, excerpt(name, 60)) }

func countCell[N int | int64 | uint64](n N) g.Node { return h.Td(number, textf("%d", n)) }

func valueCell(value float64) g.Node { return h.Td(number, rounded(value)) }

// rounded has the digits that a person needs, and all of them under the pointer.
func rounded(value float64) g.Node {
	return h.Span(h.Title(fmt.Sprint(value)), text(wording.Number(value)))
}

func newtons(force float64) g.Node { return g.Group{rounded(force), text(" N")} }

func forceCell(force float64) g.Node {
	return h.Td(number, h.Title(fmt.Sprint(force)), textf("%.2f", force))
}

// stringOrFraction matches a string too, so that digits inside one are left alone.
var stringOrFraction = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|\d+\.\d{7,}(?:[eE][-+]?\d+)?`)

// roundedJSON cuts long fractions to six digits, which still tell a position from its nominal value.
func roundedJSON(value string) string {
	return stringOrFraction.ReplaceAllStringFunc(value, func(token string) string {
		if fraction, err := strconv.ParseFloat(token, 64); err == nil {
			return strconv.FormatFloat(fraction, 'g', 6, 64)
		}
		return token
	})
}

// setting shows JSON, with all its digits under the pointer.
func setting(value string) g.Node {
	shown := roundedJSON(value)
	return h.Code(g.If(shown != value, h.Title(wording.Printable(args.ClipTo(value, 1000)))), text(shown))
}

func pValue(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.*f", max(2, int(-math.Floor(math.Log10(p)))), p)
}

func barCell(t tone, fraction float64) g.Node {
	return h.Td(h.Class("bar"), h.Span(h.Style(fmt.Sprintf("width:%.0f%%;background:%s", 100*fraction, inks[t]))))
}

func percent(fraction float64) string { return wording.Percent(fraction, 0) }

// interval has a decimal, so that an end just short of a criterion does not read as meeting it.
func interval(rate stats.Rate) string {
	return wording.Percent(rate.Low, 1) + " to " + wording.Percent(rate.High, 1)
}

func fact(name string, value g.Node) g.Node { return g.Group{h.Dt(text(name)), h.Dd(value)} }

// folded is open at first only if it is short.
func folded(short bool, title string, content ...g.Node) g.Node {
	return h.Details(g.If(short, g.Attr("open")), h.Summary(text(title)), g.Group(content))
}

func bullets(lines []string) g.Node {
	return h.Ul(g.Map(lines, func(line string) g.Node { return h.Li(text(sentence(line))) }))
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// sentence leaves a file's name as it is.
func sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if text == "" || text[0] > unicode.MaxASCII || strings.Contains(word, ".") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
