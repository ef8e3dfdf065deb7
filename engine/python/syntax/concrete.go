package syntax

import (
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// node is a node of the grammar's tree, copied out of C. A keyword or a sign has itself as its kind.
type node struct {
	kind       string
	start, end int // offsets in the source
	children   []*node
}

func (n *node) first() *node { return n.children[0] }
func (n *node) last() *node  { return n.children[len(n.children)-1] }

// inner returns the children between a node's brackets.
func (n *node) inner() []*node { return n.children[1 : len(n.children)-1] }

// cut splits nodes around the first of a kind.
func cut(nodes []*node, kind string) (before, after []*node, found bool) {
	i := slices.IndexFunc(nodes, func(n *node) bool { return n.kind == kind })
	if i < 0 {
		return nodes, nil, false
	}
	return nodes[:i], nodes[i+1:], true
}

// split returns the runs of nodes between separators. The last run may end with a separator.
func split(nodes []*node, separator string) (runs [][]*node) {
	for len(nodes) > 0 {
		var run []*node
		run, nodes, _ = cut(nodes, separator)
		runs = append(runs, run)
	}
	return runs
}

// commaList returns the nodes between commas, and whether there is any comma.
func (p *parser) commaList(nodes []*node) (items []*node, comma bool) {
	for _, run := range split(nodes, ",") {
		if len(run) != 1 {
			p.unexpected(nodes[0])
		}
		items = append(items, run[0])
	}
	return items, len(items) < len(nodes)
}

func (p *parser) at(n *node) Pos        { return p.pos(n.start) }
func (p *parser) textOf(n *node) string { return p.text[n.start:n.end] }

func (p *parser) unexpected(n *node) {
	for len(n.children) > 0 && n.kind != "string" {
		n = n.first()
	}
	reject(p.at(n), "invalid syntax at %.20q", p.textOf(n))
}

// grammar holds C memory until it is closed.
type grammar struct{ parser *sitter.Parser }

func newGrammar() *grammar {
	g := &grammar{sitter.NewParser()}
	if err := g.parser.SetLanguage(sitter.NewLanguage(python.Language())); err != nil {
		panic(err) // go.mod pairs the library with a grammar that it can read
	}
	return g
}

func (g *grammar) close() { g.parser.Close() }

// parse returns the tree of text, with shift added to every offset, and whether the text is faulty.
func (g *grammar) parse(text []byte, shift int) (root *node, faulty bool) {
	const chunk = 512 // the binding keeps a copy of all that each read returns
	tree := g.parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		return text[min(offset, len(text)):min(offset+chunk, len(text))]
	}, nil, nil)
	defer tree.Close()
	cursor := tree.Walk()
	defer cursor.Close()
	return copyNode(cursor, shift), tree.RootNode().HasError()
}

func copyNode(cursor *sitter.TreeCursor, shift int) *node {
	from := cursor.Node()
	n := &node{kind: from.Kind(), start: int(from.StartByte()) + shift, end: int(from.EndByte()) + shift}
	if n.start == n.end && from.IsMissing() {
		n.kind = "ERROR"
	}
	if cursor.GotoFirstChild() {
		for more := true; more; more = cursor.GotoNextSibling() {
			n.children = append(n.children, copyNode(cursor, shift))
		}
		cursor.GotoParent()
	}
	return n
}

// parseLine returns the statements of the next logical line, or its one clause or decorator. The grammar allows an
// empty body, so a header parses alone, and a clause needs only the header that it continues.
func (p *parser) parseLine(isCase bool) []*node {
	l := p.lines[p.next]
	p.next++
	var before, after string
	switch {
	case isCase:
		before = "match x:\n "
	case l.firstWord == "elif" || l.firstWord == "else":
		before = "if x:\n"
	case l.firstWord == "except" || l.firstWord == "finally":
		before = "try:\n"
	case l.firstWord == "@":
		after = "def x():\n"
	}
	text := slices.Concat([]byte(before), p.masked[l.start:l.end], []byte("\n"+after))
	root, faulty := p.grammar.parse(text, l.start-len(before))
	if faulty {
		p.rejectLine(l, root)
	}
	switch {
	case isCase:
		return root.first().last().children
	case before != "":
		return []*node{root.first().last()}
	case after != "":
		return root.first().children[:1]
	}
	return root.children
}

// rejectLine explains a line that the grammar cannot parse.
func (p *parser) rejectLine(l line, root *node) {
	masked := strings.TrimSpace(string(p.masked[l.start:l.end]))
	words := strings.Fields(p.text[l.start:l.end])
	at := p.pos(min(max(faultOffset(root, l.end), l.start), l.end))
	switch {
	case l.firstWord == "print" && !strings.HasPrefix(strings.TrimLeft(masked, "x "), "("):
		reject(p.pos(l.start), "missing parentheses in call to 'print': write print(...)")
	case words[0] == "type" && strings.HasPrefix(masked, "xxxx x") && strings.Contains(masked, "="):
		refuse(p.pos(l.start), "type statements are not supported: write Name = ...")
	case len(words) > 1 && words[0] == "else" && words[1] == "if":
		reject(p.pos(l.start), "invalid syntax: Python writes else if as elif")
	case blockWords[l.firstWord] && !strings.Contains(masked, ":"):
		reject(p.pos(l.start+len(masked)), "expected ':'")
	case l.opensBlock && strings.Contains(masked, " = "):
		reject(at, "invalid syntax: perhaps you meant == in place of =")
	case strings.Contains(masked, "="):
		reject(at, "invalid syntax: look for a missing comma, operator or operand, or an assignment to an expression")
	}
	reject(at, "invalid syntax: look for a missing comma, operator or operand")
}

// faultOffset returns where the first part that the grammar had to skip or to invent lies.
func faultOffset(n *node, otherwise int) int {
	if n.kind == "ERROR" {
		otherwise = n.start
		if len(n.children) > 1 {
			otherwise = n.last().start
		}
	}
	for _, child := range slices.Backward(n.children) {
		otherwise = faultOffset(child, otherwise)
	}
	return otherwise
}
