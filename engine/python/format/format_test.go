package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAnswersAreCPythons(t *testing.T) {
	python := testkit.Python(t)
	each := "3000"
	if testkit.Torture() {
		each = "40000"
	}
	out, err := exec.Command(python, "testdata/cases.py", each).Output()
	require.NoError(t, err)
	var cases [][4]string
	require.NoError(t, json.Unmarshal(out, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		got, err := apply(c[0], c[1], c[2])
		if fault, ok := errors.AsType[*Error](err); ok {
			got = fault.Type + ": " + fault.Msg
			if fault.Type == "" {
				got = "refused"
			}
		}
		if got != c[3] {
			t.Errorf("%s(%q, %q) = %q, want %q", c[0], c[1], c[2], got, c[3])
		}
	}
}

// apply runs one of the operations of testdata/cases.py.
func apply(operation, value, text string) (string, error) {
	x, _ := strconv.ParseFloat(value, 64)
	n, _ := strconv.ParseInt(value, 10, 64)
	digits, _ := strconv.ParseInt(text, 10, 64)
	var err error
	switch operation {
	case "Float":
		return Float(x, text)
	case "Int":
		return Int(n, text)
	case "String":
		return String(value, text)
	case "FloatRepr":
		return FloatRepr(x), nil
	case "StringRepr":
		return StringRepr(value) + ASCII(StringRepr(value)), nil
	case "Round":
		x, err = Round(x, digits)
		return FloatRepr(x), err
	case "RoundInt":
		n, err = RoundInt(n, digits)
		return fmt.Sprint(n), err
	case "ParseFloat":
		x, err = ParseFloat(value)
		return FloatRepr(x), err
	case "ParseInt":
		n, err = ParseInt(value, int(digits))
		return fmt.Sprint(n), err
	case "NextField":
		return describeFields(value)
	}
	before, d, rest, err := NextDirective(text)
	if err != nil {
		return "", err
	}
	after, _, _, _ := NextDirective(rest)
	switch operation {
	case "%float":
		value = d.Float(x)
	case "%int":
		value, err = d.Int(n)
	default:
		value = d.Text(value)
	}
	return before + value + after, err
}

func describeFields(template string) (string, error) {
	literal, f, rest, err := NextField(template)
	if f == nil {
		return literal, err
	}
	after, err := describeFields(rest)
	conversion := strings.Trim(string(f.Conversion), "\x00")
	return fmt.Sprintf("%s<%s|%s|%s>%s", literal, f.Name, conversion, f.Spec, after), err
}

func TestAHugeWidthIsRefused(t *testing.T) {
	_, err := Float(1, "99999999999999999999999.2f")
	assert.ErrorIs(t, err, errTooWide)
	_, _, _, err = NextDirective("%.10001f")
	assert.ErrorIs(t, err, errTooWide)
	_, d, _, err := NextDirective("%*d")
	require.NoError(t, err)
	assert.ErrorIs(t, d.SetWidth(-1<<63), errTooWide)
}
