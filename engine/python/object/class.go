package object

import (
	"slices"
	"strings"
)

const (
	classBytes    = 1024
	instanceBytes = 112
	// maxAncestors bounds the time that looking up an attribute takes.
	maxAncestors = 32
	// maxAttrsHint keeps one large instance from making all the later ones large.
	maxAttrsHint = 32
)

// ClassSpec is what a class statement gives.
type ClassSpec struct {
	Name      string
	Bases     []Value
	Namespace *Dict
	// Keywords go to __init_subclass__, but for metaclass.
	Keywords      []string
	KeywordValues []Value
	// Cell, if set, receives the class before any hook runs, for super().
	Cell *Cell
}

// BuildClass makes a class and runs its hooks.
func (t *Thread) BuildClass(spec ClassSpec) *Type {
	t.Alloc(classBytes)
	c := &Type{Name: spec.Name, QualName: spec.Name, Module: MainModule, user: true, Subclassable: true}
	t.inherit(c, spec.Bases)
	if i := slices.Index(spec.Keywords, "metaclass"); i >= 0 {
		t.adoptMeta(c, spec.KeywordValues[i])
		spec.Keywords = slices.Concat(spec.Keywords[:i], spec.Keywords[i+1:])
		spec.KeywordValues = slices.Concat(spec.KeywordValues[:i], spec.KeywordValues[i+1:])
	}
	t.fillClass(c, spec.Namespace)
	c.lookups = &lookupCache{thread: t}
	if spec.Cell != nil {
		spec.Cell.Value = Of(c)
	}
	for _, e := range slices.Clone(c.attrs.entries) {
		if hook := special(e.value, nameSetName); !hook.IsAbsent() {
			t.callSpecial(hook, e.value, Of(c), e.key)
		}
	}
	hook := t.bind(lookupIn(c.ancestors, nameInitSubclass), Value{}, c)
	t.CallKw(hook, spec.KeywordValues, spec.Keywords)
	return c
}

func (t *Thread) inherit(c *Type, bases []Value) {
	if len(bases) > maxAncestors {
		panic(t.Limitf("nesting", "a class has more than %d ancestors", maxAncestors))
	}
	for _, v := range bases {
		base := t.toBase(v)
		if slices.Contains(c.bases, base) {
			panic(t.TypeErrorf("duplicate base class %s", base.Name))
		}
		c.bases = append(c.bases, base)
		c.hasAttrs = c.hasAttrs || base.hasAttrs
		c.isException = c.isException || base.isException
		c.slots = append(c.slots, base.slots...)
		t.adoptMeta(c, Of(base.Type()))
		if native := base.nativeBase(); native != nil {
			if c.native != nil && c.native != native {
				panic(t.TypeErrorf("multiple bases have instance lay-out conflict"))
			}
			c.native = native
		}
	}
	if len(c.bases) == 0 {
		c.bases = []*Type{ObjectType}
	}
	t.Work(len(c.bases) * len(c.bases) * maxAncestors * maxAncestors)
	var consistent bool
	if c.ancestors, consistent = linearize(c.bases); !consistent {
		panic(t.TypeErrorf("Cannot create a consistent method resolution order (MRO) for the bases of %s", c.Name))
	}
	if len(c.ancestors) > maxAncestors {
		panic(t.Limitf("nesting", "a class has more than %d ancestors", maxAncestors))
	}
	c.hasInstances = c.native != TypeType
}

func (t *Thread) toBase(v Value) *Type {
	if hint, ok := v.Object().(*Hint); ok && hint.origin != nil {
		v = Of(hint.origin)
	}
	base, ok := v.Object().(*Type)
	if !ok || !base.Subclassable {
		panic(t.Refusef("a class cannot derive from %s here; keep the value in an attribute instead", t.describe(v)))
	}
	return base
}

// nativeBase returns the native type whose value c's instances hold, or nil.
func (c *Type) nativeBase() *Type {
	switch {
	case c.isException:
		return BaseException
	case c.user:
		return c.native
	case c == ObjectType:
		return nil
	}
	return c
}

