package export

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"sync"
)

// WriteCSV writes a header and the rows. Each number reads back to the same bits, and
// a signal that a run lacks is empty.
func (t *Table) WriteCSV(ctx context.Context, w io.Writer) error {
	out, cells := csv.NewWriter(w), t.header()
	if err := out.Write(cells); err != nil {
		return err
	}
	signals, provenance := cells[len(keyColumns):], cells[len(keyColumns)+len(t.columns):]
	err := t.each(ctx, func(r *row) error {
		if r.step == 0 {
			for i, text := range r.provenance {
				provenance[i] = keepAsText(text)
			}
		}
		cells[0], cells[1], cells[2] = strconv.FormatInt(r.run, 10), strconv.FormatInt(r.step, 10), strconv.FormatBool(r.tripped)
		for i, place := range r.places {
			if signals[i] = ""; place != absent {
				signals[i] = strconv.FormatFloat(r.values[place], 'g', -1, 64)
			}
		}
		return out.Write(cells)
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

// interpreted matches what a spreadsheet takes for a formula, a number, a date or a truth value.
var interpreted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[-=+@'\s]|^([\d.][-\d.e]*|true|false)$`)
})

// keepAsText marks such a cell with an apostrophe.
func keepAsText(cell string) string {
	if interpreted().MatchString(cell) {
		return "'" + cell
	}
	return cell
}
