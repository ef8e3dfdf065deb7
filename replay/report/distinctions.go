package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// traits is what holds for all of a study's trials, and may differ in another study.
type traits struct {
	programs []programs.Invocation
	// settings has the values and the distributions of configs and params, the seeds, and the calls that run no program.
	settings map[string]string
}

// readTraits leaves out what cannot be read, since verifying tells of damage.
func (s *findings) readTraits() traits {
	t := traits{settings: map[string]string{}}
	if definition, _ := s.Definition(); definition != nil {
		t.addDefinition(definition)
	}
	maps.Copy(t.settings, s.common)
	t.programs, _ = s.Programs()
	for i, call := range t.programs {
		for _, param := range settingsOf(&configs.Config{Params: call.Params}) {
			if i > 0 {
				param.Key += fmt.Sprintf(" of program %d", i+1)
			}
			t.settings[param.Key] = param.B.String()
		}
	}
	if len(s.Trials) > 1 && !s.Study.Open {
		t.settings["first seed"] = fmt.Sprint(s.Trials[0].Seed)
	}
	return t
}

func (t traits) addDefinition(d *study.Definition) {
	maps.Copy(t.settings, d.Settings())
	for i, call := range d.Calls {
		if arguments, _ := reply.ParseObject(call.Arguments); len(programs.CallsIn(call.Arguments)) == 0 && len(arguments) > 0 {
			t.settings[fmt.Sprintf("call %d", i+1)] = strings.TrimPrefix(call.Tool, "mujoco_") + " " + string(call.Arguments)
		}
	}
}

// distinctions lists the traits and the model, as far as not all studies share them.
func (s *findings) distinctions(all []*findings) g.Node {
	const most = 6
	var lines g.Group
	own := s.traits
	if slices.ContainsFunc(all, func(other *findings) bool {
		return programs.Hashes(other.traits.programs) != programs.Hashes(own.programs)
	}) {
		shown := programsOf(s.runs())
		for _, call := range firstOf(own.programs, most) {
			if p := (program{hash: call.Hash}); slices.ContainsFunc(shown, p.is) {
				lines = append(lines, h.Div(p.link()))
			} else {
				lines = append(lines, h.Div(textf("program %s", call.Hash.Short())))
			}
		}
	}
	var settings g.Group
	for _, key := range slices.Sorted(maps.Keys(own.settings)) {
		if slices.ContainsFunc(all, func(other *findings) bool { return !isSameValue(other.traits.settings[key], own.settings[key]) }) {
			settings = append(settings, h.Div(h.Code(excerpt(key+" = "+own.settings[key], 100))))
		}
	}
	lines = append(lines, firstOf(settings, most)...)
	if slices.ContainsFunc(all, func(other *findings) bool { return other.model() != s.model() }) {
		lines = append(lines, h.Div(text("model "), code(s.model())), s.modelChangeLines())
	}
	return lines
}
