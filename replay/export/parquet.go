package export

import (
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// The writer holds one row group and a page of each column, so both are sized by the table's width.
const (
	cellsInRowGroup = 2 << 20
	allPagesBytes   = 4 << 20
	leastPageBytes  = 4 << 10
)

// WriteParquet writes the rows, compressed with Zstandard. A signal that a run lacks is null.
// The footer has the log's size and root hash.
func (t *Table) WriteParquet(ctx context.Context, w io.Writer) error {
	head, err := t.replayer.Log.Head()
	if err != nil {
		return err
	}
	schema := t.schema()
	width := len(schema.Fields())
	out := parquet.NewWriter(w, schema, parquet.Compression(&parquet.Zstd), parquet.CreatedBy("mujoco-mcp", replay.Version, ""),
		parquet.MaxRowsPerRowGroup(int64(cellsInRowGroup/width+1)), parquet.PageBufferSize(max(allPagesBytes/width, leastPageBytes)),
		parquet.KeyValueMetadata("log_size", strconv.FormatUint(head.Size, 10)), parquet.KeyValueMetadata("log_root_sha256", head.Root.String()))
	const batchRows = 64
	cells, batch := make([]parquet.Value, 0, batchRows*width), make([]parquet.Row, 0, batchRows)
	flush := func() error {
		_, err := out.WriteRows(batch)
		cells, batch = cells[:0], batch[:0]
		return err
	}
	err = t.each(ctx, func(r *row) error {
		cells = r.appendValues(cells)
		if batch = append(batch, cells[len(cells)-width:]); len(batch) < batchRows {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return out.Close()
}

func (r *row) appendValues(cells []parquet.Value) []parquet.Value {
	const required, null, present = 0, 0, 1 // definition levels
	first := len(cells)
	add := func(value parquet.Value, level int) { cells = append(cells, value.Level(0, level, len(cells)-first)) }
	add(parquet.Int64Value(r.run), required)
	add(parquet.Int64Value(r.step), required)
	add(parquet.BooleanValue(r.tripped), required)
	for _, place := range r.places {
		if place == absent {
			add(parquet.NullValue(), null)
		} else {
			add(parquet.DoubleValue(r.values[place]), present)
		}
	}
	for _, text := range r.provenance {
		add(parquet.ValueOf(text), required)
	}
	return cells
}

func (t *Table) schema() *parquet.Schema {
	nodes := slices.Concat(
		[]parquet.Node{parquet.Int(64), parquet.Int(64), parquet.Leaf(parquet.BooleanType)},
		slices.Repeat([]parquet.Node{parquet.Optional(parquet.Leaf(parquet.DoubleType))}, len(t.columns)),
		slices.Repeat([]parquet.Node{parquet.Encoded(parquet.String(), &parquet.RLEDictionary)}, len(provenanceColumns)))
	root := orderedGroup{Group: parquet.Group{}}
	for i, name := range t.header() {
		root.Group[name] = nodes[i]
		root.fields = append(root.fields, parquet.Group{name: nodes[i]}.Fields()...)
	}
	return parquet.NewSchema("steps", root)
}

// orderedGroup keeps its fields' order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
