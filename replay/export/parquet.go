package export

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// The writer holds one row group and a page of each column, so both are sized by the table's width.
const (
	cellsInRowGroup = 2 << 20
	allPagesBytes   = 4 << 20
	leastPageBytes  = 4 << 10
)

// writeParquet writes the rows, compressed with Zstandard. A missing cell is null.
func (t *table) writeParquet(ctx context.Context, w io.Writer) error {
	footer, err := t.footer()
	if err != nil {
		return err
	}
	schema := t.schema()
	width := len(schema.Fields())
	out := parquet.NewWriter(w, append(footer, schema,
		parquet.Compression(&parquet.Zstd),
		parquet.CreatedBy("mujoco-mcp", record.Version, ""),
		parquet.MaxRowsPerRowGroup(int64(cellsInRowGroup/width+1)),
		parquet.PageBufferSize(max(allPagesBytes/width, leastPageBytes)))...)
	var cells []parquet.Value
	for b, err := range t.blocks(ctx) {
		if err == nil {
			cells = t.appendValues(cells[:0], b)
			_, err = out.WriteRows(slices.Collect(slices.Chunk(parquet.Row(cells), width)))
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// footer has each log's size and root hash, and a line for each study that says which trials the table has.
func (t *table) footer() ([]parquet.WriterOption, error) {
	var sizes, roots, studies []string
	for _, part := range t.parts {
		head, err := part.Log.Head()
		if err != nil {
			return nil, err
		}
		sizes, roots = append(sizes, strconv.FormatUint(head.Size, 10)), append(roots, head.Root.String())
	}
	for _, study := range t.studies {
		studies = append(studies, wording.Printable(study.String()))
	}
	return []parquet.WriterOption{
		parquet.KeyValueMetadata("log_size", strings.Join(sizes, ",")),
		parquet.KeyValueMetadata("log_root_sha256", strings.Join(roots, ",")),
		parquet.KeyValueMetadata("studies", strings.Join(studies, "\n")),
	}, nil
}

// The definition levels of a value.
const required, null, present = 0, 0, 1

func (t *table) appendValues(cells []parquet.Value, b *block) []parquet.Value {
	first := 0
	if !t.PerTrial {
		first = keyColumns + len(b.places)
	}
	facts := make([]parquet.Value, len(b.facts))
	for i, fact := range b.facts {
		if facts[i] = parquet.NullValue().Level(0, null, first+i); fact != nil {
			facts[i] = parquet.ValueOf(fact).Level(0, present, first+i)
		}
	}
	if t.PerTrial {
		return append(cells, facts...)
	}
	for _, step := range b.steps {
		cells = append(cells,
			parquet.Int64Value(b.run).Level(0, required, 0),
			parquet.Int64Value(step.number).Level(0, required, 1),
			parquet.BooleanValue(step.tripped).Level(0, required, 2))
		for i, place := range b.places {
			if place == absent {
				cells = append(cells, parquet.NullValue().Level(0, null, keyColumns+i))
			} else {
				cells = append(cells, parquet.DoubleValue(step.values[place]).Level(0, present, keyColumns+i))
			}
		}
		cells = append(cells, facts...)
	}
	return cells
}

func (t *table) schema() *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for i, column := range t.columns() {
		name, node := wording.Printable(column.name), column.kind.node()
		if t.PerTrial || i >= keyColumns {
			node = parquet.Optional(node)
		}
		root.Group[name] = node
		root.fields = append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	if t.PerTrial {
		return parquet.NewSchema("trials", root)
	}
	return parquet.NewSchema("steps", root)
}

func (k kind) node() parquet.Node {
	switch k {
	case integer:
		return parquet.Int(64)
	case float:
		return parquet.Leaf(parquet.DoubleType)
	case truth:
		return parquet.Leaf(parquet.BooleanType)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

// orderedGroup keeps its fields' order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
