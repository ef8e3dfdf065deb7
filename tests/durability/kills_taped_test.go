package durability

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// runUntil runs a command, and kills it once a condition holds. It waits for all that has the command's output open.
func runUntil(h *harness.Home, isDue func() bool, arguments ...string) harness.Output {
	var stdout, stderr strings.Builder
	cmd, ended := h.Command(arguments...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(h.T, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(ended)
	}()
	testkit.Await(h.T, "the end of "+arguments[0], func() bool {
		select {
		case <-ended:
			return true
		default:
			if isDue() {
				_ = cmd.Process.Kill() // it may just have ended
			}
			return false
		}
	})
	return harness.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

func never() bool { return false }

// soonAfterTrial holds from a few milliseconds after a store has so many trials.
func soonAfterTrial(store string, trials int, random *rand.Rand) func() bool {
	return func() bool {
		if len(trialEndings(store)) < trials {
			return false
		}
		time.Sleep(time.Duration(random.Float64() * float64(5*time.Millisecond)))
		return true
	}
}

func TestASearchThatIsKilledAgainAndAgainRunsTheSameTrials(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for seed := range harness.Scale(1, 10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h, random, budget := harness.NewHome(t), seeded(t, seed), harness.Scale(16, 100)
			writeSources(h)
			study := args{
				"model": "slider.xml", "program": "shove.py", "params": args{"force": 0.5, "steps": 300},
				"config": with(drawnMass, args{"seed": seed}), "trials": 2, "search": quickestShove(budget),
			}
			h.Write("study.json", string(testkit.Must(json.Marshal(study))))
			// The built-in Python gives the same bits.
			h.MustRun("run", "study.json", "--store", "undisturbed")
			whole := trialEndings(h.Path("undisturbed"))
			command := []string{"run", "study.json", "--store", h.Store}
			if seed%2 == 0 {
				command = append(command, "--python", testkit.Python(t))
			}
			killUntilItEnds := func() (kills int) {
				for ; ; kills++ {
					kept := len(trialEndings(h.Store))
					isDue := soonAfterTrial(h.Store, kept+1+random.IntN(8), random)
					if kept == len(whole) {
						isDue = never
					}
					out := runUntil(h, isDue, command...)
					requireKept(t, h.Store, nil)
					h.AwaitNoTemporaryFiles()
					if out.Status >= 0 {
						require.Zero(t, out.Status, out.Stderr)
						return kills
					}
				}
			}
			kills := 0
			for try := 0; kills == 0 && try < 10; try++ { // a short search can end before the first kill lands
				require.NoError(t, os.RemoveAll(h.Store))
				kills = killUntilItEnds()
			}
			require.Positive(t, kills)
			require.Equal(t, whole, trialEndings(h.Store))
			h.MustRun("verify", h.Store, "--whole")
			h.Replays()
			t.Logf("%d kills in %d trials", kills, len(whole))
		})
	}
}

func TestAKilledRecorderKeepsWholeEpisodesAndTheScriptGoesOn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const count, steps = 30, 500
	undisturbed := harness.NewHome(t)
	writeSources(undisturbed)
	require.Zero(t, runUntil(undisturbed, never, recordCommand(undisturbed, count, steps)...).Status)
	whole := trialEndings(undisturbed.Store)
	require.Len(t, whole, count)
	for seed := range harness.Scale(1, 50) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h, random := harness.NewHome(t), seeded(t, seed)
			writeSources(h)
			out := runUntil(h, soonAfterTrial(h.Store, 1+random.IntN(count/2), random), recordCommand(h, count, steps)...)
			kept := requireRecorded(t, h, out, whole)
			require.Positive(t, kept)
			t.Logf("%d of %d episodes", kept, count)
		})
	}
}
