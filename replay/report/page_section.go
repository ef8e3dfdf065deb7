package report

import (
	"fmt"
	"slices"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// section is all that the page says of one run. Of a damaged run it shows what could be read.
func (r *Report) section(run *run) g.Node {
	const mostUnfolded = 10
	d, short := run.detail, len(r.runs) <= mostUnfolded
	return h.Article(h.ID(run.anchor()),
		h.H2(text(run.title()+" "), resultTags(run.result), text(" "), verdictTag("replay: ", run.verdict), text(" "),
			h.A(h.Href("#runs"), text("All runs"))),
		g.If(run.problem != "", h.P(h.Class("problem "+string(verdictTone(run.verdict))),
			text(sentence(run.problem)), text("."),
			g.If(!run.isReadable(), text(" Plots and pictures are left out, since they come from the replay.")))),
		g.If(run.groupName() != "", h.P(text("Its group: "), code(run.groupName()))),
		run.engineNote(),
		g.Iff(run.Events > 0, run.story),
		g.If(len(run.remarks) > 0, table("annotations", g.Group{head("Computed"), annotationHeads},
			g.Map(firstOf(run.remarks, maxRemarks), func(a study.Annotation) g.Node {
				return h.Tr(h.Td(h.Class("whole"), resultTags(run.result)), annotationCells(a))
			}))),
		g.If(len(d.pictures) > 0, h.Div(h.Class("frames"), g.Map(d.pictures, picture.node))),
		g.If(d.plots != nil, h.Figure(h.Class("plots scroll"), h.Aria("label", "Signals by step"), g.Raw(string(d.plots)))),
		d.markList(short),
		g.Iff(run.start != nil, run.conditions),
		g.Iff(d.start != nil, func() g.Node { return folded(short, "Provenance", run.provenance()) }),
		g.Iff(len(d.timeline) > 0, func() g.Node { return run.timeline(short) }))
}

func (r *run) title() string {
	switch {
	case r.study != nil && r.result != nil:
		return fmt.Sprintf("Run %s, trial %d of %s", r.label(), r.result.Index, r.study.Name())
	case r.Events > 0:
		return fmt.Sprintf("Run %s, session %s", r.label(), r.Session)
	}
	return "Run " + r.label()
}

func (r *run) story() g.Node {
	d := r.detail
	return g.Group{
		h.P(textf("%s in %s, from %s to %s.",
			wording.Count(r.StepsTaken(), "step"), wording.Count(r.Events, "event"), date(r.Started()), date(r.Updated()))),
		g.If(r.end != study.EndShown, h.P(h.Class("problem warning"), text(r.end.Of("This run")+"."))),
		h.P(r.force()),
		g.If(r.Failed, g.Group{
			h.P(text("It ended in a failure"), g.If(r.FailedSteps == 0, text(", whose steps are not in that count")), text(":")),
			h.Pre(h.Class("code"), excerpt(d.failure, failureBytes)),
		}),
		r.interventionLines(),
		g.Iff(d.isScript, d.writeList),
		g.Map(d.trips, tripLine),
		g.If(d.tripCount > len(d.trips), h.P(textf("There were %d trips in all.", d.tripCount))),
		g.If(len(r.AllMetrics())+len(d.programs) > 0, h.Dl(
			g.Map(d.programs, func(p program) g.Node { return fact("Program", p.link()) }),
			g.Map(firstOf(r.AllMetrics(), maxSettings), func(m eventlog.Metric) g.Node { return fact(m.Name, rounded(m.Value)) }))),
	}
}

// writeList is shown unfolded, since a teleport replays as well as honest physics does.
func (d *detail) writeList() g.Node {
	if len(d.writes) == 0 {
		return h.P(text("After its start, the script wrote nothing but controls."))
	}
	return g.Group{
		h.P(h.Class("problem warning"), text("In mid-episode, the script wrote more than controls:")),
		h.Dl(g.Map(firstOf(d.writes, maxSettings), func(w content.Write) g.Node {
			if w.Times == 1 {
				return fact(w.Field, textf("at step %d", w.FirstStep))
			}
			return fact(w.Field, textf("%d times, from step %d to step %d", w.Times, w.FirstStep, w.LastStep))
		})),
		g.If(len(d.writes) > maxSettings, h.P(soft, textf("These are the first %d of %d fields.", maxSettings, len(d.writes)))),
	}
}

func (r *run) force() g.Node {
	if r.Guard == nil {
		return text("No call was guarded.")
	}
	return g.Group{
		text("The peak force on a guarded body is "), h.B(newtons(r.highestN())), text("."),
		g.If(r.highestN() > r.Guard.PeakN,
			textf(" The log's peak_force_N is %s N, which leaves that step out.", wording.Number(r.Guard.PeakN))),
	}
}

func tripLine(trip trace.GuardSpan) g.Node {
	return h.P(text("The guard on "), code(trip.Body), textf(" tripped at step %d, above its limit of %.6g N.", trip.To, trip.LimitN),
		g.If(trip.Contact != [2]string{},
			g.Group{text(" The hardest contact was between "), code(trip.Contact[0]), text(" and "), code(trip.Contact[1]), text(".")}))
}

func (p picture) node() g.Node {
	size := g.Group{h.Width(strconv.Itoa(p.size.X)), h.Height(strconv.Itoa(p.size.Y))}
	return h.Figure(h.Img(h.Src(p.source), size, h.Alt(p.caption)), h.FigCaption(text(p.caption)))
}

func (d *detail) markList(short bool) g.Node {
	if d.markCount == 0 {
		return nil
	}
	title := "Marks and acknowledgements"
	if d.markCount > len(d.marks) {
		title += fmt.Sprintf(": the first %d of %d", len(d.marks), d.markCount)
	}
	return folded(short, title, h.Dl(g.Map(d.marks, func(mark eventlog.Mark) g.Node {
		prefix := g.If(mark.Kind == content.AcknowledgeMark, h.Span(soft, text("acknowledged: ")))
		return fact(fmt.Sprint("Step ", mark.Step), g.Group{prefix, text(mark.Label)})
	})))
}

// conditions leaves out the value of a start position that has lapsed, which a reader would take for true.
func (r *run) conditions() g.Node {
	settings := settingsOf(&r.start.Holding)
	caution := h.Class("problem warning")
	return g.Group{
		h.H3(text("Conditions")),
		g.If(r.start.Unchecked != "", h.P(caution, text("The start state is unchecked: "+r.start.Unchecked+"."))),
		g.Map(firstOf(r.start.Lapsed, maxSettings), func(lapse conditions.Lapse) g.Node {
			return h.P(caution, text("The config's "), code(lapse.Key), text(" is no condition of this run: "+lapse.Reason+"."))
		}),
		g.If(len(settings) == 0 && r.start.Note() == "", h.P(soft, text("The model's defaults."))),
		h.Dl(g.Map(firstOf(settings, maxSettings), func(s configs.Change) g.Node { return fact(s.Key, setting(s.B.String())) })),
		g.If(len(settings) > maxSettings, h.P(soft, textf("These are the first %d of %d settings.", maxSettings, len(settings)))),
	}
}

// hashFact leaves out a hash that the record lacks.
func hashFact(name string, hash content.Hash) g.Node {
	return g.If(!hash.IsZero(), fact(name, code(hash.String())))
}

func (r *run) provenance() g.Node {
	start := r.detail.start
	facts := g.Group{fact("Model's source (claimed)", text(start.Source))}
	if origin := start.Origin; origin != nil {
		place := fmt.Sprintf("run %d at step %d (event %d)", origin.Run, origin.Step, origin.Seq)
		if origin.Store != "" {
			place += " of another store"
		}
		facts = append(facts, fact("Forked from", text(place)))
	}
	if r.result != nil && r.result.Reruns != 0 {
		facts = append(facts, fact("Repeats", textf("run %d", r.result.Reruns)))
	}
	facts = append(facts, fact("Model SHA-256", h.A(h.Href("#"+r.detail.filesAnchor()), code(start.Model.String()))))
	facts = append(facts, hashFact("Config SHA-256", start.ConfigHash))
	for _, build := range r.detail.builds {
		facts = append(facts,
			fact("Recorded by", textf("mujoco-mcp %s with MuJoCo %s on %s, from event %d",
				build.Version, build.Engine.MuJoCoVersion, build.Engine.Platform, build.seq)),
			hashFact("Server SHA-256", build.Code), hashFact("MuJoCo SHA-256", build.Engine.Library))
	}
	return h.Dl(facts, hashFact("Last event's hash", r.LastHash), hashFact("Final state's hash", r.State))
}

// modelFiles lists those of each model once, however many sections have it.
func (r *Report) modelFiles() g.Node {
	var lists g.Group
	listed := map[content.Hash]bool{}
	for _, run := range r.runs {
		if d := run.detail; d != nil && d.start != nil && !listed[d.start.Sources] {
			lists, listed[d.start.Sources] = append(lists, h.Div(h.ID(d.filesAnchor()), d.fileList())), true
		}
	}
	return g.If(len(lists) > 0, g.Group{h.H2(text("Models")), lists})
}

func (d *detail) filesAnchor() string { return "files-" + d.start.Sources.Short() }

func (d *detail) fileList() g.Node {
	title := fmt.Sprintf("Model %s: %s", d.start.Model.Short(), wording.Count(d.fileCount, "file"))
	if d.fileCount > len(d.files) {
		title += fmt.Sprintf(", of which the first %d are listed", len(d.files))
	}
	heads := g.Group{head("Path (claimed)"), numberHead("Bytes"), head("SHA-256")}
	return folded(false, title, table("files", heads, g.Map(d.files, func(file content.SourceFile) g.Node {
		return h.Tr(h.Td(h.Class("name"), text(file.Path)), h.Td(number, textf("%d", file.Size)),
			h.Td(h.Class("name"), code(file.Hash.String())))
	})))
}

func (r *run) timeline(short bool) g.Node {
	heads := g.Group{
		numberHead("Event"), head("Time (UTC)"), head("Call, client (claimed)"),
		numberHead("To step"), numberHead("Peak (N)"), head("Result"), head("Arguments"),
	}
	return folded(short, "Timeline of "+wording.Count(r.Events, "event"),
		table("timeline", heads, g.Map(r.detail.timeline, r.timelineRow)),
		g.If(!r.detail.timelineWhole, h.P(h.Class("problem bad"), text("The events after these could not be read."))))
}

func (r *run) timelineRow(c call) g.Node {
	const nameBytes = 60
	if c.leftOut > 0 {
		words := g.Group{text(wording.Count(c.leftOut, "event") + " left out; "), code("mujoco-mcp log --run"), text(" lists them all")}
		return h.Tr(h.Class("gap"), h.Td(h.ColSpan("7"), words))
	}
	force, backward := h.Td(), r.record.Audit != nil && slices.Contains(r.record.Backward, c.Seq)
	if loads := c.Loads(); loads != nil {
		force = forceCell(loads.PeakN)
	}
	step := c.Step
	if c.Final && c.Failure { // a trial's run goes on through the call that failed
		step = r.StepsTaken()
	}
	return h.Tr(
		h.Td(number, h.Title(c.Hash.String()), textf("%d", c.Seq)),
		h.Td(h.Class("whole"), text(c.Time().Format("15:04:05.000")), g.If(backward, h.Div(tag(warning, "runs backward")))),
		h.Td(h.Div(h.Class("whole"), excerpt(c.Tool, nameBytes)), h.Div(soft, excerpt(c.Client, nameBytes))),
		countCell(step), force,
		h.Td(h.Class("whole"), resultTags(&study.Trial{Status: c.Status(), Outcome: c.Outcome()})),
		h.Td(h.Class("wide"), g.Iff(c.program != nil, func() g.Node { return h.Div(c.program.link()) }),
			setting(c.arguments), g.If(c.problem != "", h.P(text(c.problem)))))
}
