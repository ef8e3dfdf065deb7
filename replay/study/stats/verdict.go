package stats

import (
	"fmt"
	"math"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// Verdict says whether trials meet their criteria.
type Verdict struct {
	Passed bool
	// Missing is that of the Sample. Unless it is 0, no criterion passes.
	Missing  int
	Criteria []Result
}

// Result is how one criterion came out.
type Result struct {
	Criterion
	// Value is NaN if there is none.
	Value float64
	// Lacking counts the trials that are here and have no value of the quantity. Unless it is 0, the criterion fails.
	Lacking int
	Passed  bool
	// Group, in a grid, is the values of the group whose result this is, as a JSON object.
	Group string
}

// Judge needs a sample that was gathered for require's Statistics. It is nil if there are no criteria.
func (s *Sample) Judge(require Require) *Verdict {
	if len(require) == 0 {
		return nil
	}
	v := &Verdict{Passed: true, Missing: s.Missing}
	for _, criterion := range require {
		value, lacking := s.Value(criterion.Statistic)
		passed := s.Trials > 0 && s.Missing == 0 && lacking == 0 && criterion.Holds(value)
		v.Criteria = append(v.Criteria, Result{Criterion: criterion, Value: value, Lacking: lacking, Passed: passed})
		v.Passed = v.Passed && passed
	}
	return v
}

// Write adds the verdict as a JSON object. number writes each value that is no count.
func (v *Verdict) Write(t *reply.Text, number func(float64) *reply.Text) {
	t.Raw("{").Key("passed").Bool(v.Passed)
	if v.Missing > 0 {
		t.Key("missing_trials").Int(int64(v.Missing))
	}
	t.Key("criteria").Raw("[")
	for _, r := range v.Criteria {
		t.Raw("{").Key("name").Quote(string(r.Statistic)).Key("needs").Quote(r.Needs()).Key("value")
		if r.Statistic.IsCount() && !math.IsNaN(r.Value) {
			t.Int(int64(r.Value))
		} else {
			number(r.Value)
		}
		if r.Lacking > 0 {
			t.Key("trials_without_value").Int(int64(r.Lacking))
		}
		if r.Group != "" {
			t.Key("worst_group").Raw(r.Group)
		}
		t.Key("passed").Bool(r.Passed).End('}')
	}
	t.End(']').End('}')
}

// MarshalJSON writes it as a reply does, unrounded.
func (v *Verdict) MarshalJSON() ([]byte, error) {
	t := reply.New(0)
	v.Write(t, t.Exact)
	return t.Bytes(), nil
}

// Rounded is the value to four digits, or to as many more as keep it on its own side of the bound.
func (r Result) Rounded() float64 {
	rounded := r.Value
	for digits := 4; digits <= 17 && !r.Statistic.IsCount(); digits++ {
		rounded, _ = strconv.ParseFloat(strconv.FormatFloat(r.Value, 'g', digits, 64), 64)
		if r.Holds(rounded) == r.Holds(r.Value) {
			break
		}
	}
	return rounded
}

// Shown is the value for a person.
func (r Result) Shown() string {
	if group := r.Group; group != "" {
		r.Group = ""
		return r.Shown() + ", in the worst group, " + args.ClipTo(group, 200)
	}
	if math.IsNaN(r.Value) {
		return "no value"
	}
	shown := strconv.FormatFloat(r.Rounded(), 'g', -1, 64)
	if r.Lacking > 0 {
		shown += fmt.Sprintf(", with no value in %d of the trials", r.Lacking)
	}
	return shown
}
