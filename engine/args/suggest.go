package args

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const mostListed = 40

// Suggest ends a message about an unknown name with the valid ones. It points to one only if the unknown
// name can hardly mean another thing, since an agent takes the hint and a wrong one is worse than none.
func Suggest(unknown string, valid []string) string {
	if len(valid) == 0 {
		return "; there are none"
	}
	unknown = Clip(unknown)
	listed := valid
	if len(valid) > mostListed {
		listed = nearestFirst(unknown, valid)
	}
	given := words(unknown)
	for _, means := range []func(given, name []string) bool{sameLetters, misspells, shortens} {
		matches := slices.DeleteFunc(slices.Clone(valid), func(name string) bool { return !means(given, words(name)) })
		if len(matches) == 1 {
			return fmt.Sprintf("; did you mean %q? Valid: %s", matches[0], List(listed))
		}
		if len(matches) > 1 {
			break
		}
	}
	return ". Valid: " + List(listed)
}

func nearestFirst(unknown string, valid []string) []string {
	distances := make(map[string]int, len(valid))
	for _, name := range valid {
		distances[name] = levenshtein.ComputeDistance(unknown, Clip(name))
	}
	return slices.SortedStableFunc(slices.Values(valid), func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
}

// words splits a name at its punctuation, in lower case.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// sameLetters is true of "sessionId" for "session_id".
func sameLetters(given, name []string) bool { return strings.Join(given, "") == strings.Join(name, "") }

// misspells is true of "forse_limit" for "force_limit": one word has a slip, and the others agree.
func misspells(given, name []string) bool {
	if len(given) != len(name) {
		return isSlip(strings.Join(given, ""), strings.Join(name, ""))
	}
	slips := 0
	for i := range given {
		if given[i] == name[i] {
			continue
		}
		if !isSlip(given[i], name[i]) {
			return false
		}
		slips++
	}
	return slips == 1
}

// isSlip reports whether a word has one letter too many, too few, wrong, or swapped with the next.
// Another number is another thing, and so is another letter in a word as short as "x" or "fl".
func isSlip(given, word string) bool {
	const shortWord = 2
	if digits(given) != digits(word) || len(given) == len(word) && len(word) <= shortWord {
		return false
	}
	for i := 1; i < len(word) && len(given) == len(word); i++ {
		if given == word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:] {
			return true
		}
	}
	return levenshtein.ComputeDistance(given, word) == 1
}

func digits(word string) string {
	return strings.Join(strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsDigit(r) }), " ")
}

// shortens is true of "body" for "body_name", and of "step" for "mujoco_step".
func shortens(given, name []string) bool {
	if len(given) == 0 || len(given) >= len(name) {
		return false
	}
	return slices.Equal(given, name[:len(given)]) || slices.Equal(given, name[len(name)-len(given):])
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
