package restart

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var byteCounts = regexp.MustCompile(`(?m)^[rw]char: (\d+)$`)

// bytesMoved runs a command, and returns how much it and its children read and wrote. Readers map no store.
func bytesMoved(home *harness.Home, command string) (total int) {
	shell := exec.Command("sh", "-c", `"$0" `+command+` >/dev/null && cat /proc/$$/io`, harness.Binary)
	shell.Dir, shell.Env = home.Dir, home.Env
	counts, err := shell.CombinedOutput()
	require.NoError(home.T, err, "%s: %s", command, counts)
	for _, count := range byteCounts.FindAllSubmatch(counts, -1) {
		total += testkit.Must(strconv.Atoi(string(count[1])))
	}
	require.Positive(home.T, total)
	return total
}

func TestLookingAtOneRunCostsTheSameInALargeStore(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.Start()
	run := begin(server, "a", 10).Run
	server.Call("close_session", on("a"))
	server.Stop()
	small := map[string]int{}
	for _, command := range []string{
		"log store --run %d", "export store --run %d -o out.bundle", "prune store --run %d --dry-run",
		"report store --run %d --seal seal -o out.html", "replay store --run %d",
	} {
		small[fmt.Sprintf(command, run)] = 0
	}
	small["seal store"] = 0
	home.Write("seal", home.MustRun("seal", home.Store))
	for command := range small {
		small[command] = bytesMoved(home, command)
	}

	const addedBytes, eventBytes = 32 << 20, 2 << 10
	store := testkit.Must(eventlog.Open(t.Context(), home.Store))
	for range addedBytes / eventBytes {
		require.NoError(t, store.Write(&eventlog.Event{Tool: "filler", Facts: strings.Repeat("1", eventBytes)}))
	}
	require.NoError(t, store.Close())
	requireSameCost := func(state string) {
		const journalReadTwice = 2 << 20
		for command, before := range small {
			require.Less(t, bytesMoved(home, command), before+journalReadTwice+addedBytes/20, "%s: %s", state, command)
		}
	}
	requireSameCost("stopped")
	server = home.Start()
	begin(server, "b", 10)
	requireSameCost("live")
	server.Call("step", on("b"))
	server.Kill()
	requireSameCost("killed")
}
