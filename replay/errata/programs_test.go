package errata

import (
	"archive/zip"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestOldProgramsThatDrewSamplesOrOrderedEigenvaluesAreFound(t *testing.T) {
	archive, store := testkit.Must(zip.OpenReader("../../tests/errata/testdata/format-2-programs.zip")), t.TempDir()
	defer archive.Close()
	require.NoError(t, os.CopyFS(store, archive))
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	sessionsThatMet := func(fault erratum, rules engine.Rules) (sessions []string) {
		for first, err := range log.Events(eventlog.EventQuery{Tool: "mujoco_load_model"}) {
			require.NoError(t, err)
			if testkit.Must(fault.met(t.Context(), &subject{Replayer: replay.New(log, nil), first: first, rules: rules})) {
				sessions = append(sessions, first.Session)
			}
		}
		return sessions
	}
	old := testkit.Must(engine.RulesOf(2))
	require.ElementsMatch(t, []string{"mvn_diagonal", "mvn_large_or_equicorrelated"}, sessionsThatMet(programErrata[0], old))
	require.ElementsMatch(t, []string{"eigvals_order", "large_vectors", "roots"}, sessionsThatMet(programErrata[1], old))
	require.Empty(t, sessionsThatMet(programErrata[0], engine.CurrentRules))
}
