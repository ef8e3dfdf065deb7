package audit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// checkDrawn holds the conditions that a trial says it drew, which tables and reports show, to the config that it ran under.
func checkDrawn(first *eventlog.Event) error {
	if first.Trial == nil {
		return nil
	}
	for _, drawn := range slices.Concat(configs.ParseDrawn(first.Trial.Drawn), configs.ParseDrawn(first.Trial.Group)) {
		found := valuesAt(jsontext.Value(first.Start.Config), "."+drawn.Place)
		agrees := slices.ContainsFunc(found, func(value jsontext.Value) bool { return !contradicts(drawn.Value, value) })
		// A config leaves out what is zero or empty.
		isLeftOut := found == nil && (drawn.Value.Kind() != '0' || reply.Equal(drawn.Value, []byte("0.0")))
		if !agrees && !isLeftOut {
			return record.Altered(first, "it says that it drew %s for %s, and its config has %s",
				shown(drawn.Value), args.Clip(drawn.Place), wording.Excerpt(found))
		}
	}
	return nil
}

// valuesAt follows a path such as ".friction.peg[0]". Names may hold dots, so it can lead to several values.
func valuesAt(value jsontext.Value, path string) (found []jsontext.Value) {
	switch {
	case path == "":
		return []jsontext.Value{value}
	case path[0] == '[':
		digits, rest, _ := strings.Cut(path[1:], "]")
		elements := asList(value)
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(elements) {
			return valuesAt(elements[i], rest)
		}
	case path[0] == '.':
		members, _ := reply.ParseObject(value) // anything else has none
		for _, member := range members {
			if rest, named := strings.CutPrefix(path[1:], member.Name); named {
				found = append(found, valuesAt(member.Value, rest)...)
			}
		}
	}
	return found
}

// asList takes a number for a list of one, as a config may write it.
func asList(value jsontext.Value) []jsontext.Value {
	if value.Kind() == '0' {
		return []jsontext.Value{value}
	}
	return reply.Elements(value)
}

// contradicts allows for a config's own spelling of what was drawn, which may be of another kind or lack defaults.
func contradicts(drawn, configured jsontext.Value) bool {
	switch kind := drawn.Kind(); {
	case kind == '[' || configured.Kind() == '[':
		a, b := asList(drawn), asList(configured)
		return a != nil && b != nil && !slices.EqualFunc(a, b, func(x, y jsontext.Value) bool { return !contradicts(x, y) })
	case kind == '{':
		a, _ := reply.ParseObject(drawn)
		b, _ := reply.ParseObject(configured)
		return slices.ContainsFunc(a, func(m reply.Member) bool { return contradicts(m.Value, b.Get(m.Name)) })
	default:
		return kind == configured.Kind() && !reply.Equal(drawn, configured)
	}
}
