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
	// listsConfigs says that the author wrote out a config for each trial.
	listsConfigs bool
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
			return nil
		}
		batch = study.Assemble(batch.Logs()[0], uint64(definition.Batch), batch.Study, nil)
	}
}

func (s *findings) distributionsIn(definition *study.Definition) map[string][]string {
	templates := []args.Object{definition.Config}
	for _, trial := range s.Trials {
		if s.RepeatOf(trial) < len(definition.Configs) {
			templates = append(templates, definition.Configs[s.RepeatOf(trial)])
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

// seeds lists the different seeds of the trials, ascending.
func (s *findings) seeds() (seeds []int64) {
	for _, trial := range s.Trials {
		if config := s.config(trial); config != nil {
			seeds = append(seeds, config.Seed)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds)
}

// seedsCountFrom reports whether the seeds were counted off, and from where. It goes by the trials, and not by how
// the study was written, since a list of the seeds 0 to 99 picks nothing.
func (s *findings) seedsCountFrom() (first int64, counted bool) {
	seeds := s.seeds()
	if s.completeness.IsWhole() {
		return seeds[0], seeds[len(seeds)-1]-seeds[0] == int64(len(seeds)-1)
	}
	var offsets []int64 // from each trial's index
	for _, trial := range s.Trials {
		if config := s.config(trial); config != nil {
			offsets = append(offsets, config.Seed-int64(s.RepeatOf(trial)))
		}
	}
	offsets = slices.Compact(offsets)
	return offsets[0], len(offsets) == 1
}

// picking answers whether the trials were hand-picked. There must be a seed.
func (s *findings) picking() (answer string, isDoubtful bool) {
	first, counted := s.seedsCountFrom()
	switch {
	case s.design.listsConfigs:
		return "Yes: the author wrote out each trial's config.", true
	case !counted && s.completeness.IsWhole():
		return "Yes: the author listed the seeds, and they are not consecutive.", true
	case !counted:
		return "Perhaps: some trials are missing, and the seeds of those here do not follow their numbers.", true
	case !s.design.isKnown:
		return fmt.Sprintf("The seeds count up from %d, but the record lacks the study's definition, "+
			"so it cannot show that these were all.", first), true
	case first != 0:
		return fmt.Sprintf("The author chose the first seed, %d, and the others count up from it.", first), false
	}
	return "No: the seeds count up from 0, as they do by default.", false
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
