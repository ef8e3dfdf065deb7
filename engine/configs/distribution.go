package configs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
)

// The kinds of distribution, as configs spell them.
const (
	uniform    = "uniform"
	logUniform = "log_uniform"
	normal     = "normal"
	choice     = "choice"
)

// distribution stands in a config in place of a value. docs/noise.py gives the formulas of its draws.
type distribution struct {
	kind string
	at   Place
	// pointer is that of at.
	pointer string
	// a and b are the bounds, or the mean and the standard deviation.
	a, b    float64
	options []skeleton
}

// isDistribution reports whether an object is meant as a distribution. free says that any JSON may stand there,
// as in params, where {"normal": [0, 0, 1]} is plain data.
func isDistribution(object []member, free bool) bool {
	if len(object) != 1 || !slices.Contains([]string{uniform, logUniform, normal, choice}, object[0].name) {
		return false
	}
	value := object[0].value
	switch {
	case !free:
		return true
	case value.Kind() == '[':
		return object[0].name == choice || len(elements(value)) == 2
	}
	return isDistribution(members(value), free) // such as {"normal": {"choice": ...}}, which parsing then refuses
}

func parseDistribution(m member, at Place) (*distribution, error) {
	d := &distribution{kind: m.name, at: at, pointer: string(at.pointer())}
	arguments := elements(unquoted(m.value))
	if d.kind != choice {
		return d, args.At(at.shown, d.readNumbers(arguments))
	}
	if len(arguments) == 0 {
		return nil, args.At(at.shown, errors.New("choice takes a list of at least one value"))
	}
	for i, value := range arguments {
		option := skeleton{{}}
		if err := option.add(value, at.member(choice).element(i)); err != nil {
			return nil, err
		}
		d.options = append(d.options, option)
	}
	return d, nil
}

func (d *distribution) readNumbers(arguments []jsontext.Value) error {
	const largest = 1e300 // so that no draw overflows
	shape := "[lo, hi]"
	if d.kind == normal {
		shape = "[mean, std]"
	}
	if len(arguments) != 2 {
		return fmt.Errorf("%s takes two numbers, %s; in a list, give each number its own distribution", d.kind, shape)
	}
	for i, into := range []*float64{&d.a, &d.b} {
		var err error
		*into, err = strconv.ParseFloat(strings.Trim(string(arguments[i]), `"`), 64)
		if err != nil || !(math.Abs(*into) <= largest) {
			return fmt.Errorf("%s takes two numbers, %s, within ±%g, not %s",
				d.kind, shape, largest, args.Clip(string(arguments[i])))
		}
	}
	switch {
	case d.kind == normal && d.b < 0:
		return fmt.Errorf("the std of normal must be at least 0, not %v", d.b)
	case d.kind != normal && d.a > d.b:
		return fmt.Errorf("%s takes [lo, hi], and %v is above %v", d.kind, d.a, d.b)
	case d.kind == logUniform && d.a <= 0:
		return fmt.Errorf("the bounds of log_uniform must be above 0, not %v", d.a)
	}
	return nil
}

func (d *distribution) appendDraw(text []byte, seed int64) []byte {
	random := noise.ForConfig(seed, d.pointer)
	u, _ := random.Uniforms()
	between := func(lo, hi float64) float64 { return lo + float64(u*(hi-lo)) }
	switch d.kind {
	case uniform:
		return appendFloat(text, min(between(d.a, d.b), d.b))
	case logUniform:
		return appendFloat(text, min(max(noise.Exp(between(noise.Log(d.a), noise.Log(d.b))), d.a), d.b))
	case normal:
		return appendFloat(text, d.a+float64(d.b*random.Gaussian()))
	}
	option := binary.LittleEndian.Uint64(random[:]) % uint64(len(d.options))
	return d.options[option].appendDraw(text, seed, nil)
}

func (d *distribution) appendSample(text []byte, sample int) []byte {
	switch {
	case d.kind == choice:
		return d.options[sample%len(d.options)].appendSample(text, sample)
	case d.kind == normal || sample%2 == 0:
		return appendFloat(text, d.a)
	}
	return appendFloat(text, d.b)
}

// appendFloat writes a number that a program reads as a float, even if it is whole.
func appendFloat(text []byte, value float64) []byte {
	start := len(text)
	text = jsontext.AppendFloat(text, value, 64)
	if !bytes.ContainsAny(text[start:], ".e") {
		text = append(text, ".0"...)
	}
	return text
}
