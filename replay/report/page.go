package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// The page is built from nodes that escape their text. html/template would do the same, but its calls
// by reflection stop the linker from dropping unused methods, which costs every server 5 MB.

//go:embed page.css
var pageStyle string

const contentPolicy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

// Write writes the page.
func (r *Report) Write(w io.Writer) error {
	build, err := record.CurrentBuild()
	if err != nil {
		return err
	}
	title := r.heading() + ", from " + r.recordNames()
	misses := func(s *findings) bool { return s.verdict != nil && (!s.verdict.Passed || r.isSuspect(s)) }
	if verdict := r.Verdict(); verdict != replay.Identical && verdict != replay.Consistent || slices.ContainsFunc(r.studies, misses) {
		title = "Not passed: " + title
	}
	isUnconfirmed := r.Verdict() == replay.DifferentEngine // then no rate is shown before the re-simulated one
	page := h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(contentPolicy)),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(title)), h.StyleEl(g.Raw(pageStyle))),
		h.Body(
			h.H1(text(r.heading())),
			h.P(soft, text("From "), code(r.recordNames()), textf(", written %s by mujoco-mcp %s. ", date(time.Now()), build.Version),
				text("Every run here is simulated; none was made on hardware.")),
			g.If(isUnconfirmed, r.soundnessBanner()),
			r.verdicts(),
			g.If(len(r.errata) > 0, banner("errata", bad, "Some of these results are wrong, though they replay as recorded",
				bullets(r.errata), h.P(text("Run the experiment again with this release.")))),
			r.coverageBanner(),
			g.If(!isUnconfirmed, r.soundnessBanner()),
			r.results(),
			r.runTables(),
			g.Map(r.runsWhere(func(run *run) bool { return run.detail != nil && run.failed() }), r.section),
			g.Map(r.runsWhere(func(run *run) bool { return run.detail != nil && !run.failed() }), r.section),
			r.sources(),
			r.modelFiles(),
			h.H2(text("Checks of the record")),
			h.Div(h.Class("checks"), r.hashCheck(), r.replayCheck(build)),
			g.If(len(r.studies) > 0, methods()),
			advice())))
	out := bufio.NewWriter(w)
	if err := page.Render(out); err != nil {
		return err
	}
	return out.Flush()
}

func (r *Report) recordNames() string {
	const most = 3
	var names []string
	for _, record := range firstOf(r.records, most) {
		names = append(names, record.name)
	}
	if len(r.records) > most {
		names = append(names, fmt.Sprintf("and %d more", len(r.records)-most))
	}
	return strings.Join(names, ", ")
}

func banner(id string, t tone, title string, content ...g.Node) g.Node {
	return h.Div(h.ID(id), h.Class("headline "+string(t)), text(title), g.Group(content))
}

// coverageBanner comes before the results, since no number below means much without it.
func (r *Report) coverageBanner() g.Node {
	var lines []string
	for _, s := range r.studies {
		rest := s.completeness.Rest()
		if len(r.studies) > 1 && len(rest) > 0 {
			rest = []string{s.completeness.Headline() + " of " + s.name + ": " + strings.Join(rest, "; ")}
		}
		lines = append(lines, rest...)
	}
	lines = append(lines, r.cautions()...)
	switch {
	case len(r.studies) > 0 && len(lines) > 0:
		return banner("coverage", warning, r.coverage(), bullets(lines))
	case len(r.studies) > 0:
		return banner("coverage", neutral, r.coverage(), h.P(text("None is missing, doubled or cut short.")))
	case len(lines) > 0:
		return banner("coverage", warning, "What the record leaves open", bullets(lines))
	}
	return nil
}

