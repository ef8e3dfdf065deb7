package export

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"strconv"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/inorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// writeCSV writes a header and the rows. Each number reads back to the same bits, and a missing cell is empty.
func (t *table) writeCSV(ctx context.Context, w io.Writer) error {
	var names []any
	for _, column := range t.columns() {
		names = append(names, wording.Printable(column.name))
	}
	if _, err := w.Write(csvLine(names)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Printing the numbers can take longer than simulating them, so it is shared out too.
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	tasks := func(start func(inorder.Task[*[]byte], error) bool) {
		for b, err := range t.blocks(ctx) {
			task := func(_ context.Context, emit func(*[]byte) error) error {
				lines := buffers.Get().(*[]byte)
				*lines = t.appendLines((*lines)[:0], b)
				return emit(lines)
			}
			if !start(task, err) {
				return
			}
		}
	}
	for lines, err := range inorder.Run(ctx, tasks) {
		if err == nil {
			_, err = w.Write(*lines)
		}
		if err != nil {
			stop()
			return err
		}
		buffers.Put(lines)
	}
	return nil
}

func (t *table) appendLines(lines []byte, b *block) []byte {
	facts := csvLine(b.facts)
	if t.PerTrial {
		return append(lines, facts...)
	}
	for _, step := range b.steps {
		lines = append(strconv.AppendInt(lines, b.run, 10), ',')
		lines = append(strconv.AppendInt(lines, step.number, 10), ',')
		lines = append(strconv.AppendBool(lines, step.tripped), ',')
		for _, place := range b.places {
			if place != absent {
				lines = appendFloat(lines, step.values[place])
			}
			lines = append(lines, ',')
		}
		lines = append(lines, facts...)
	}
	return lines
}

// appendFloat always writes a point or an exponent, since readers guess a column's type from its first rows.
func appendFloat(line []byte, value float64) []byte {
	switch {
	case math.IsNaN(value):
		return append(line, "nan"...)
	case math.IsInf(value, 1):
		return append(line, "inf"...)
	case math.IsInf(value, -1):
		return append(line, "-inf"...)
	}
	return reply.AppendFloat(line, value)
}

func csvLine(cells []any) []byte {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		switch value := cell.(type) {
		case string:
			fields[i] = keepAsText(value)
		case int64:
			fields[i] = strconv.FormatInt(value, 10)
		case float64:
			fields[i] = string(appendFloat(nil, value))
		case bool:
			fields[i] = strconv.FormatBool(value)
		}
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a buffer takes anything
	return line.Bytes()
}

// interpreted matches what a spreadsheet takes for a formula, a number, a date or a truth value.
var interpreted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:[-=+@'\s]|(?:[\d.][-\d.e]*|true|false)$)`)
})

// keepAsText marks such a cell with an apostrophe.
func keepAsText(cell string) string {
	if interpreted().MatchString(cell) {
		return "'" + cell
	}
	return cell
}
