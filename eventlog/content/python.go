package content

import (
	"fmt"
	"slices"
	"strings"
)

// Python is a real interpreter under which a program ran, as it described itself.
type Python struct {
	Version string `msgpack:"version"`
	// Packages has those that the interpreter had imported when the program ended, sorted by name.
	Packages []Package `msgpack:"packages,omitempty"`
}

// Package is a library of Python, under the name by which it is imported. Its version is empty if it gives none.
type Package struct {
	Name    string `msgpack:"name"`
	Version string `msgpack:"version,omitempty"`
}

// String names the interpreter and its packages, as "Python 3.12.1, numpy 2.1.0".
func (p *Python) String() string {
	parts := []string{"Python " + p.Version}
	for _, library := range p.Packages {
		parts = append(parts, strings.TrimSpace(library.Name+" "+library.Version))
	}
	return strings.Join(parts, ", ")
}

// ChangeTo lists the versions that differ in another, of what both have. It is empty if none do.
func (p *Python) ChangeTo(now *Python) string {
	var changes []string
	note := func(name, was, is string) {
		if was != is {
			changes = append(changes, fmt.Sprintf("%s was %.40q and is %.40q", name, was, is))
		}
	}
	note("Python", p.Version, now.Version)
	for _, library := range now.Packages {
		if i := slices.IndexFunc(p.Packages, func(old Package) bool { return old.Name == library.Name }); i >= 0 {
			note(library.Name, p.Packages[i].Version, library.Version)
		}
	}
	return strings.Join(changes, "; ")
}
