package export

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// A program that puts a value in a metric's name has other names in each trial. With a column for each,
// a table would grow as the square of its trials. So the rarest names share one column, as a JSON object.
const (
	maxMetricColumns   = 256
	otherMetricsColumn = "other_metrics"
)

// metricColumns are in order of first use, and are named unlike the others.
func (t *table) metricColumns(others []column) (columns []column) {
	names, hasColumn := t.metricNames()
	overflows := len(hasColumn) < len(names)
	taken := map[string]bool{otherMetricsColumn: overflows}
	for _, other := range others {
		taken[other.name] = true
	}
	for _, name := range names {
		if !hasColumn[name] {
			continue
		}
		columns = append(columns, column{study.MetricColumn(wording.Printable(name), taken), float, func(s *subject) any {
			if value, recorded := s.result.Metric(name); recorded {
				return value
			}
			return nil
		}})
	}
	if !overflows {
		return columns
	}
	return append(columns, column{otherMetricsColumn, text, func(s *subject) any {
		rest := slices.DeleteFunc(slices.Clone(s.result.Metrics), func(m eventlog.Metric) bool { return hasColumn[m.Name] })
		if len(rest) == 0 {
			return nil
		}
		return string(eventlog.MetricsJSON(rest))
	}})
}

// metricNames lists all in order of first use, and gives a column to those that the most runs have.
func (t *table) metricNames() (names []string, hasColumn map[string]bool) {
	runs := map[string]int{}
	for _, e := range t.entries {
		if e.run == nil {
			continue
		}
		for _, metric := range e.run.AllMetrics() {
			if runs[metric.Name]++; runs[metric.Name] == 1 {
				names = append(names, metric.Name)
			}
		}
	}
	commonest := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return runs[b] - runs[a] })
	hasColumn = map[string]bool{}
	for _, name := range commonest[:min(len(commonest), maxMetricColumns)] {
		hasColumn[name] = true
	}
	return names, hasColumn
}
