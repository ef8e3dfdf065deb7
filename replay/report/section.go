package report

import (
	"fmt"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// section is all that the page says of one run. Of a damaged run it shows what could be read.
func (r *Report) section(run *Run) g.Node {
	const mostUnfolded = 10
	d := run.Detail
	return h.Article(h.ID(anchor(run)),
		h.H2(textf("Run %d", run.Number),
			g.If(run.Events > 0, g.Group{textf(", session %s ", run.Session), tag(run.Status(), run.Status())}),
			text(" "), tag(run.Verdict, "replay: "+run.Verdict), text(" "), h.A(h.Href("#runs"), text("All runs"))),
		g.If(run.Problem != "", h.P(h.Class("problem fail"), text(sentence(run.Problem)+". Plots and pictures are left out, since they come from the replay."))),
		g.If(run.Events > 0, outcome(run)),
		g.If(len(d.Frames) > 0, h.Div(h.Class("frames"), g.Map(d.Frames, picture))),
		g.If(d.Plots != nil, h.Figure(h.Class("plots scroll"), h.Aria("label", "Guarded loads and joint positions by step"), g.Raw(string(d.Plots)))),
		g.Iff(d.Start != nil, func() g.Node { return g.Group{d.config(), provenance(run), d.files()} }),
		g.If(len(d.Timeline) > 0, h.Details(g.If(len(r.Runs) <= mostUnfolded, g.Attr("open")), h.Summary(text("Timeline of "+counted(run.Events, "event"))),
			table("timeline", g.Group{numberHead("Event"), head("Time (UTC)"), head("Call"), numberHead("To step"), numberHead("Peak (N)"), head("Status"), head("Arguments")},
				g.Map(d.Timeline, timelineRow)),
			g.If(!d.TimelineWhole, h.P(h.Class("problem fail"), text("The events after these could not be read."))))))
}

func outcome(run *Run) g.Node {
	d, force := run.Detail, text("No call was guarded.")
	if run.Guard != nil {
		force = g.Group{
			text("The recorded peak of the guarded force is "), h.B(textf("%v N", run.Guard.PeakN)), text(". "),
			g.If(d.HighestLoadN > run.Guard.PeakN, g.Group{text("While it was not being guarded, a guarded body bore "), h.B(textf("%v N", d.HighestLoadN)), text(".")}),
		}
	}
	return g.Group{
		h.P(textf("%s in %s, from %s to %s. ", counted(run.Steps, "step"), counted(run.Events, "event"), date(run.Started()), date(run.Updated())),
			g.If(!run.Ended, text("The run had not ended, so later events may exist."))),
		h.P(force),
		g.If(run.Failed, h.P(text("It ended in a physics failure: "+d.Failure))),
		g.Map(d.Trips, func(trip replay.GuardSpan) g.Node {
			return h.P(text("The guard on "), code(trip.Body), textf(" tripped at step %d, above its limit of %v N.", trip.To, trip.LimitN))
		}),
		g.If(d.TripCount > len(d.Trips), h.P(textf("There were %d trips in all.", d.TripCount))),
	}
}

func picture(frame Frame) g.Node {
	return h.Figure(h.Img(h.Src(frame.Source), h.Width(strconv.Itoa(FrameWidth)), h.Height(strconv.Itoa(FrameHeight)), h.Alt(frame.Caption)), h.FigCaption(text(frame.Caption)))
}

func fact(name, value string) g.Node { return g.Group{h.Dt(text(name)), h.Dd(text(value))} }

func codeFact(name string, value fmt.Stringer) g.Node {
	return g.Group{h.Dt(text(name)), h.Dd(h.Class("code"), text(value.String()))}
}

func (d *Detail) config() g.Node {
	return g.Group{
		h.H3(text("Config")),
		g.If(d.SettingCount == 0, h.P(soft, text("The model's defaults."))),
		h.Dl(g.Map(d.Settings, func(setting engine.ConfigChange) g.Node { return codeFact(setting.Key, setting.B) })),
		g.If(d.SettingCount > len(d.Settings), h.P(soft, textf("These are the first %d of %d settings.", len(d.Settings), d.SettingCount))),
	}
}

func provenance(run *Run) g.Node {
	start := run.Detail.Start
	facts := g.Group{fact("Model", start.Source)}
	if origin := start.Origin; origin != nil {
		place := fmt.Sprintf("run %d at step %d (event %d)", origin.Run, origin.Step, origin.Seq)
		if origin.Store != "" {
			place += " of another store"
		}
		facts = append(facts, fact("Forked from", place))
	}
	facts = append(facts, g.If(start.Batch != 0, fact("Batch", fmt.Sprint(start.Batch))), codeFact("Model SHA-256", start.Model), codeFact("Config SHA-256", start.ConfigHash))
	for _, build := range run.Detail.Builds {
		facts = append(facts,
			fact("Recorded by", fmt.Sprintf("mujoco-mcp %s with MuJoCo %s on %s, from event %d", build.Version, build.Engine.MuJoCoVersion, build.Engine.Platform, build.Seq)),
			codeFact("Server SHA-256", build.Code), codeFact("MuJoCo SHA-256", build.Engine.Library))
	}
	return g.Group{h.H3(text("Provenance")), h.Dl(facts, codeFact("Last event's hash", run.LastHash), codeFact("Final state's hash", run.State))}
}

func (d *Detail) files() g.Node {
	return h.Details(
		h.Summary(text(counted(d.FileCount, "model file")), g.If(d.FileCount > len(d.Files), textf(", of which the first %d are listed", len(d.Files)))),
		table("files", g.Group{head("File"), numberHead("Bytes"), head("SHA-256")}, g.Map(d.Files, func(file content.SourceFile) g.Node {
			return h.Tr(h.Td(h.Class("name"), text(file.Path)), h.Td(number, textf("%d", file.Size)), h.Td(h.Class("code"), text(file.Hash.String())))
		})))
}

func timelineRow(call Call) g.Node {
	if call.LeftOut > 0 {
		return h.Tr(h.Class("gap"), h.Td(h.ColSpan("7"), text(counted(call.LeftOut, "event")+" left out; "), code("mujoco-mcp log --run"), text(" lists them all")))
	}
	const nameBytes = 60
	return h.Tr(h.Class(call.Status()),
		h.Td(number, h.Title(call.Hash.String()), textf("%d", call.Seq)), h.Td(h.Class("whole"), text(call.Time().Format("15:04:05.000"))),
		h.Td(h.Span(h.Class("whole"), excerpt(call.Tool, nameBytes)), h.Br(), h.Span(soft, excerpt(call.Client, nameBytes))),
		h.Td(number, textf("%d", call.Step)), forceCell(call.Guard), h.Td(tag(call.Status(), call.Status())),
		h.Td(h.Class("wide"), code(call.ArgumentsText), g.If(call.ErrorText != "", h.P(text(call.ErrorText)))))
}
