package compiler

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// findAsset looks a file up among those that came with a model, as MuJoCo's own virtual file system does:
// by its path, and failing that by its last name alone, in any case.
func findAsset(assets map[string][]byte, wanted string) (data []byte, found bool) {
	clean := func(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
	for _, name := range slices.Sorted(maps.Keys(assets)) {
		if clean(name) == clean(wanted) {
			return assets[name], true
		}
		if !found && strings.EqualFold(path.Base(clean(name)), path.Base(clean(wanted))) {
			data, found = assets[name], true
		}
	}
	return data, found
}
