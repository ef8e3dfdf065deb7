package object

import (
	"slices"
	"strings"
)

// GetAttr returns v.name.
func (t *Thread) GetAttr(v Value, name string) Value { return t.Attr(v, NewName(name)) }

// Attr returns v.name.
func (t *Thread) Attr(v Value, name *Str) Value {
	attr := t.findAttr(v, name)
	if attr.IsAbsent() {
		panic(t.noAttribute(v, name))
	}
	return attr
}

// FindAttr returns v.name, or false where that raises AttributeError.
func (t *Thread) FindAttr(v Value, name string) (attr Value, found bool) {
	t.Work(len(name))
	t.Catch(AttributeError, func() { attr = t.findAttr(v, NewName(name)) })
	return attr, !attr.IsAbsent()
}

func (t *Thread) noAttribute(v Value, name *Str) *Exception {
	if class, ok := v.Object().(*Type); ok {
		return t.Errorf(AttributeError, "type object '%s' has no attribute '%s'", class.Name, name)
	}
	return t.Errorf(AttributeError, "'%s' object has no attribute '%s'", v.TypeName(), name)
}

// findAttr returns an absent value for an attribute that CPython would not find either.
func (t *Thread) findAttr(v Value, name *Str) Value {
	t.Work(2 * (2 + len(v.Type().ancestors)))
	hook := special(v, nameGetAttr)
	var attr Value
	if hook.IsAbsent() {
		t.Enter() // an attribute may be that of another object, and so on
		attr = t.plainAttr(v, name)
		t.Leave()
		return attr
	}
	t.Catch(AttributeError, func() { attr = t.plainAttr(v, name) })
	if attr.IsAbsent() {
		return t.callSpecial(hook, v, Of(name))
	}
	return attr
}

// plainAttr is object.__getattribute__.
func (t *Thread) plainAttr(v Value, name *Str) Value {
	typ := v.Type()
	attr := typ.Lookup(name)
	switch o := v.Object().(type) {
	case *Module:
		return o.attr(t, name)
	case *Super:
		found := o.find(t, name)
		if found.IsAbsent() {
			t.refuseListed(v, name.text)
		}
		return found
	case *Instance:
		if own := o.Attrs.Named(name); !own.IsAbsent() && !overridesInstance(attr) {
			return own
		}
	case *Type:
		if own := o.Lookup(name); !own.IsAbsent() && !overridesInstance(attr) {
			return t.bind(own, Value{}, o)
		}
		if attr.IsAbsent() {
			t.refuseLacking(o, name.text)
			_, isProtocol := protocolMethods[name.text]
			if slices.Contains(o.slots, name.text) || isProtocol && !o.Subclassable && !slices.Contains(scalarTypes[:], o) {
				panic(t.Refusef("%s.%s can be read only from an instance", o.Name, name))
			}
		}
	}
	if !attr.IsAbsent() {
		return t.bind(attr, v, typ)
	}
	if dynamic, ok := v.Object().(HasGetAttr); ok {
		if attr, found := dynamic.GetAttr(t, name.text); found {
			return attr
		}
	}
	if method, ok := protocolMethods[name.text]; ok && !typ.hasInstances && method.implementedBy != nil {
		if !method.implementedBy(v.Object()) {
			t.refuseListed(v, name.text)
			return Value{}
		}
		return t.NewMethod(Of(newBuiltin(method.signature, method.fn, ObjectType)), v)
	}
	t.refuseLacking(typ, name.text)
	t.refuseListed(v, name.text)
	return Value{}
}

// objectLacks are the attributes that any of CPython's objects may have, and ours do not.
const objectLacks = "__dir__ __doc__ __getstate__ __reduce__ __reduce_ex__ __sizeof__ __subclasshook__ __weakref__"

// refuseLacking refuses a missing attribute that CPython has, or may have, for values of typ.
func (t *Thread) refuseLacking(typ *Type, name string) {
	lacking := hasWord(objectLacks, name)
	for _, class := range append([]*Type{typ}, typ.ancestors...) {
		if !class.user && class != ObjectType {
			lacking = lacking || class.Lacks == "" || hasWord(class.Lacks, name) || mayBeNativeHook(class, name)
		}
	}
	if lacking {
		panic(t.Refusef("the attribute %s of %s is not supported%s", name, typ.FullName(), suggestAttrs(typ)))
	}
}

