package configs

import (
	"fmt"
	"strings"
)

// Described is one of a template's distributions or expressions, in words.
type Described struct {
	// Place is as in Drawn. Words is as in "uniform from 0.15 to 0.8".
	Place, Words string
}

// Distributions describes those of the template.
func (t Template) Distributions() (all []Described) {
	for _, p := range t.skeleton {
		if p.hole != nil {
			all = append(all, Described{p.hole.at.String(), p.hole.describe()})
		}
	}
	for _, e := range t.expressions {
		all = append(all, Described{e.at.String(), "computed as " + e.source})
	}
	return all
}

func (d *distribution) describe() string {
	switch d.kind {
	case normal:
		return fmt.Sprintf("normal, with mean %v and standard deviation %v", d.a, d.b)
	case choice:
		options := make([]string, len(d.options))
		for i, option := range d.options {
			for _, p := range option {
				if options[i] += string(p.text); p.hole != nil {
					options[i] += "(" + p.hole.describe() + ")"
				}
			}
		}
		return "one of " + strings.Join(options, ", ")
	}
	return fmt.Sprintf("%s from %v to %v", strings.ReplaceAll(d.kind, "_", "-"), d.a, d.b)
}
