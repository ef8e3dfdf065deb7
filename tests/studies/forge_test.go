package studies

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// rewritten copies a store through edit, with every hash made anew, as someone with the disk could.
func rewritten(t *testing.T, from string, edit func(*eventlog.Event)) *eventlog.Log {
	original := testkit.Must(eventlog.OpenLog(from))
	defer original.Close()
	dir := filepath.Join(t.TempDir(), "rewritten")
	forged := testkit.Must(eventlog.Open(t.Context(), dir))
	t.Cleanup(func() { require.NoError(t, forged.Close()) })
	renamed := map[content.Hash]content.Hash{}
	for _, e := range testkit.Must(eventlog.Collect(original.Events(eventlog.EventQuery{}))) {
		before := e.Hash
		e.Prev = renamed[e.Prev]
		edit(e)
		require.NoError(t, forged.Write(e))
		renamed[before] = e.Hash
	}
	return testkit.Must(forged.Read())
}

func TestABatchThatContradictsItselfIsDamaged(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	batch, _ := runStudy(home, writeStudy(home, nil), "--store", home.Store)
	number := uint64(batch.Batch)
	testkit.Must(study.Read(rewritten(t, home.Store, func(*eventlog.Event) {}), number))
	for name, edit := range map[string]func(*eventlog.Event){
		"a trial's outcome": func(e *eventlog.Event) {
			if e.Program != nil {
				e.Program.Outcome = study.Success
			}
		},
		"the batch's size": func(e *eventlog.Event) {
			if e.Batch != nil {
				e.Batch.Study.Size = 21
			}
		},
		"a trial's place": func(e *eventlog.Event) {
			if e.Trial != nil && e.Trial.Index == 3 {
				e.Trial.Index = 4
			}
		},
	} {
		_, err := study.Read(rewritten(t, home.Store, edit), number)
		require.ErrorAs(t, err, new(*eventlog.Damage), name)
	}
}
