package object

// AttrCache remembers, for one place in a program and for one run, how an attribute was last found.
type AttrCache struct {
	typ   *Type
	ownIn *Type // typ, if the route is routeOwn
	epoch uint64
	route route
	index int   // where the instance's own attribute was
	attr  Value // what the class or the module has
	owner Value // the module or the class that was asked
}

type route uint8

const (
	routeGeneral  route = iota
	routeOwn            // the instance's own attribute, or else attr if that is present
	routeMethod         // a method, unless the instance hides it
	routeProperty       // a data descriptor
	routeConstant       // attr, as long as the same owner is asked
)

// Own returns v.name if that is an instance's own attribute, in the same place as last time, or else an absent value.
// It is small enough to be inlined.
func (cache *AttrCache) Own(t *Thread, v Value, name *Str) Value {
	if o := v.instance(); o != nil && o.Class == cache.ownIn && cache.epoch == t.classEpoch {
		if entries := o.Attrs.entries; cache.index < len(entries) && entries[cache.index].key.is(name) {
			return entries[cache.index].value
		}
	}
	return Value{}
}

// CachedAttr returns v.name.
func (t *Thread) CachedAttr(v Value, name *Str, cache *AttrCache) Value {
	if own := cache.Own(t, v, name); !own.IsAbsent() {
		return own
	}
	attr, isMethod := t.CachedMethod(v, name, cache)
	if isMethod {
		return t.NewMethod(attr, v)
	}
	return attr
}

// CachedMethod returns v.name, but leaves a method unbound, and then reports true.
func (t *Thread) CachedMethod(v Value, name *Str, cache *AttrCache) (Value, bool) {
	if cache.owner == v && cache.epoch == t.classEpoch {
		return cache.attr, false
	}
	instance, isInstance := v.Object().(*Instance)
	var typ *Type
	if isInstance {
		typ = instance.Class
	} else {
		typ = v.Type()
	}
	if typ != cache.typ || cache.epoch != t.classEpoch || cache.route == routeConstant {
		t.chooseRoute(v, name, cache)
	}
	switch cache.route {
	case routeConstant:
		return cache.attr, false
	case routeMethod:
		if !isInstance || instance.Attrs.indexOfName(name) < 0 {
			return cache.attr, true
		}
	case routeProperty:
		return t.bind(cache.attr, v, typ), false
	case routeOwn:
		if i := instance.Attrs.indexOfName(name); i >= 0 {
			cache.index = i
			e := &instance.Attrs.entries[i]
			e.key = Of(name) // equal already, and now identical for the quick check
			return e.value, false
		}
		if !cache.attr.IsAbsent() {
			return cache.attr, false
		}
	}
	return t.Attr(v, name), false
}

func (t *Thread) chooseRoute(v Value, name *Str, cache *AttrCache) {
	typ := v.Type()
	t.Work(4 * (2 + len(typ.ancestors)))
	attr := typ.Lookup(name)
	found := AttrCache{typ: typ, attr: attr}
	_, isInstance := v.Object().(*Instance)
	switch o := v.Object().(type) {
	case *Super:
	case *Module:
		// A library never assigns a public name twice.
		member, isNative := o.Library.member(name.text)
		if !t.InVersion1() && name.text[0] != '_' {
			member = o.attr(t, name) // which also imports, and finds submodules
		} else if !isNative {
			member = o.Global(t, name.text)
		}
		if !member.IsAbsent() && IsPublic(name.text) {
			found.route, found.owner, found.attr = routeConstant, v, member
		}
	case *Type:
		own := o.Lookup(name)
		if !own.IsAbsent() && !overridesInstance(attr) && (isPlainData(own) || isMethod(own)) {
			found.route, found.owner, found.attr = routeConstant, v, own
		}
	default:
		switch {
		case isMethod(attr):
			found.route = routeMethod
		case overridesInstance(attr):
			if special(v, nameGetAttr).IsAbsent() {
				found.route = routeProperty
			}
		case isInstance && isPlainData(attr):
			found.route, found.ownIn = routeOwn, typ
		}
	}
	found.epoch = t.classEpoch
	*cache = found
}

// isPlainData reports whether a class attribute is no descriptor.
func isPlainData(attr Value) bool {
	switch o := attr.Object().(type) {
	case *Function, *Builtin, *Property, *nativeProperty, *StaticMethod, *ClassMethod:
		return false
	case *Instance:
		return o.Class.Lookup(nameGet).IsAbsent()
	}
	return true
}

// CachedStore does v.name = attr.
func (t *Thread) CachedStore(v Value, name *Str, attr Value, cache *AttrCache) {
	o := v.instance()
	if o == nil {
		t.StoreAttr(v, name, attr)
		return
	}
	if o.Class == cache.typ && cache.epoch == t.classEpoch {
		if entries := o.Attrs.entries; cache.index < len(entries) && entries[cache.index].key.is(name) {
			entries[cache.index].value = attr
			return
		}
		cache.index = o.Attrs.setNamed(t, name, attr)
		return
	}
	t.StoreAttr(v, name, attr)
	if o.Class.Lookup(nameSetAttr) == objectSetAttr && !overridesInstance(o.Class.Lookup(name)) {
		*cache = AttrCache{typ: o.Class, epoch: t.classEpoch}
	}
}
