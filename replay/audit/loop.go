package audit

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// loopCall is the last call of a control loop. The next differs from it only in the numbers of its ctrl,
// of which an audit can tell no more than that they are numbers. Not decoding it saves a quarter of verify's time.
type loopCall struct {
	tool string
	// before and after are the text around those numbers.
	before, after string
	decoded       calls.Arguments
}

// arguments is record.Arguments, except that a step's ctrl may be that of an earlier step.
func (l *loopCall) arguments(log *eventlog.Log, e *eventlog.Event) (calls.Arguments, error) {
	isStep := e.Tool == calls.Step.Name || e.Tool == calls.StepGuarded.Name
	if !isStep || e.Completes != 0 || !e.ArgumentsBlob.IsZero() {
		return record.Arguments(log, e)
	}
	before, after := aroundCtrl(e.Arguments)
	if e.Tool == l.tool && before == l.before && after == l.after {
		return l.decoded, nil
	}
	decoded, err := record.Arguments(log, e)
	if err == nil {
		*l = loopCall{e.Tool, before, after, decoded}
	}
	return decoded, err
}

// aroundCtrl cuts out the outermost object's ctrl, if that is a list of finite numbers. Otherwise before is all the text.
func aroundCtrl(text string) (before, after string) {
	start, end := strings.IndexByte(text, '['), strings.IndexByte(text, ']')
	if start < 1 || end < start {
		return text, ""
	}
	before = text[:start]
	isCtrl := strings.HasSuffix(strings.TrimRight(before, " "), `"ctrl":`) &&
		!strings.Contains(before[1:], "{") && !strings.Contains(before, `\`)
	if !isCtrl || !isFiniteList(text[start:end+1]) {
		return text, ""
	}
	return before, text[end:]
}

// isFiniteList is false too for a number with many digits or a positive exponent.
func isFiniteList(list string) bool {
	const mostDigits = 100
	start := 0
	for i := 1; i < len(list)-1; i++ {
		switch c := list[i]; {
		case i-start > mostDigits:
			return false
		case c == ',':
			start = i
		case '0' <= c && c <= '9', c == '.', c == '-', c == ' ', c == 'e' && list[i+1] == '-':
		default:
			return false
		}
	}
	return jsontext.Value(list).IsValid()
}
