package object

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// lackingTable has a line for each class, with attributes that CPython gives it and that nothing else here accounts for.
// It is what comparing dir() under CPython finds, in conformance/lacking_test.go.
//
//go:embed lacking.txt
var lackingTable string

var lackingByClass = sync.OnceValue(func() map[string]string {
	byClass := map[string]string{}
	for line := range strings.Lines(lackingTable) {
		class, names, _ := strings.Cut(line, ":")
		byClass[class] = names
	}
	return byClass
})

// refuseListed refuses a missing attribute of v if lackingTable has it. A library's own probes, such as that of
// copy for __copy__, ask what is here and not what CPython has.
func (t *Thread) refuseListed(v Value, name string) {
	if t.InVersion1() || t.inLibrary() {
		return
	}
	if hook, ok := special(v, nameGetAttr).Object().(*Function); ok && hook.Code.Hidden && !strings.HasPrefix(name, "_") {
		return // the library refuses it, with advice of its own
	}
	class, isClass := v.Object().(*Type)
	if !isClass {
		class = v.Type()
	}
	listed := isListed(class, name) || isClass && isListed(v.Type(), name)
	if function, isFunction := v.Object().(*Function); isFunction && function.Code.Hidden {
		listed = hasWord(lackingByClass()["library"], name) // it may stand for any callable of CPython's
	}
	if listed {
		panic(t.Refusef("the attribute %s of %s is not supported%s", name, class.FullName(), suggestAttrs(class)))
	}
}

// isListed looks at a class and its ancestors. The line for object is about the markers that libraries make
// with object(), so no class inherits it.
func isListed(class *Type, name string) bool {
	lists := func(c *Type) bool { return hasWord(lackingByClass()[c.FullName()], name) }
	return lists(class) || slices.ContainsFunc(class.ancestors, func(c *Type) bool { return c != ObjectType && lists(c) })
}
