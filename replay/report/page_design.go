package report

import (
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file answers what an auditor would ask of a study: how its trials were chosen, and whether they were honest work.

// shortcut is a way in which a run can reach its result without its actuators.
type shortcut struct {
	// did follows "trials" or "It".
	did string
	// on names what a run did it to, and is empty if it did not.
	on func(*engine.Interventions) []string
}

var shortcuts = []shortcut{
	{"set the state directly", func(v *engine.Interventions) []string { return v.State }},
	{"applied outside forces", func(v *engine.Interventions) []string { return v.Forces }},
	{"moved the scene", func(v *engine.Interventions) []string { return v.Scene }},
	{"changed the model while running", func(v *engine.Interventions) []string { return v.Model }},
}

const tookNoStep = "took no step"

// takenBy returns the runs that took the shortcut, and all that they did it to.
func (c shortcut) takenBy(runs []*run) (takers []*run, names []string) {
	for _, run := range runs {
		if run.interventions != nil && len(c.on(run.interventions)) > 0 {
			takers, names = append(takers, run), append(names, c.on(run.interventions)...)
		}
	}
	slices.Sort(names)
	return takers, slices.Compact(names)
}

func (s *findings) idleRuns() []*run {
	return slices.DeleteFunc(s.runs(), func(r *run) bool {
		failedInStep := r.Failed && !s.Study.Program // its steps are not counted
		return r.interventions == nil || r.interventions.SawSteps || r.StepsTaken() > 0 || failedInStep
	})
}

// interventionLines are shown unfolded in a run's section.
func (r *run) interventionLines() g.Node {
	return g.Map(shortcuts, func(c shortcut) g.Node {
		_, names := c.takenBy([]*run{r})
		return g.If(len(names) > 0, h.P(h.Class("problem warning"), textf("It %s: %s.", c.did, args.List(names))))
	})
}

// doubts are the answers that a reader of the verdict must not miss.
func (s *findings) doubts() (lines []string) {
	count := func(runs []*run, did string) {
		if len(runs) > 0 {
			lines = append(lines, wording.Count(len(runs), "trial")+" "+did)
		}
	}
	if _, isPicked, _ := s.picking(); isPicked {
		lines = append(lines, "the trials were hand-picked")
	}
	if tries := s.others.withSameProgram(); tries > 0 {
		lines = append(lines, "the log has "+countBatches(tries, "other ")+" that ran "+s.work())
	}
	count(s.idleRuns(), tookNoStep)
	for _, c := range shortcuts {
		takers, _ := c.takenBy(s.runs())
		count(takers, c.did)
	}
	return lines
}

// work says what other batches are compared by. The log does not keep a recorded script.
func (s *findings) work() string {
	if s.Study.Open {
		return "a script on this model"
	}
	return "this program"
}

func countBatches(count int, adjective string) string {
	if count == 1 {
		return "1 " + adjective + "batch"
	}
	return fmt.Sprintf("%d %sbatches", count, adjective)
}

func (s *findings) designAnchor() string { return fmt.Sprintf("design-%d", s.place) }

func (s *findings) auditorsQuestions() g.Node {
	return g.Group{
		h.H3(h.ID(s.designAnchor()), text("How the trials were chosen")),
		s.choice(),
		s.conditionsTable(),
		h.H3(text("Did the trials do the work?")),
		s.shortcutList(),
		h.H3(text("Other tries in the log")),
		s.others.node(s.work()),
	}
}

func answer(isDoubtful bool, words ...g.Node) g.Node {
	return h.Span(g.If(isDoubtful, h.Class("doubt warning")), g.Group(words))
}

func (s *findings) choice() g.Node {
	if s.Study.Open {
		return h.P(text("A recorded script chose its own conditions and seeds. The record has each episode's start, and not how that was drawn."))
	}
	seeds := seedsOf(s.Batch)
	if len(seeds) == 0 {
		return h.P(text("No trial started."))
	}
	picking, _, isDoubtful := s.picking()
	return h.Dl(
		g.If(s.design.repeats != 0, fact("A rerun of", textf("batch %d, with its seeds and conditions", s.design.repeats))),
		fact("Seeds", text(listSeeds(seeds))),
		fact("Hand-picked?", answer(isDoubtful, text(picking))))
}

func (s *findings) conditionsTable() g.Node {
	places, varied := s.Places(), map[string]*condition{}
	for _, c := range s.conditions {
		if varied[c.place] = c; !slices.Contains(places, c.place) {
			places = append(places, c.place)
		}
	}
	if len(places) == 0 {
		return nil
	}
	heads := g.Group{head("Condition"), head("Drawn from"), head("In these trials")}
	return g.Group{
		table("drawn", heads, g.Map(firstOf(places, maxSettings), func(place string) g.Node {
			return h.Tr(h.Td(h.Class("name"), code(place)), h.Td(h.Class("wide"), excerpt(s.design.origin(place), 300)),
				h.Td(h.Class("name"), excerpt(varied[place].extent(), 300)))
		})),
		g.If(len(places) > maxSettings, h.P(soft, textf("These are the first %d of %d.", maxSettings, len(places)))),
	}
}

// extent says which values the trials met. c is nil for a condition that did not vary.
func (c *condition) extent() string {
	switch {
	case c == nil:
		return "did not vary"
	case c.categories != nil:
		return strings.Join(c.categories, ", ")
	}
	return wording.Number(c.samples[0].x) + " to " + wording.Number(c.samples[len(c.samples)-1].x)
}

func (s *findings) shortcutList() g.Node {
	const mostListed = 10
	runs := slices.DeleteFunc(s.runs(), func(r *run) bool { return r.interventions == nil })
	line := func(did string, takers []*run, names []string) g.Node {
		if len(takers) == 0 {
			return fact(sentence(did), textf("none of %d", len(runs)))
		}
		return fact(sentence(did), answer(true, textf("%d of %d: ", len(takers), len(runs)), trialLinks(takers, mostListed),
			g.If(len(names) > 0, text(" ("+args.List(names)+")"))))
	}
	facts := g.Group{line(tookNoStep, s.idleRuns(), nil)}
	for _, c := range shortcuts {
		takers, names := c.takenBy(runs)
		facts = append(facts, line(c.did, takers, names))
	}
	unread := len(s.runs()) - len(runs)
	return g.Group{
		h.P(soft, text("A trial can reach its goal without its motors, for example by putting a part in place. "+
			"That replays just as well, so it is counted here.")),
		h.Dl(facts),
		g.If(unread > 0, h.P(h.Class("problem warning"), textf("%s could not be read for this.", wording.Count(unread, "trial")))),
	}
}
