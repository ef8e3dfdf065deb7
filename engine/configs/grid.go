package configs

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// maxGridPoints bounds the groups of a study, and maxGridPlaces the values of each.
const (
	maxGridPoints = 10_000
	maxGridPlaces = 50
)

// GridAsWritten is {place: [values]} for every combination, or [{place: value}] for just those.
type GridAsWritten struct {
	args.OneOf
	Axes   args.Object
	Points []args.Object
}

// MarshalJSON writes whichever was given.
func (g GridAsWritten) MarshalJSON() ([]byte, error) {
	if g.Points != nil {
		return json.Marshal(g.Points)
	}
	return g.Axes.MarshalJSON()
}

// Grid is a list of points, each of which has a value for the same places of a config.
type Grid struct {
	Places []Place
	// Size counts the points.
	Size int
	// values is by place. If isProduct, the points are their combinations, and otherwise each place has one for each point.
	values    [][]jsontext.Value
	isProduct bool
}

// Grid reads one that is meant for this template. Whether its values fit their places shows in AtPoint.
func (t Template) Grid(written GridAsWritten) (_ *Grid, err error) {
	g := &Grid{Size: len(written.Points), isProduct: written.Points == nil}
	named := members(jsontext.Value(written.Axes))
	if g.Size > 0 {
		named = members(jsontext.Value(written.Points[0]))
	}
	if len(named) == 0 || len(named) > maxGridPlaces {
		return nil, fmt.Errorf(`takes 1 to %d places, as in {"params.speed": [0.1, 0.2]}`, maxGridPlaces)
	}
	for _, m := range named {
		place, err := t.Place(m.name)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(g.Places, func(p Place) bool { return p.Covers(place) || place.Covers(p) }); i >= 0 {
			return nil, fmt.Errorf("%s and %s overlap; sweep one of them", args.Clip(g.Places[i].shown), args.Clip(m.name))
		}
		g.Places = append(g.Places, place)
	}
	if g.isProduct {
		return g, g.readAxes(named)
	}
	return g, g.readPoints(written.Points)
}

func (g *Grid) readAxes(axes []member) error {
	size := 1.0
	for _, axis := range axes {
		values := elements(unquoted(axis.value))
		if len(values) == 0 {
			return fmt.Errorf("%s: takes a list of at least one value, not %s", args.Clip(axis.name), args.Clip(string(axis.value)))
		}
		g.values, size = append(g.values, values), size*float64(len(values))
	}
	if size > maxGridPoints {
		return fmt.Errorf("has %.0f combinations, and the limit is %d", size, maxGridPoints)
	}
	g.Size = int(size)
	for i, values := range g.values {
		seen := map[string]bool{}
		for _, value := range values {
			if seen[string(value)] {
				return fmt.Errorf("%s: has %s twice", args.Clip(axes[i].name), args.Clip(string(value)))
			}
			seen[string(value)] = true
		}
	}
	return nil
}

func (g *Grid) readPoints(points []args.Object) error {
	if g.Size > maxGridPoints {
		return fmt.Errorf("has %d points, and the limit is %d", g.Size, maxGridPoints)
	}
	g.values = make([][]jsontext.Value, len(g.Places))
	for number, point := range points {
		given := members(jsontext.Value(point))
		for i, place := range g.Places {
			at := slices.IndexFunc(given, func(m member) bool { return m.name == place.shown })
			if at < 0 || len(given) != len(g.Places) {
				return args.At(fmt.Sprintf("point %d", number), errors.New("must have the same places as the first"))
			}
			g.values[i] = append(g.values[i], given[at].value)
		}
	}
	return nil
}

// Point gives the values of one, counted from 0. Among combinations, the last place changes fastest.
func (g *Grid) Point(number int) []Drawn {
	point := make([]Drawn, len(g.Places))
	for i, values := range slices.Backward(g.values) {
		point[i] = Drawn{g.Places[i].shown, values[number%len(values)]}
		if g.isProduct {
			number /= len(values)
		}
	}
	return point
}

// AtPoint returns the template with the values of one of a grid's points.
func (t Template) AtPoint(g *Grid, number int) (_ Template, err error) {
	text := jsontext.Value(t.JSON())
	for i, swept := range g.Point(number) {
		if text, err = put(text, Place{}, g.Places[i].path, swept.Value); err != nil {
			return t, fmt.Errorf("%s: %w", args.Clip(swept.Place), err)
		}
	}
	return t.rewritten(text)
}

// Expressions has a template for each of the grid's values that may hold one.
func (g *Grid) Expressions() (templates []Template) {
	for _, value := range slices.Concat(g.values...) {
		var alone Template
		if bytes.Contains(value, []byte(exprKey)) && alone.ReadObject(fmt.Appendf(nil, `{"params":{"":%s}}`, value)) == nil {
			templates = append(templates, alone)
		}
	}
	return templates
}
