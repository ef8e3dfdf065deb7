package syntax

import (
	"fmt"
	"reflect"
	"sort"
	"strings"
	"unicode/utf8"
)

// The limits on a source text. Each is at or below CPython's own, where CPython has one.
const (
	MaxSourceBytes = 256 << 10
	// MaxStatementTokens bounds one logical line, and with it the depth of the parser's recursion.
	MaxStatementTokens = 20_000
	// MaxLines bounds the logical lines.
	MaxLines    = 20_000
	MaxBrackets = 60
	MaxIndents  = 60
	// MaxNestedBlocks bounds the loops, with items and try statements around one statement. A try counts as three.
	MaxNestedBlocks = 18
	// MaxDepth bounds the tree. Each operator of a chain, and each elif, is one level.
	MaxDepth = 400
)

// Parse returns the tree of a module. Its error is always an *Error.
//
// The whole text is first cut into logical lines of tokens (scan.go), so a fault in layout or in a literal is reported
// before any other. The lines are then parsed by recursive descent.
//
// Recorded programs are parsed again at each replay, so what Parse accepts and the trees that it builds are part of
// the log's format.
func Parse(text string) (module *Module, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *Error:
			module, err = nil, caught
		default:
			panic(caught)
		}
	}()
	src := newSource(text)
	p := &parser{source: src, lines: scan(src)}
	if len(p.lines) > MaxLines {
		refuse(p.pos(p.lines[MaxLines].first().start), "the program is past the limit on its size of %d statements", MaxLines)
	}
	module = &Module{Body: p.statements(0), Lines: strings.Split(strings.TrimSuffix(src.text, "\n"), "\n")}
	checkFutureImports(module)
	inspect(reflect.ValueOf(module), 0, checkDepth)
	return module, nil
}

// parser turns logical lines into statements. Its methods report a fault by panicking with an *Error.
type parser struct {
	*source
	lines  []line  // those not yet begun
	tokens []token // what is left of the current line, or of the current field of an f-string
	place  place
}

// place says what surrounds the code being parsed.
type place struct {
	inFunction      bool
	inLoop          bool
	inComprehension bool
	inAnnotation    bool
	blocks          int
}

// within runs parse in another place.
func (p *parser) within(inner place, parse func()) {
	outer := p.place
	p.place = inner
	parse()
	p.place = outer
}

// source is a text without a BOM, in which every line ends with \n.
type source struct {
	text       string
	lineStarts []int
	characters []int32 // how many characters lie before each byte
}

func newSource(text string) *source {
	if len(text) > MaxSourceBytes {
		refuse(Pos{1, 1}, "the program has %d bytes, and the limit on its size is %d", len(text), MaxSourceBytes)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	s := &source{text: text, lineStarts: []int{0}, characters: make([]int32, len(text)+1)}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case r == 0:
			reject(s.pos(at), "source code cannot contain null bytes")
		case r == utf8.RuneError && size == 1:
			reject(s.pos(at), "the program is not valid UTF-8: save it with that encoding")
		case r == '\n':
			s.lineStarts = append(s.lineStarts, at+1)
		}
		for i := range size {
			s.characters[at+i+1] = s.characters[at] + 1
		}
		at += size
	}
	return s
}

func (s *source) pos(offset int) Pos {
	line := sort.SearchInts(s.lineStarts, offset+1)
	return Pos{line, int(s.characters[offset]-s.characters[s.lineStarts[line-1]]) + 1}
}

// reject ends the parse at text that is not Python.
func reject(at Pos, format string, args ...any) {
	panic(&Error{Pos: at, Msg: fmt.Sprintf(format, args...)})
}

// refuse ends the parse at text that is outside the subset or past a limit.
func refuse(at Pos, format string, args ...any) {
	panic(&Error{Pos: at, Msg: fmt.Sprintf(format, args...), Unsupported: true})
}

func checkDepth(node Node, depth int) bool {
	if depth > MaxDepth {
		refuse(node.Position(), "this is past the limit on nesting of %d levels: split it into shorter statements", MaxDepth)
	}
	return true
}

// checkFutureImports lets them stand only at the start of the module, after its docstring.
func checkFutureImports(module *Module) {
	leading := true
	for i, statement := range module.Body {
		if isFutureImport(statement) && leading || i == 0 && isDocstring(statement) {
			continue
		}
		leading = false
		Inspect(statement, func(node Node) bool {
			if isFutureImport(node) {
				reject(node.Position(), "from __future__ imports must occur at the beginning of the file")
			}
			_, isExpr := node.(Expr)
			return !isExpr
		})
	}
}

func isFutureImport(node Node) bool {
	from, ok := node.(*ImportFrom)
	return ok && from.Module == "__future__"
}

func isDocstring(statement Stmt) bool {
	expr, ok := statement.(*ExprStmt)
	if !ok {
		return false
	}
	constant, ok := expr.Value.(*Constant)
	if !ok {
		return false
	}
	_, ok = constant.Value.(string)
	return ok
}
