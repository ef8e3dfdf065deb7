package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// page is the report with its totals.
type page struct {
	*Report
	Style     template.CSS
	Written   time.Time
	Replayer  *replay.Build
	Statuses  map[string]int
	Detailed  int
	Steps     int64
	Events    uint64
	Strongest *Run
}

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	build, err := replay.CurrentBuild()
	if err != nil {
		return err
	}
	p := &page{Report: r, Style: template.CSS(pageStyle), Written: time.Now(), Replayer: build, Statuses: map[string]int{}}
	for _, run := range r.Runs {
		p.add(run)
	}
	layout, err := template.New("page").Funcs(template.FuncMap{
		"counted": counted, "text": plain, "sentence": sentence,
		"clock":   func(t time.Time) string { return t.UTC().Format("15:04:05.000") },
		"date":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"newtons": func(force float64) string { return strconv.FormatFloat(force, 'f', 3, 64) },
		"words":   func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func (p *page) add(run *Run) {
	if run.Events > 0 {
		p.Statuses[run.Status()]++
	}
	p.Steps, p.Events = p.Steps+run.Steps, p.Events+run.Events
	if run.Detail != nil {
		p.Detailed++
	}
	if run.Guard != nil && (p.Strongest == nil || run.Guard.PeakN > p.Strongest.Guard.PeakN) {
		p.Strongest = run
	}
}

// Share is a run's peak force as a percentage of the highest.
func (p *page) Share(run *Run) int {
	if run.Guard.PeakN == 0 {
		return 0
	}
	return int(100 * run.Guard.PeakN / p.Strongest.Guard.PeakN)
}

func counted(number any, noun string) string {
	if fmt.Sprint(number) != "1" {
		noun += "s"
	}
	return fmt.Sprint(number, " ", noun)
}

// plain shortens a user's text, and shows the characters that would hide or reorder it.
func plain(most int, text any) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, args.ClipTo(fmt.Sprintf("%s", text), most))
}

func sentence(text string) string {
	if text == "" || text[0] > unicode.MaxASCII {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
