package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// The page is built from nodes that escape their text. html/template would do the same, but its calls
// by reflection stop the linker from dropping unused methods, which costs every server 5 MB.

//go:embed page.css
var pageStyle string

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	build, err := replay.CurrentBuild()
	if err != nil {
		return err
	}
	title := "Audit report: " + r.Record
	if !r.Passed() {
		title = "Not passed: " + title
	}
	page := h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content("default-src 'none'; img-src data:; style-src 'unsafe-inline'")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(title)), h.StyleEl(g.Raw(pageStyle))),
		h.Body(
			h.H1(text("Simulation audit report")),
			h.P(soft, text("From "), code(r.Record), textf(", written %s by mujoco-mcp %s. Everything here is simulated; nothing was measured on hardware.", date(time.Now()), build.Version)),
			r.verdict(),
			h.Div(h.Class("checks"), r.hashCheck(), r.replayCheck(build)),
			g.Iff(len(r.Runs) > 0, r.overview),
			g.Map(r.detailed(), r.section),
			advice())))
	out := bufio.NewWriter(w)
	if err := page.Render(out); err != nil {
		return err
	}
	return out.Flush()
}

func (r *Report) detailed() (runs []*Run) {
	for _, run := range r.Runs {
		if run.Detail != nil {
			runs = append(runs, run)
		}
	}
	return runs
}

func (r *Report) verdict() g.Node {
	return h.Div(h.ID("verdict"), h.Class(map[bool]string{true: "headline pass", false: "headline fail"}[r.Passed()]), text(r.Headline()),
		g.If(!r.Verification.OK, h.P(text("Nothing below should be relied on."))),
		g.If(r.Passed() && !r.Verification.Anchored,
			h.P(text("It was not checked against a seal or a key from elsewhere, so this shows that it is consistent, and not that it is the original."))))
}

func (r *Report) hashCheck() g.Node {
	outcome := tag("failed", "failed")
	if r.Verification.OK {
		outcome = tag(eventlog.StatusOK, "verified")
	}
	return h.Section(h.ID("verify"), h.H2(text("Hashes "), outcome),
		h.Ul(g.Map(r.Verification.Findings, func(finding string) g.Node { return h.Li(text(sentence(finding))) })))
}

func (r *Report) replayCheck(build *replay.Build) g.Node {
	const mostListed = 5
	var outcome, findings g.Node
	switch failed := r.Unreproduced(); {
	case len(r.Runs) == 0:
		outcome, findings = tag("failed", "not possible"), h.Li(text("No run could be read"))
	case len(failed) > 0:
		outcome, findings = tag("failed", "not identical"), g.Group{
			g.Map(failed[:min(len(failed), mostListed)], func(run *Run) g.Node { return h.Li(text("Run "), link(run), text(": "+run.Problem)) }),
			g.If(len(failed) > mostListed, h.Li(text("The table has the others"))),
		}
	default:
		var events uint64
		var steps int64
		for _, run := range r.Runs {
			events, steps = events+run.Events, steps+run.Steps
		}
		outcome = tag(replay.Identical, replay.Identical)
		findings = h.Li(textf("%s and %s were run again, and gave the recorded states, trips and peak forces", counted(events, "event"), counted(steps, "physics step")))
	}
	return h.Section(h.ID("replay"), h.H2(text("Replay "), outcome),
		h.Ul(findings, h.Li(textf("Engine for the replay: MuJoCo %s on %s", build.Engine.MuJoCoVersion, build.Engine.Platform))))
}

// overview is the table across runs.
func (r *Report) overview() g.Node {
	statuses, detailed := map[string]int{}, len(r.detailed())
	var strongest *Run
	for _, run := range r.Runs {
		if run.Events > 0 {
			statuses[run.Status()]++
		}
		if run.Guard != nil && (strongest == nil || run.Guard.PeakN > strongest.Guard.PeakN) {
			strongest = run
		}
	}
	return g.Group{
		h.H2(h.ID("runs"), text("Runs")),
		h.P(textf("%s: %d ok, %d tripped the force guard, %d ended in a physics failure. ",
			counted(len(r.Runs), "run"), statuses[eventlog.StatusOK], statuses[eventlog.StatusTripped], statuses[eventlog.StatusError]),
			g.Iff(strongest != nil, func() g.Node {
				return g.Group{textf("The highest guarded force is %.3f N, in run ", strongest.Guard.PeakN), link(strongest), text(". ")}
			}),
			g.If(detailed < len(r.Runs), textf("All were replayed, and %d have a section below, with failures and trips chosen first. For another, write a report with --run.", detailed))),
		g.If(r.NoFrames != "", h.P(soft, text("Pictures are missing: "+r.NoFrames))),
		table("summary", g.Group{numberHead("Run"), head("Session"), head("Status"), numberHead("Steps"), numberHead("Peak force (N)"), head(""), head("Replay"), head("Metadata")},
			g.Map(r.Runs, func(run *Run) g.Node { return summaryRow(run, strongest) })),
	}
}

func summaryRow(run, strongest *Run) g.Node {
	const metadataBytes = 200
	force := g.Group{h.Td(h.Class("number soft"), text("not guarded")), h.Td()}
	if run.Guard != nil {
		percent := 100 * run.Guard.PeakN / max(strongest.Guard.PeakN, 1e-9)
		force = g.Group{forceCell(run.Guard), h.Td(h.Class("bar"), h.Span(h.Style(fmt.Sprintf("width: %.0f%%", percent))))}
	}
	return h.Tr(h.Class(run.Status()), h.Td(number, link(run)), h.Td(h.Class("name"), text(run.Session)),
		h.Td(g.If(run.Events > 0, tag(run.Status(), run.Status()))), h.Td(number, textf("%d", run.Steps)), force,
		h.Td(tag(run.Verdict, run.Verdict)), h.Td(h.Class("code name"), excerpt(run.Metadata, metadataBytes)))
}

func advice() g.Node {
	return g.Group{
		h.H2(text("Check it yourself")),
		h.P(text("This page is not signed, and anyone can edit it. The evidence is the record. Ask for a bundle of these runs, get the signer's public key by another route, and run:")),
		h.P(code("mujoco-mcp verify FILE.bundle --signer KEY"), h.Br(), code("mujoco-mcp replay FILE.bundle")),
		h.P(soft, text("A replay shows that the recorded calls give the recorded physics. It does not show that the model is true to life, "+
			"or that these were the only runs. Times and client names are as the server and the client gave them.")),
	}
}
