package syntax

import "reflect"

// Inspect calls visit for root and, wherever visit returns true, for the nodes under that node, in the order of
// their fields.
func Inspect(root Node, visit func(Node) bool) {
	inspect(reflect.ValueOf(root), 0, func(node Node, _ int) bool { return visit(node) })
}

func inspect(v reflect.Value, depth int, visit func(node Node, depth int) bool) {
	switch v.Kind() {
	case reflect.Interface:
		inspect(v.Elem(), depth, visit)
	case reflect.Slice:
		for i := range v.Len() {
			inspect(v.Index(i), depth, visit)
		}
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if node, ok := v.Interface().(Node); ok && !visit(node, depth) {
			return
		}
		for i := range v.Elem().NumField() {
			inspect(v.Elem().Field(i), depth+1, visit)
		}
	}
}
