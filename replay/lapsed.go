package replay

import (
	"slices"
	"strings"
)

// HasLapsed reports whether a place in the config, such as "mocap.socket.pos[0]", is part of a Lapse.
func (s *Start) HasLapsed(place string) bool {
	return slices.ContainsFunc(s.Lapsed, func(lapse Lapse) bool {
		rest, within := strings.CutPrefix(place, lapse.Key)
		return within && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
