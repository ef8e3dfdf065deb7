package realpython

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAProgramsHashCoversItsFilesAndRunsOnlyWherePythonIsAllowed(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("main.py", "import gains\n"+body("return gains.NAME"))
	writeStudy(home, object{"trials": 1})
	home.Write("gains.py", "NAME = 'soft'\n")
	soft := runStudy(home, "study.json").Batch
	home.Write("gains.py", "NAME = 'stiff'\n")
	stiff := runStudy(home, "study.json").Batch
	requireExit(home, 0, []any{"diff", home.Store, soft + 1, stiff + 1}, "+++ b/gains.py", "-NAME = 'soft'", "+NAME = 'stiff'")

	server := home.Start("--sample", "pendulum")
	rows := server.Call("get_history", object{"view": "batches"}).Rows()
	hash := rows[0]["program_sha256"]
	require.NotEqual(t, hash, rows[1]["program_sha256"])
	provenance := server.Call("get_provenance", object{"run": soft + 1})
	require.Equal(t, []any{hash, "gains.py"}, []any{provenance.Get("program_sha256"), provenance.Get("programs", 0, "files", 1, "path")})
	byHash := []object{{"tool": "mujoco_run_program", "arguments": object{"program_sha256": hash}}}
	uses := map[string]object{
		"run_program": {"session_id": "main", "program_sha256": hash},
		"run_trials":  {"session_id": "main", "trials": 1, "calls": byHash},
		"rerun":       {"batch": stiff, "program_sha256": hash},
	}
	for tool, arguments := range uses {
		server.Fail(tool, arguments, "--python")
	}
	server.Stop()
	writeStudy(home, object{"program": nil, "python": nil, "program_sha256": hash})
	requireExit(home, 2, []any{"run", "study.json", "--store", home.Store}, "--python")

	server = home.Start("--python", testkit.Python(t))
	for tool, arguments := range uses {
		require.Contains(t, server.Call(tool, arguments).Text, "soft", tool)
	}
}
