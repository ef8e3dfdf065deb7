package studies

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestASlurmArrayGivesTheRowsOfTheUnshardedStudy(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	for _, program := range []string{"sbatch", "slurmctld", "slurmd", "munged", "unshare", "ip"} {
		if _, err := exec.LookPath(program); err != nil || os.Getuid() != 0 {
			testkit.Missing(t, "Slurm", "make slurm, and run the tests as root")
		}
	}
	home := harness.NewHome(t)
	home.Env = append(home.Env, "PATH="+filepath.Dir(harness.Binary)+":"+os.Getenv("PATH"))
	path := inCheckout("docs/examples/peg-study.json")
	signer := home.Write("signer.txt", home.MustRun("seal", "--public-key"))
	submit := exec.Command("unshare", "-n", "bash", inCheckout("tests/studies/testdata/slurm.sh"),
		"sbatch", "--wait", "--array=0-3", inCheckout("docs/examples/study.sbatch"), path, "results")
	submit.Dir, submit.Env = home.Dir, home.Env
	output, err := submit.CombinedOutput()
	require.NoError(t, err, "%s", output)

	verify := []any{"verify", "--whole", "--signer", signer}
	var sharded []object
	server := func(shard int) *harness.Server {
		return home.Start("--store", fmt.Sprint("results/stores/shard-", shard))
	}
	for shard := range 4 {
		verify = append(verify, fmt.Sprintf("results/shard-%d.bundle", shard))
		sharded = append(sharded, trialsOf(server(shard), 3, nil)...)
	}
	require.Regexp(t, `^ok 40 of 40 trials`, home.MustRun(verify...))
	_, whole := runStudy(home, path)
	require.Equal(t, sortedByTrial(whole), sortedByTrial(sharded))
}