func (r *Report) soundnessBanner() g.Node {
	remark := "That is about the record, and says nothing of how the experiment went."
	isLoose := func(record *checkedLog) bool { return !record.SignerChecked && record.SealedEvents == 0 }
	switch {
	case r.Verdict() == replay.Diverged:
		remark = "Nothing below should be relied on."
	case r.Verdict() == replay.DifferentEngine:
		remark = "The results below are as recorded. This engine cannot tell an honest record from a forged one here: " +
			"replay under the engine that recorded it to confirm them."
	case slices.ContainsFunc(r.records, isLoose):
		remark += " It shows that the record holds together. Nothing from elsewhere was at hand to show that it is the original."
	}
	causes := g.Map(r.failures(), func(line string) g.Node { return h.P(text(sentence(line) + ".")) })
	if r.Verdict() == replay.DifferentEngine {
		causes = nil // the checks, further down, say where the bits differ
	}
	return banner("verdict", verdictTone(r.Verdict()), r.soundness(),
		r.bothResultsTable(), causes, deviationNote(r.deviation()), h.P(text(remark)))
}

func (r *Report) hashCheck() g.Node {
	outcome := tag(bad, "failed")
	if r.verifies() {
		outcome = tag(neutral, "verified")
	}
	return h.Section(h.ID("verify"), h.H3(text("Hashes "), outcome), g.Map(r.records, func(record *checkedLog) g.Node {
		if record.place == 0 {
			return bullets(record.Findings())
		}
		return folded(!record.OK, record.name, bullets(record.Findings()))
	}))
}

func (r *Report) replayCheck(build *record.Build) g.Node {
	const mostListed = 5
	var outcome, findings g.Node
	switch failed := r.unreproduced(); {
	case len(r.runs) == 0:
		outcome, findings = tag(bad, "not possible"), h.Li(text("No run could be read"))
	case len(failed) > 0:
		outcome = tag(verdictTone(r.Verdict()), "not identical")
		findings = g.Group{
			g.Map(firstOf(failed, mostListed), func(run *run) g.Node {
				return h.Li(text("Run "), link(run, run.label()), text(": "+run.problem))
			}),
			g.If(len(failed) > mostListed, h.Li(text("The table has the others"))),
		}
	default:
		var events uint64
		var steps int64
		for _, run := range r.runs {
			events, steps = events+run.Events, steps+run.Steps
		}
		outcome = verdictTag("", r.passedVerdict())
		findings = h.Li(textf("%s and %s were run again, and gave the recorded states, replies, outcomes and peak forces",
			wording.Count(events, "event"), wording.Count(steps, "physics step")), g.If(r.deviation() != nil, text(", within tolerance")))
	}
	engine := h.Li(textf("Engine for the replay: MuJoCo %s on %s", build.Engine.MuJoCoVersion, build.Engine.Platform))
	return h.Section(h.ID("replay"), h.H3(text("Replay "), outcome), h.Ul(findings, engine))
}

func methods() g.Node {
	return g.Group{
		h.H2(text("How the figures were found")),
		bullets([]string{
			"A rate's interval is Wilson's. Percentiles are interpolated. A rounded number shows all its digits under the pointer.",
			"The number p is how often chance alone would give so clear a difference. Below 0.05, a condition is said to affect the outcome; " +
				"so that is also said of about one in twenty that do not.",
			"Conditions are ranked by separation (Kuiper's statistic), which is 1 if some range of values divides the outcomes perfectly. " +
				"For two values, p is from Fisher's exact test, and otherwise from shuffling the outcomes.",
			"Two batches are compared pair by pair, with McNemar's exact test.",
		}),
	}
}

func advice() g.Node {
	return g.Group{
		h.H2(text("Check it yourself")),
		h.P(text("This page is not signed, and anyone can edit it. The evidence is the record. " +
			"Ask for a bundle of these runs, get the signer's public key by another route, and run:")),
		h.P(code("mujoco-mcp verify FILE.bundle --signer KEY"), h.Br(), code("mujoco-mcp replay FILE.bundle")),
		h.P(text("For a section on any other run: "), code("mujoco-mcp report FILE.bundle --run N -o run.html")),
		h.P(soft, text("A replay shows that the recorded calls give the recorded physics. It does not show that the model is "+
			"true to life, or that these were the only runs. Times, files' paths, clients' and authors' names, and metadata "+
			"are claims: the record has them as the server and the client gave them.")),
	}
}