// mayBeNativeHook reports whether CPython's version of a native type may have a special name that ours does not.
func mayBeNativeHook(class *Type, name string) bool {
	const neverNative = "__post_init__ __dataclass_fields__ __dataclass_params__ __match_args__ __slots__ __array__ " +
		"__copy__ __deepcopy__ __enter__ __exit__ __wrapped__ __isabstractmethod__ __missing__ __setstate__ " +
		"__set__ __delete__ __set_name__ __annotations__"
	if !strings.HasPrefix(name, "__") || !strings.HasSuffix(name, "__") || hasWord(neverNative, name) {
		return false
	}
	method, known := protocolMethods[name]
	if known && method.implementedBy != nil {
		return false
	}
	return name != "__get__" && name != "__name__" || class.Module != "builtins"
}

// PublicAttrs lists, in order, the attributes that c itself defines, but for those that start with an underscore.
func (c *Type) PublicAttrs() []string {
	var names []string
	for key := range c.attrs.All() {
		if name, _ := key.AsString(); !strings.HasPrefix(name, "_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func suggestAttrs(typ *Type) string {
	names := typ.PublicAttrs()
	if len(names) == 0 || typ.user {
		return ""
	}
	return "; it has " + strings.Join(names, ", ")
}

func hasWord(words, word string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

// StoreAttr does v.name = attr, or del v.name if attr is absent.
func (t *Thread) StoreAttr(v Value, name *Str, attr Value) {
	t.Work(2 * (2 + len(v.Type().ancestors)))
	if attr.IsAbsent() {
		if hook := special(v, nameDelAttr); !hook.IsAbsent() {
			t.callSpecial(hook, v, Of(name))
			return
		}
	} else if hook := special(v, nameSetAttr); !hook.IsAbsent() && hook != objectSetAttr {
		t.callSpecial(hook, v, Of(name), attr)
		return
	}
	t.storePlainAttr(v, name, attr)
}

// storePlainAttr is object.__setattr__ and object.__delattr__.
func (t *Thread) storePlainAttr(v Value, name *Str, attr Value) {
	if descriptor := v.Type().Lookup(name); overridesInstance(descriptor) {
		t.setThrough(descriptor, v, name, attr)
		return
	}
	var attrs *Dict
	switch o := v.Object().(type) {
	case *Instance:
		if !o.Class.hasAttrs && !slices.Contains(o.Class.slots, name.text) {
			panic(t.noAttribute(v, name))
		}
		attrs = &o.Attrs
		if o.Class.user {
			o.Class.attrsHint = min(max(o.Class.attrsHint, attrs.count+1), maxAttrsHint)
		}
	case *Type:
		attrs = t.changeClass(o, name.text)
	case *Module:
		panic(t.Refusef("a module cannot be changed; keep the value in a variable of your own"))
	case HasSetAttr:
		if !attr.IsAbsent() && o.SetAttr(t, name.text, attr) {
			return
		}
		panic(t.Refusef("changing the attribute %s of %s is not supported", name, v.TypeName()))
	default:
		if !t.plainAttr(v, name).IsAbsent() {
			panic(t.Errorf(AttributeError, "'%s' object attribute '%s' is read-only", v.TypeName(), name))
		}
		panic(t.noAttribute(v, name))
	}
	if !attr.IsAbsent() {
		attrs.setNamed(t, name, attr)
	} else if _, found := attrs.Delete(t, Of(name)); !found {
		panic(t.noAttribute(v, name))
	}
}

// changeClass returns the attributes of a class, one of which is about to change.
func (t *Thread) changeClass(class *Type, name string) *Dict {
	if !class.user {
		panic(t.TypeErrorf("cannot set '%s' attribute of immutable type '%s'", name, class.FullName()))
	}
	t.checkHook(class, name)
	t.classEpoch++
	return &class.attrs
}

// DefineInClass sets a class's own attribute, whatever descriptors its metaclass has.
func (t *Thread) DefineInClass(class *Type, name string, v Value) {
	t.changeClass(class, name).SetText(t, name, v)
}
