package syntax

import "reflect"

// Inspect calls visit for root and, wherever visit returns true, for the nodes under that node, in the order of
// their fields.
func Inspect(root Node, visit func(Node) bool) {
	inspect(reflect.ValueOf(root), visit)
}

func inspect(v reflect.Value, visit func(Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		inspect(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			inspect(v.Index(i), visit)
		}
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if node, ok := v.Interface().(Node); ok && !visit(node) {
			return
		}
		for i := range v.Elem().NumField() {
			inspect(v.Elem().Field(i), visit)
		}
	}
}
