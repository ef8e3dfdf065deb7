package bundle

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Manifest states what links and proofs cannot: where each run of a bundle ends, which events from
// outside the runs come with them, and how the trials that are left out ended.
type Manifest struct {
	Version int
	Head    merkle.Head
	Runs    []*event.Run
	// About has the numbers of the events outside the runs, ascending.
	About   []uint64
	Tallies map[uint64]*event.Tally
}

const tallyPrefix = "batch "

func (m *Manifest) text() string {
	var text strings.Builder
	text.WriteString(markPrefix)
	if m.Version > 1 {
		fmt.Fprintf(&text, "%d ", m.Version)
	}
	fmt.Fprintf(&text, "manifest\n%d %s\n", m.Head.Size, m.Head.Root)
	for _, run := range m.Runs {
		state := "open"
		if run.Ended {
			state = "ended"
		}
		fmt.Fprintf(&text, "%d %d %s %s\n", run.Number, run.Last, run.LastHash, state)
	}
	for _, seq := range m.About {
		fmt.Fprintf(&text, "about %d\n", seq)
	}
	for _, batch := range slices.Sorted(maps.Keys(m.Tallies)) {
		line, _ := json.Marshal(m.Tallies[batch]) // an outcome is valid UTF-8
		fmt.Fprintf(&text, "%s%s\n", tallyPrefix, line)
	}
	return text.String()
}

// parseTallies reads a signed manifest's. A line that is no tally is left for the comparison of the texts to find.
func parseTallies(lines []string) map[uint64]*event.Tally {
	tallies := map[uint64]*event.Tally{}
	for _, line := range lines {
		tally := &event.Tally{}
		if text, isTally := strings.CutPrefix(line, tallyPrefix); isTally && json.Unmarshal([]byte(text), tally) == nil {
			tallies[tally.Batch] = tally
		}
	}
	return tallies
}

// CheckManifest compares the database's runs with the signed manifest, and returns that. It sets each run's Ended.
func (c *Contents) CheckManifest(runs []*event.Run) (*Manifest, error) {
	const headingLines = 2
	signed := strings.Split(c.manifest, "\n")
	for i, run := range runs {
		line := headingLines + i
		run.Ended = line < len(signed) && strings.HasSuffix(signed[line], " ended")
	}
	m := &Manifest{c.version, c.Seal.Head, runs, c.about, parseTallies(signed)}
	found := strings.Split(m.text(), "\n")
	if slices.Equal(found, signed) {
		return m, nil
	}
	for i, run := range runs {
		if len(found) == len(signed) && found[headingLines+i] != signed[headingLines+i] {
			return nil, damage.At(run.Last,
				"run %d stops here in the bundle, which is not where its signed manifest ends it", run.Number)
		}
	}
	return nil, damage.At(0, "the bundle's runs are not those of its signed manifest")
}
