// Package durability kills the real binary, fails its writes and damages its files, and checks what docs/reliability.md promises.
package durability

import (
	"context"
	"encoding/base64"
	"math/rand/v2"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = harness.Args

type call struct {
	tool      string
	arguments args
}

var syncModes = []string{"always", "interval"}

func seeded(t *testing.T, seed int) *rand.Rand {
	t.Logf("seed %d", seed)
	return rand.New(rand.NewPCG(uint64(seed), 0))
}

// connect returns nil if the server ends before it answers. Only Try may be used on the client.
func connect(p *harness.Process) *harness.Client {
	client := sdk.NewClient(&sdk.Implementation{Name: harness.ClientName, Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &sdk.IOTransport{Reader: p.Stdout, Writer: p.Stdin, MaxLineLength: -1}, nil)
	if err != nil {
		return nil
	}
	return &harness.Client{Session: session}
}

// bulkyModel has a comment of that many bytes, which compress badly.
func bulkyModel(bytes int) string {
	noise := make([]byte, bytes*3/4)
	testkit.Must(rand.NewChaCha8([32]byte{}).Read(noise))
	return `<mujoco><!-- ` + base64.StdEncoding.EncodeToString(noise) + ` --><worldbody><body><joint/><geom size=".1"/></body></worldbody></mujoco>`
}

// ledger is the receipts that a client was given.
type ledger struct {
	mu       sync.Mutex
	receipts []harness.Receipt
}

func (l *ledger) add(r harness.Receipt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.receipts = append(l.receipts, r)
}

func (l *ledger) all() []harness.Receipt {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.receipts
}

// requireKept requires that the store verifies, and has each receipt's event unless a pruning took its run.
func requireKept(t testing.TB, store string, receipts []harness.Receipt) {
	t.Helper()
	if len(receipts) == 0 && !eventlog.IsStore(store) {
		return
	}
	log, err := eventlog.OpenLog(store)
	require.NoError(t, err)
	defer log.Close()
	_, err = log.Verify(t.Context(), nil, nil)
	require.NoError(t, err)
	pruned := map[uint64]bool{}
	for e, err := range log.Events(eventlog.EventQuery{Tool: eventlog.PruneTool}) {
		for _, run := range testkit.Must(e, err).Pruning.Runs {
			pruned[run] = true
		}
	}
	for _, receipt := range receipts {
		if e, err := log.Event(receipt.Seq); !pruned[receipt.Run] {
			require.NoError(t, err, "an acknowledged event is lost")
			require.Equal(t, receipt.Hash, e.Hash.String())
		}
	}
}