func (t *Thread) adoptMeta(c *Type, v Value) {
	meta, ok := v.Object().(*Type)
	switch {
	case !ok || !meta.IsSubtype(TypeType):
		panic(t.Refusef("a metaclass must derive from type; use a class decorator instead"))
	case c.Type().IsSubtype(meta):
	case meta.IsSubtype(c.Type()):
		c.meta = meta
	default:
		panic(t.TypeErrorf("metaclass conflict: the metaclass of a derived class must be a (non-strict) " +
			"subclass of the metaclasses of all its bases"))
	}
}

func (t *Thread) fillClass(c *Type, namespace *Dict) {
	for key, v := range namespace.All() {
		switch name := t.ToString(key); name {
		case "__qualname__":
			c.QualName = t.ToString(v)
		case "__module__":
			c.Module = t.ToString(v)
			c.attrs.Set(t, key, v)
		default:
			t.checkHook(c, name)
			c.attrs.Set(t, key.Plain(), implicitWrapper(name, v))
		}
	}
	if c.attrs.GetText("__module__").IsAbsent() {
		c.attrs.SetText(t, "__module__", t.Str(c.Module))
	}
	if c.attrs.GetText("__doc__").IsAbsent() {
		c.attrs.SetText(t, "__doc__", None)
	}
	if !c.attrs.Named(forwardNames[Eq]).IsAbsent() && c.attrs.Named(nameHash).IsAbsent() {
		c.attrs.setNamed(t, nameHash, None)
	}
	t.declareSlots(c)
}

// checkHook refuses the special methods that the runtime would never call.
func (t *Thread) checkHook(c *Type, name string) {
	if instead, ok := UnsupportedHooks[name]; ok {
		panic(t.Refusef("%s is not supported; %s", name, instead))
	}
	if c.native == TypeType && slices.Contains([]string{"__new__", "__init__", "__prepare__", "mro"}, name) {
		panic(t.Refusef("%s in a metaclass is not supported; use __init_subclass__ or a class decorator", name))
	}
}

// UnsupportedHooks are the special methods that a class may not define, with what to write instead.
var UnsupportedHooks = map[string]string{
	"__del__":            "call a method of your own, or use a with statement",
	"__getattribute__":   "use __getattr__ or a property",
	"__subclasshook__":   "derive from the class",
	"__mro_entries__":    "name the base class itself",
	"__array_ufunc__":    "pass the array inside the object",
	"__array_function__": "pass the array inside the object",
	"__array_priority__": "pass the array inside the object",
}

func implicitWrapper(name string, v Value) Value {
	if _, ok := v.Object().(*Function); !ok {
		return v
	}
	switch name {
	case "__new__":
		return Of(&StaticMethod{v})
	case "__init_subclass__", "__class_getitem__":
		return Of(&ClassMethod{v})
	}
	return v
}

func (t *Thread) declareSlots(c *Type) {
	declared := c.attrs.GetText("__slots__")
	if declared.IsAbsent() {
		c.hasAttrs = true
		return
	}
	names := []Value{declared}
	if declared.Type() != StrType {
		names = t.Collect(declared)
	}
	for _, v := range names {
		name := Mangle(c.Name, t.ToString(v))
		if name == "__dict__" {
			c.hasAttrs = true
		} else if !c.attrs.GetText(name).IsAbsent() {
			panic(t.ValueErrorf("'%s' in __slots__ conflicts with class variable", name))
		}
		c.slots = append(c.slots, name)
	}
	if len(c.slots) > maxSlots {
		panic(t.Limitf("nesting", "a class has more than %d slots", maxSlots))
	}
}

const maxSlots = 1000

// Mangle returns the name that a private name has inside a class.
func Mangle(class, name string) string {
	class = strings.TrimLeft(class, "_")
	if class == "" || !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") {
		return name
	}
	return "_" + class + name
}
