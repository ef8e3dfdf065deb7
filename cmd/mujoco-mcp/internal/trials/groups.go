package trials

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// printGroups has a row for each group of a grid, with its main statistics.
func printGroups(w io.Writer, groups *study.Groups) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	printRow := func(cells []string) {
		for i, cell := range cells {
			cells[i] = cli.OneLine(args.Clip(cell))
		}
		cli.Printf(table, "%s\n", strings.Join(cells, "\t"))
	}
	columns, heads := groups.Columns(true), append(groups.Places(), "trials")
	for _, column := range columns {
		heads = append(heads, column.Name())
	}
	if groups.Verdict != nil {
		heads = append(heads, "passed")
	}
	printRow(heads)
	for _, result := range groups.Results {
		var cells []string
		for _, swept := range result.Values {
			cells = append(cells, strings.Trim(string(swept.Value), `"`))
		}
		cells = append(cells, fmt.Sprint(result.Summary.Trials))
		for _, column := range columns {
			cells = append(cells, groupCell(column, result))
		}
		if result.Verdict != nil && result.Verdict.Missing > 0 {
			cells = append(cells, "not whole")
		} else if result.Verdict != nil {
			cells = append(cells, map[bool]string{true: "yes", false: "NO"}[result.Verdict.Passed])
		}
		printRow(cells)
	}
	err := table.Flush()
	if repeats := groups.Repeats(); repeats != "" {
		cli.Printf(w, "note: %s\n", cli.OneLine(repeats))
	}
	return err
}

func groupCell(column study.GroupColumn, result study.GroupResult) string {
	switch value := column.Of(result); {
	case math.IsNaN(value):
		return "-"
	case !column.Statistic.IsCount() && column.Statistic.Quantity() == "":
		return wording.Percent(value, 1)
	default:
		return fmt.Sprintf("%.6g", value)
	}
}
