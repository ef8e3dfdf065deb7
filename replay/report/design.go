package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// design is how a study's author chose its trials.
type design struct {
	// title is the study's name, or empty.
	title string
	// isKnown says that the record has the call that chose the conditions. For a rerun that is the first batch's.
	isKnown bool
	// listsConfigs says that the author wrote out a config for each trial, and listsSeeds other seeds than 0, 1, 2 and so on.
	listsConfigs, listsSeeds bool
	// repeats is the batch of which this one is a rerun, or 0.
	repeats int64
	// distributions has, by place, the different ones that the trials here drew from.
	distributions map[string][]string
}

// readDesign follows a rerun back to the batch that it repeats.
func (s *findings) readDesign() error {
	s.design.distributions = map[string][]string{}
	for _, place := range s.sweptPlaces() {
		s.design.distributions[place] = []string{"the grid, with each value under the same seeds"}
	}
	for batch := s.Batch; ; {
		definition, err := batch.Definition()
		if definition == nil {
			return err
		}
		if batch == s.Batch {
			s.design.title, s.design.repeats = definition.Name, definition.Batch
		}
		for place, words := range s.distributionsIn(definition) {
			if s.design.distributions[place] == nil { // else a rerun drew it anew
				s.design.distributions[place] = words
			}
		}
		if definition.Batch == 0 || uint64(definition.Batch) >= batch.Number {
			s.design.isKnown, s.design.listsConfigs = definition.Run == 0, definition.Configs != nil
			for i, seed := range definition.Seeds {
				s.design.listsSeeds = s.design.listsSeeds || seed != int64(i)
			}
			return nil
		}
		batch = study.Assemble(batch.Logs()[0], uint64(definition.Batch), batch.Study, nil)
	}
}

func (s *findings) distributionsIn(definition *study.Definition) map[string][]string {
	templates := []args.Object{definition.Config}
	for _, trial := range s.Trials {
		if place := s.RepeatOf(trial); place < len(definition.Configs) {
			templates = append(templates, definition.Configs[place])
		}
	}
	for _, call := range definition.Calls {
		var given struct {
			Params args.Object `json:"params"`
		}
		if args.DecodeKnown(call.Arguments, &given) == nil && len(given.Params) > 0 {
			templates = append(templates, fmt.Appendf(nil, `{"params":%s}`, given.Params))
		}
	}
	byPlace := map[string][]string{}
	for _, text := range templates {
		var template configs.Template
		if len(text) == 0 || template.ReadObject([]byte(text)) != nil {
			continue // verifying tells of a wrong one
		}
		for _, d := range template.Distributions() {
			if !slices.Contains(byPlace[d.Place], d.Words) {
				byPlace[d.Place] = append(byPlace[d.Place], d.Words)
			}
		}
	}
	return byPlace
}

// seedsOf lists the different seeds of a batch's trials, ascending. A recorded script's are its own matter.
func seedsOf(b *study.Batch) (seeds []int64) {
	for _, trial := range b.Trials {
		if trial.Run != 0 && !b.Study.Open {
			seeds = append(seeds, trial.Seed)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds)
}

// picking answers whether the trials were hand-picked. isDoubtful also holds if the record cannot tell.
func (s *findings) picking() (answer string, isPicked, isDoubtful bool) {
	var firsts []int64 // from which each trial's seed would have been counted
	for _, trial := range s.Trials {
		if trial.Run != 0 {
			firsts = append(firsts, trial.Seed-int64(s.RepeatOf(trial)))
		}
	}
	switch firsts = slices.Compact(firsts); {
	case s.Study.Open || len(firsts) == 0:
		return "", false, false
	case s.design.listsConfigs || s.Study.Listed:
		return "Yes: the author wrote out each trial's config.", true, true
	case s.search != nil:
		return "No: these seeds follow those on which the search chose its answer.", false, false
	case s.design.listsSeeds || len(firsts) > 1 && !s.design.isKnown:
		return "Yes: the author chose each trial's seed.", true, true
	case !s.design.isKnown:
		return fmt.Sprintf("The seeds here count up from %d, but the record lacks the study's definition, "+
			"so it cannot show how they were chosen.", firsts[0]), false, true
	case firsts[0] != 0:
		return fmt.Sprintf("The author chose the first seed, %d, and the others count up from it.", firsts[0]), false, false
	}
	return "No: the seeds count up from 0, as they do by default.", false, false
}

// listSeeds is as in "0 to 49, 60".
func listSeeds(seeds []int64) string {
	const most = 40
	var spans []string
	for i := 0; i < len(seeds); i++ {
		first := seeds[i]
		for i+1 < len(seeds) && seeds[i+1] == seeds[i]+1 {
			i++
		}
		if span := fmt.Sprint(first); first == seeds[i] {
			spans = append(spans, span)
		} else {
			spans = append(spans, fmt.Sprintf("%s to %d", span, seeds[i]))
		}
	}
	if len(spans) > most {
		spans = append(spans[:most], "and more")
	}
	return fmt.Sprintf("%s (%s)", strings.Join(spans, ", "), wording.Count(len(seeds), "seed"))
}

// origin says where a condition's values came from.
func (d *design) origin(place string) string {
	const most = 3
	words := d.distributions[place]
	if len(words) > most {
		return fmt.Sprintf("%d different distributions", len(words))
	}
	if !d.isKnown {
		return cmp.Or(strings.Join(words, "; "), "not in this record")
	}
	return cmp.Or(strings.Join(words, "; "), "set by the author")
}
