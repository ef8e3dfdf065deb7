package stats

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// Criterion is a bound on a statistic.
type Criterion struct {
	Statistic Statistic
	// Comparison is one of <, <=, ==, !=, >= and >.
	Comparison string
	Bound      float64
}

// Require is the criteria that a study must meet, in the order in which they were written.
type Require []Criterion

var comparison = regexp.MustCompile(`^\s*(<=|>=|==|!=|<|>)\s*(\S+)\s*$`)

// ParseRequire reads an object such as {"success.low": ">= 0.95"}. An empty text has no criteria.
func ParseRequire(text []byte) (require Require, err error) {
	if len(text) == 0 {
		return nil, nil
	}
	members, err := reply.ParseObject(text)
	if err != nil {
		return nil, fmt.Errorf("require: %w", err)
	}
	const most = 100
	if len(members) > most {
		return nil, fmt.Errorf("require: has more than the limit of %d criteria", most)
	}
	for _, member := range members {
		criterion, err := parseCriterion(member)
		if err != nil {
			return nil, fmt.Errorf("require: %w", err)
		}
		require = append(require, criterion)
	}
	return require, nil
}

func parseCriterion(member reply.Member) (Criterion, error) {
	statistic, err := ParseStatistic(member.Name)
	if err != nil {
		return Criterion{}, err
	}
	var needs string
	_ = json.Unmarshal(member.Value, &needs) // what is no string matches no comparison
	if parts := comparison.FindStringSubmatch(needs); parts != nil {
		bound, err := strconv.ParseFloat(parts[2], 64)
		if isRate := statistic.Quantity() == "" && !statistic.IsCount(); err == nil && isRate && bound > 1 {
			return Criterion{}, fmt.Errorf("%s is a fraction from 0 to 1, so it cannot be held to %v", statistic, bound)
		}
		if err == nil && isFinite(bound) {
			return Criterion{statistic, parts[1], bound}, nil
		}
	}
	return Criterion{}, fmt.Errorf(`%s: write one of <, <=, ==, !=, >= and >, then a number, as in "<= 0.5"; not %s`,
		args.Clip(member.Name), args.Clip(string(member.Value)))
}

// Statistics lists those that the criteria bound.
func (r Require) Statistics() (statistics []Statistic) {
	for _, criterion := range r {
		statistics = append(statistics, criterion.Statistic)
	}
	return statistics
}

// Needs is as in ">= 0.95".
func (c Criterion) Needs() string {
	return c.Comparison + " " + strconv.FormatFloat(c.Bound, 'g', -1, 64)
}

// Holds is false for NaN.
func (c Criterion) Holds(value float64) bool {
	switch c.Comparison {
	case "<":
		return value < c.Bound
	case "<=":
		return value <= c.Bound
	case ">":
		return value > c.Bound
	case ">=":
		return value >= c.Bound
	case "==":
		return value == c.Bound
	}
	return value != c.Bound && !math.IsNaN(value)
}
