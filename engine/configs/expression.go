package configs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
)

const (
	exprKey = "expr"
	// exprLanguage is the version of the built-in Python that evaluates expressions. Its bits are part of the log's format.
	exprLanguage = 2

	maxExpressions     = 200
	maxExpressionBytes = 1000
)

// expression stands in a config in place of a number, which it works out from the params once those are drawn.
type expression struct {
	at       Place
	source   string
	compiled *python.Expression
	// err is kept until a draw, since under older rules an expression in params is plain data, whatever its text.
	err error
}

// isExpression reports whether an object is meant as one. In params, only {"expr": TEXT} is.
func isExpression(object []member, free bool) bool {
	return len(object) == 1 && object[0].name == exprKey && (!free || object[0].value.Kind() == '"')
}

// compileExpressions readies those that a skeleton has found, with those in params first.
func compileExpressions(found []*expression) {
	rank := func(e *expression) int {
		if e.at.isFree() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b *expression) int { return rank(a) - rank(b) })
	for i, e := range found {
		switch {
		case e.err != nil:
		case i >= maxExpressions:
			e.err = fmt.Errorf("a config may have %d expressions", maxExpressions)
		case len(e.source) > maxExpressionBytes:
			e.err = fmt.Errorf("has %d bytes, and the limit is %d", len(e.source), maxExpressionBytes)
		default:
			e.compiled, e.err = python.At(exprLanguage).CompileExpression(e.source)
		}
	}
}

func newExpression(text jsontext.Value, at Place) *expression {
	e := &expression{at: at}
	if json.Unmarshal(text, &e.source) != nil {
		e.err = errors.New(`takes a text, as in "r * cos(a)"`)
	}
	return e
}

// fillExpressions puts the value of each into a drawn config, and adds it to drawn.
// They see the config's params, over those of base. One in params sees the values of those before it.
func fillExpressions(all []*expression, config jsontext.Value, base args.Object, drawn *[]Drawn) (jsontext.Value, error) {
	for _, e := range all {
		own := child(config, step{name: paramsKey})
		number, err := e.evaluate(members(jsontext.Value(MergeObjects(base, args.Object(own)))))
		if err == nil {
			config, err = put(config, Place{}, e.at.path, number)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: expr %q: %w", args.Clip(e.at.shown), args.Clip(e.source), err)
		}
		*drawn = append(*drawn, Drawn{e.at.shown, number})
	}
	return config, nil
}

func (e *expression) evaluate(params []member) (jsontext.Value, error) {
	if e.err != nil {
		return nil, e.err
	}
	var names []string
	values := map[string][]byte{}
	for _, param := range params {
		if slices.Contains(e.compiled.Names, param.name) && isExpression(members(param.value), true) {
			return nil, fmt.Errorf("params.%s is an expression too, so it must be written before this one", param.name)
		}
		names, values[param.name] = append(names, param.name), param.value
	}
	number, err := e.compiled.Evaluate(func(name string) []byte { return values[name] })
	if unknown, is := errors.AsType[*python.UnknownName](err); is {
		return nil, fmt.Errorf("%w. It is not among the params%s. The functions and constants are %s",
			err, args.Suggest(unknown.Name, names), strings.Join(unknown.Functions, ", "))
	}
	return number, err
}

// WithoutExpressions is the template as it was read before there were any: in params, they were plain data.
func (t Template) WithoutExpressions() Template {
	t.expressions = nil
	return t
}

// Dependents gives, for each name in an expression, the places whose expressions use it.
func (t Template) Dependents() map[string][]Place {
	places := map[string][]Place{}
	for _, e := range t.expressions {
		if e.err == nil {
			for _, name := range e.compiled.Names {
				places[name] = append(places[name], e.at)
			}
		}
	}
	return places
}
