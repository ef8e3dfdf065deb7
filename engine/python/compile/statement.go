package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// weighed is a statement whose work its user is to charge.
type weighed struct {
	run    stmt
	weight int
}

func nothing(*frame) signal { return proceed }

func always(s signal) stmt { return func(*frame) signal { return s } }

func discard(e expr) stmt {
	return func(f *frame) signal {
		e(f)
		return proceed
	}
}

func sequence(steps []stmt) stmt {
	switch len(steps) {
	case 0:
		return nothing
	case 1:
		return steps[0]
	}
	return func(f *frame) signal {
		for _, step := range steps {
			if s := step(f); s != proceed {
				return s
			}
		}
		return proceed
	}
}

func (c *compiler) holdsYield(body []syntax.Stmt) bool {
	return slices.ContainsFunc(body, func(s syntax.Stmt) bool { return c.yields[s] })
}

// statements compiles a block, and adds its work to the enclosing one's.
func (c *compiler) statements(body []syntax.Stmt) stmt {
	steps := make([]stmt, len(body))
	for i, statement := range body {
		steps[i] = c.statement(statement)
	}
	if c.holdsYield(body) {
		return c.resumableSequence(steps...)
	}
	return sequence(steps)
}

func (c *compiler) weighedBlock(body []syntax.Stmt) (block weighed) {
	block.weight = c.weigh(func() { block.run = c.statements(body) })
	return block
}

// block compiles statements that may not run. A short block is charged with the enclosing one, whether it runs or
// not, which saves a call. A long one charges for itself.
func (c *compiler) block(body []syntax.Stmt) stmt {
	const longestPrepaid = 12
	block := c.weighedBlock(body)
	if block.weight <= longestPrepaid {
		c.weight += block.weight
		return block.run
	}
	return func(f *frame) signal {
		f.T.Work(block.weight)
		return block.run(f)
	}
}

func (c *compiler) statement(s syntax.Stmt) stmt {
	c.weight++
	if c.yields[s] {
		return c.yieldingStatement(s)
	}
	return c.plainStatement(s)
}

func (c *compiler) plainStatement(s syntax.Stmt) stmt {
	switch n := s.(type) {
	case *syntax.ExprStmt:
		return discard(c.expr(n.Value))
	case *syntax.Assign:
		return c.assignment(n.Targets, n.Value)
	case *syntax.AugAssign:
		return c.augmentedAssignment(n)
	case *syntax.AnnAssign:
		return c.annotatedAssignment(n)
	case *syntax.Delete:
		return c.deletion(n.Targets)
	case *syntax.Return:
		result := c.optional(n.Value)
		return func(f *frame) signal {
			f.Result = result(f)
			return returned
		}
	case *syntax.If:
		return c.ifStatement(n)
	case *syntax.While:
		return c.while(n)
	case *syntax.For:
		return c.forStatement(n)
	case *syntax.Break:
		return always(broke)
	case *syntax.Continue:
		return always(continued)
	case *syntax.FunctionDef:
		return c.definition(n.Name, n.Decorators, func() expr { return c.function(n, n.Name, n.Args, n.Body) })
	case *syntax.ClassDef:
		return c.definition(n.Name, n.Decorators, func() expr { return c.class(n) })
	case *syntax.Raise:
		return c.raise(n)
	case *syntax.Assert:
		return c.assert(n)
	case *syntax.Try:
		return c.try(n)
	case *syntax.With:
		return c.with(n.Items, n.Body)
	case *syntax.Match:
		return c.match(n)
	case *syntax.Import:
		return c.importModules(n)
	case *syntax.ImportFrom:
		return c.importNames(n)
	}
	return nothing // pass, global and nonlocal
}

func (c *compiler) ifStatement(n *syntax.If) stmt {
	if isMainTest(n.Test) && c.variable("__name__") == nil || c.importedName(n.Test) == "typing.TYPE_CHECKING" {
		return c.block(n.OrElse)
	}
	test, body := c.cond(n.Test), c.block(n.Body)
	if c.yields[n] {
		return c.resumableChoice([]stmt{body, c.block(n.OrElse)}, func(f *frame) int {
			if test(f) {
				return 0
			}
			return 1
		})
	}
	if len(n.OrElse) == 0 {
		return func(f *frame) signal {
			if test(f) {
				return body(f)
			}
			return proceed
		}
	}
	orElse := c.block(n.OrElse)
	return func(f *frame) signal {
		if test(f) {
			return body(f)
		}
		return orElse(f)
	}
}

func (c *compiler) raise(n *syntax.Raise) stmt {
	place := placeOf(n)
	if n.Exc == nil {
		return func(f *frame) signal {
			f.Place = place
			if f.T.Handling == nil {
				panic(f.T.Errorf(object.RuntimeError, "No active exception to reraise"))
			}
			panic(f.T.Reraise(f.T.Handling))
		}
	}
	exception, cause, hasCause := c.expr(n.Exc), c.optional(n.Cause), n.Cause != nil
	return func(f *frame) signal {
		v := exception(f)
		f.T.Keep(v)
		from := cause(f)
		f.Place = place
		e := f.T.ToException(v)
		if hasCause {
			e.Cause, e.SuppressContext = nil, true
		}
		if from != object.None {
			e.Cause = f.T.ToException(from)
		}
		panic(f.T.Raise(e))
	}
}

func (c *compiler) assert(n *syntax.Assert) stmt {
	test, place := c.cond(n.Test), placeOf(n)
	var message []expr
	if n.Msg != nil {
		message = []expr{c.expr(n.Msg)}
	}
	return func(f *frame) signal {
		if test(f) {
			return proceed
		}
		args := slices.Clone(onStack(f, message))
		f.Place = place
		panic(f.T.Raise(f.T.NewException(object.AssertionError, args...)))
	}
}
