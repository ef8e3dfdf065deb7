package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// ClientName is how the tests' client introduces itself.
const ClientName = "end-to-end test"

// Args is a call's arguments, or any JSON object.
type Args = map[string]any

// Client calls tools. A name without a prefix gets "mujoco_", unless it is one of Isaac's.
type Client struct {
	Session *sdk.ClientSession
	// Progress counts the progress notifications received, heartbeats aside.
	Progress atomic.Int64
	// Calls counts the calls made.
	Calls atomic.Int64
	t     testing.TB
}

// Connect starts a client, which is closed when the test ends.
func Connect(t testing.TB, transport sdk.Transport) *Client {
	t.Helper()
	c := &Client{t: t}
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
		if n.Params.Progress == math.Floor(n.Params.Progress) {
			c.Progress.Add(1)
		}
	}}
	var err error
	c.Session, err = sdk.NewClient(&sdk.Implementation{Name: ClientName, Version: "1"}, options).Connect(context.Background(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Session.Close() })
	return c
}

// Receipt is a reply's _meta["mujoco-mcp/event"].
type Receipt struct {
	Seq       uint64 `json:"seq"`
	Hash      string `json:"hash"`
	Run       uint64 `json:"run"`
	StateHash string `json:"state_hash"`
}

// Reply is a tool's result.
type Reply struct {
	Text string
	// Postscript is a second text, which the log does not keep.
	Postscript string
	PNG        []byte
	IsError    bool
	Receipt
	t testing.TB
}

// Try makes a call, with meta as its _meta. It fails no test, so any goroutine may use it.
func (c *Client) Try(ctx context.Context, tool string, arguments any, meta Args) (*Reply, error) {
	if !strings.HasPrefix(tool, "mujoco_") && !strings.Contains(tool, "isaac") {
		tool = "mujoco_" + tool
	}
	c.Calls.Add(1)
	result, err := c.Session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: meta})
	if err != nil {
		return nil, err
	}
	reply := &Reply{Text: result.Content[0].(*sdk.TextContent).Text, IsError: result.IsError, t: c.t}
	for _, more := range result.Content[1:] {
		switch more := more.(type) {
		case *sdk.ImageContent:
			reply.PNG = more.Data
		case *sdk.TextContent:
			reply.Postscript = more.Text
		}
	}
	receipt, err := json.Marshal(result.Meta["mujoco-mcp/event"])
	if err == nil {
		err = json.Unmarshal(receipt, &reply.Receipt)
	}
	return reply, err
}

// Key is the _meta that carries an idempotency key.
func Key(key string) Args { return Args{"mujoco-mcp/idempotency-key": key} }

// Send makes a call that must be answered, and logged.
func (c *Client) Send(tool string, arguments any, meta Args) *Reply {
	c.t.Helper()
	reply, err := c.Try(context.Background(), tool, arguments, meta)
	require.NoError(c.t, err, tool)
	require.NotZero(c.t, reply.Seq, "%s has no receipt: %s", tool, reply.Text)
	return reply
}

// Call makes a call that must succeed.
func (c *Client) Call(tool string, arguments any) *Reply {
	c.t.Helper()
	reply := c.Send(tool, arguments, nil)
	require.False(c.t, reply.IsError, "%s: %s", tool, reply.Text)
	return reply
}

// Fail makes a call that must fail, with each of the phrases in its text.
func (c *Client) Fail(tool string, arguments any, phrases ...string) *Reply {
	c.t.Helper()
	reply := c.Send(tool, arguments, nil)
	require.True(c.t, reply.IsError, "%s should fail: %s", tool, reply.Text)
	for _, phrase := range phrases {
		require.Contains(c.t, reply.Text, phrase)
	}
	return reply
}

// UnknownTool makes a call that must get the protocol's error for an unknown tool, with each of the phrases.
func (c *Client) UnknownTool(tool string, arguments any, phrases ...string) *Reply {
	c.t.Helper()
	_, err := c.Try(context.Background(), tool, arguments, nil)
	var refusal *jsonrpc.Error
	require.ErrorAs(c.t, err, &refusal)
	require.EqualValues(c.t, jsonrpc.CodeInvalidParams, refusal.Code)
	for _, phrase := range append(phrases, "unknown tool") {
		require.Contains(c.t, refusal.Message, phrase)
	}
	var data map[string]Receipt
	require.NoError(c.t, json.Unmarshal(refusal.Data, &data))
	return &Reply{Text: refusal.Message, IsError: true, Receipt: data["mujoco-mcp/event"], t: c.t}
}

// Into decodes the reply's text.
func (r *Reply) Into(value any) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.Text), value), r.Text)
}

// Get returns the value at a path of keys and indexes, which must exist.
func (r *Reply) Get(path ...any) (value any) {
	r.t.Helper()
	r.Into(&value)
	for _, step := range path {
		found := false
		switch container := value.(type) {
		case Args:
			value, found = container[fmt.Sprint(step)]
		case []any:
			if index, isIndex := step.(int); isIndex && index < len(container) {
				value, found = container[index], true
			}
		}
		require.True(r.t, found, "no %v in %s", path, r.Text)
	}
	return value
}

// Number is Get for a number.
func (r *Reply) Number(path ...any) float64 {
	r.t.Helper()
	return Numbers(r.t, []any{r.Get(path...)})[0]
}

// Vector is Get for a list of numbers.
func (r *Reply) Vector(path ...any) []float64 {
	r.t.Helper()
	return Numbers(r.t, r.Get(path...))
}

// Numbers converts a decoded JSON list.
func Numbers(t testing.TB, list any) []float64 {
	t.Helper()
	require.IsType(t, []any{}, list)
	numbers := []float64{}
	for _, item := range list.([]any) {
		require.IsType(t, 0.0, item)
		numbers = append(numbers, item.(float64))
	}
	return numbers
}

// Rows returns the reply's table, each row by column name.
func (r *Reply) Rows() (rows []Args) {
	r.t.Helper()
	var table struct {
		Columns []string
		Rows    [][]any
	}
	r.Into(&table)
	for _, cells := range table.Rows {
		require.Len(r.t, cells, len(table.Columns))
		row := Args{}
		for i, name := range table.Columns {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}
