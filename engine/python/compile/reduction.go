package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// reductions are the builtins whose call on a generator expression becomes a plain loop, with no generator, in a
// program that binds none of their names.
var reductions = []string{"sum", "any", "all"}

// reduced returns the generator expression of a call such as sum(x for x in xs), or nil.
func reduced(call *syntax.Call) *syntax.GeneratorExp {
	name, ok := call.Func.(*syntax.Name)
	if !ok || !slices.Contains(reductions, name.ID) || len(call.Args) != 1 || len(call.Keywords) != 0 {
		return nil
	}
	generator, _ := call.Args[0].(*syntax.GeneratorExp)
	return generator
}

func (c *compiler) reduction(name string, n *syntax.GeneratorExp) expr {
	place := placeOf(n)
	if name == "sum" {
		c.allowAnyOrder(n)
		return exactInAnyOrder(place, c.comprehension(n, n.Generators, accumulator{
			slots: object.SumSlots,
			start: func(_ *frame, state []value, _ value) { object.Sum(state).Start(object.Int(0)) },
			add: func(state int) stmt {
				item := c.expr(n.Elt)
				return func(f *frame) signal {
					v := item(f)
					f.Place = place
					object.Sum(f.Slots[state:]).Add(f.T, v)
					return proceed
				}
			},
			finish: func(state []value) value { return object.Sum(state).Total() },
		}))
	}
	decisive := name == "any"
	return c.comprehension(n, n.Generators, accumulator{
		slots: 1,
		start: func(_ *frame, state []value, _ value) { state[0] = object.Bool(!decisive) },
		add: func(state int) stmt {
			test := c.cond(n.Elt)
			return func(f *frame) signal {
				if test(f) != decisive {
					return proceed
				}
				f.Slots[state] = object.Bool(decisive)
				return returned // from all of the comprehension's loops
			}
		},
	})
}

// exactInAnyOrder refuses a sum over a set of strings, unless it is one of ints.
func exactInAnyOrder(place object.Place, sum expr) expr {
	return func(f *frame) value {
		before := f.T.UnorderedReads
		total := sum(f)
		if f.T.UnorderedReads != before && !total.IsInt() {
			f.Place = place
			panic(f.T.RefuseOrder())
		}
		return total
	}
}

// asGenerator makes a loop fail as the generator that it stands for would.
func asGenerator(loop stmt) stmt {
	return func(f *frame) signal {
		if _, e := attempt(f, loop); e != nil {
			panic(f.T.LeavingGenerator(e))
		}
		return proceed
	}
}
