package study

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Definition is the call that started a batch, as its author wrote it: its configs still have their distributions.
// Package verify holds each trial to it.
type Definition struct {
	Event *eventlog.Event
	// Arguments is the call's whole text.
	Arguments []byte
	Design
}

// Design is the part of a Definition's arguments that readers show.
type Design struct {
	Name    string                 `json:"name"`
	Config  args.Object            `json:"config"`
	Configs []args.Object          `json:"configs"`
	Seeds   []int64                `json:"seeds"`
	Grid    *configs.GridAsWritten `json:"grid"`
	Calls   []ListedCall           `json:"calls"`
	Require args.Object            `json:"require"`
	// Batch or Run is what a rerun repeats. Its Config is merged over theirs.
	Batch int64 `json:"batch"`
	Run   int64 `json:"run"`
}

// Definition is nil if no log has it: a bundle of chosen trials, of a recorded script or from before format 3, or a store after pruning.
func (b *Batch) Definition() (*Definition, error) {
	for _, p := range b.parts {
		e, err := p.log.Event(p.number)
		if errors.Is(err, eventlog.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		d := &Definition{Event: e}
		if d.Arguments, err = p.log.Arguments(e); err != nil {
			return nil, err
		}
		if !slices.Contains(record.BatchTools, e.Tool) {
			return d, nil // its trials were not planned
		}
		if err := args.DecodeKnown(d.Arguments, &d.Design); err != nil {
			return nil, contradiction(e.Seq, "its arguments are not those of its batch (%v)", err)
		}
		return d, nil
	}
	return nil, nil
}

// Settings has what its one config and its grid give, as it was written, by keys such as "friction.peg".
func (d *Definition) Settings() map[string]string {
	settings := map[string]string{}
	if d.Grid != nil {
		grid, _ := d.Grid.MarshalJSON() // it was read from JSON
		settings["grid"] = string(grid)
	}
	keys, _ := reply.ParseObject(d.Config) // there may be none
	for _, key := range keys {
		if key.Value.Kind() != '{' {
			settings[key.Name] = string(key.Value)
			continue
		}
		members, _ := reply.ParseObject(key.Value)
		for _, member := range members {
			settings[key.Name+"."+member.Name] = string(member.Value)
		}
	}
	return settings
}

// CheckName refuses a study's name that is too long for a title.
func CheckName(name string) error {
	const mostBytes = 200
	if len(name) > mostBytes {
		return fmt.Errorf("name: has %d bytes, and the limit is %d; mujoco_annotate takes a longer note", len(name), mostBytes)
	}
	return nil
}
