package syntax

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// dump writes a tree as testdata/oracle.py writes CPython's. Places inside f-strings are left out.
func dump(out *strings.Builder, v reflect.Value, placed bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.String:
		if v.IsZero() {
			out.WriteString("-")
			return
		}
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		dump(out, v.Elem(), placed)
	case reflect.Slice:
		out.WriteString("[")
		for i := range v.Len() {
			out.WriteString(" "[:min(i, 1)])
			dump(out, v.Index(i), placed)
		}
		out.WriteString("]")
	case reflect.Struct:
		dumpStruct(out, v, placed)
	case reflect.String:
		fmt.Fprintf(out, "s%x", v.String())
	case reflect.Float64:
		fmt.Fprintf(out, "f%016x", math.Float64bits(v.Float()))
	case reflect.Uint8:
		fmt.Fprint(out, v.Uint())
	default:
		fmt.Fprint(out, v.Interface())
	}
}

func dumpStruct(out *strings.Builder, v reflect.Value, placed bool) {
	if v.NumField() == 0 {
		out.WriteString("ellipsis")
		return
	}
	out.WriteString(v.Type().Name())
	first := 0
	if at, ok := v.Field(0).Interface().(Pos); ok {
		first = 1
		if placed {
			fmt.Fprintf(out, "@%d:%d", at.Line, at.Col)
		}
	}
	out.WriteString("(")
	for i := first; i < v.NumField(); i++ {
		out.WriteString(" "[:min(i-first, 1)])
		dump(out, v.Field(i), placed && v.Type().Name() != "JoinedStr")
	}
	out.WriteString(")")
}

// oracle is a running CPython.
type oracle struct{ *testkit.Peer }

type answer struct {
	Tree, Error string
	ScopeError  bool
	Statements  []string
}

// startOracle returns nil if the tests were given no Python.
func startOracle(t testing.TB) *oracle {
	python := os.Getenv("MUJOCO_MCP_TEST_PYTHON")
	if python == "" {
		return nil
	}
	cmd := exec.Command(python, "testdata/oracle.py")
	cmd.Stderr = os.Stderr
	return &oracle{testkit.StartPeer(t, cmd)}
}

func needOracle(t testing.TB) *oracle {
	o := startOracle(t)
	if o == nil {
		testkit.Missing(t, "MUJOCO_MCP_TEST_PYTHON", "make python")
	}
	return o
}

func (o *oracle) ask(t testing.TB, request any) (a answer) {
	o.Ask(t, request, &a)
	return a
}

// compare fails the test if Parse accepts what CPython rejects, or builds another tree. It returns Parse's error, and
// whether CPython accepts the source.
func (o *oracle) compare(t testing.TB, source string) (fault *Error, valid bool) {
	t.Helper()
	defer func() {
		if caught := recover(); caught != nil {
			t.Fatalf("%q: panic: %v", source, caught)
		}
	}()
	module, err := Parse(source)
	want := o.ask(t, source)
	switch {
	case errors.As(err, &fault) || want.ScopeError:
	case want.Error != "":
		t.Errorf("accepted %q, but CPython says: %s", source, want.Error)
	default:
		var got strings.Builder
		dump(&got, reflect.ValueOf(module.Body), true)
		if got.String() != want.Tree {
			t.Errorf("%.500q:\n got %.900s\nwant %.900s", source, got.String(), want.Tree)
		}
	}
	return fault, want.Tree != ""
}
