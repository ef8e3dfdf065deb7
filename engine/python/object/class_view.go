package object

var classViewType = NewType("mappingproxy")

// classView is a class's __dict__ as a program sees it, which is read-only. A library's source gets a copy instead.
type classView struct{ class *Type }

func defineClassView() {
	for _, name := range []string{"get", "keys", "values", "items", "copy"} {
		classViewType.RawMethod(name, func(t *Thread, args []Value, names []string) Value {
			attrs := Of(args[0].Object().(*classView).class.attrs.Copy(t))
			return t.CallKw(t.GetAttr(attrs, name), args[1:], names)
		})
	}
}

func (*classView) Type() *Type                          { return classViewType }
func (v *classView) Measure(m *Meter)                   { m.Visit(Of(v.class)) }
func (v *classView) GetItem(t *Thread, key Value) Value { return v.class.attrs.GetItem(t, key) }
func (v *classView) Contains(t *Thread, key Value) bool { return v.class.attrs.Contains(t, key) }
func (v *classView) Iter(t *Thread) Iterator            { return v.class.attrs.Iter(t) }

func (v *classView) Len(t *Thread) int {
	panic(t.Refusef("the size of a class's __dict__ is not supported; count the names that you want"))
}
