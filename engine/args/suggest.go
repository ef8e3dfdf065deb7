package args

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostListed = 40

// Suggest ends a message about an unknown name: with the valid ones, and the nearest if any is near.
func Suggest(unknown string, valid []string) string {
	if len(valid) == 0 {
		return "; there are none"
	}
	unknown = strings.ToLower(Clip(unknown))
	distance := func(name string) float64 {
		name = strings.ToLower(name)
		edits := float64(levenshtein.ComputeDistance(unknown, name))
		if min(len(unknown), len(name)) > 2 && (strings.Contains(name, unknown) || strings.Contains(unknown, name)) {
			return min(edits, 1+edits/1000) // closer than any two edits
		}
		return edits
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if unrelated := distance(nearest) > max(2, float64(len(unknown))/2); unrelated && len(valid) <= mostListed {
		return ". Valid: " + List(valid)
	}
	return fmt.Sprintf("; did you mean %q? Valid: %s", nearest, List(valid))
}

// List joins names for a message, and counts those that do not fit.
func List(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return strings.Join(names, ", ")
}

// Clip shortens a user's text for a message.
func Clip(text string) string { return ClipTo(text, 80) }

// ClipTo shortens text to about most bytes, and marks the cut.
func ClipTo(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
