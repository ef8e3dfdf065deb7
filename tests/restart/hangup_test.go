package restart

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// homes are the two ways in which a stdio client is served.
var homes = map[string]func(testing.TB) *harness.Home{"own process": harness.NewHome, "shared process": harness.NewProject}

// channels make a one-way channel as a client's language does: Python uses pipes, and Node sockets.
var channels = map[string]func() (r, w *os.File){
	"pipes": func() (r, w *os.File) {
		r, w, err := os.Pipe()
		return r, testkit.Must(w, err)
	},
	"sockets": func() (r, w *os.File) {
		syscall.ForkLock.RLock() // so that no other test's server inherits them
		defer syscall.ForkLock.RUnlock()
		pair := testkit.Must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
		return os.NewFile(uintptr(pair[0]), "r"), os.NewFile(uintptr(pair[1]), "w")
	},
}

func TestABatchEndsWithItsClientButNotWithItsInput(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for served, newHome := range homes {
		for kind, newChannel := range channels {
			t.Run(served+" over "+kind, func(t *testing.T) {
				t.Parallel()
				home := newHome(t)
				// start sends a batch and ends the input.
				start := func(batch args) (replies *os.File, exited chan error) {
					server := home.Command("--sample", "pendulum")
					if served == "own process" {
						server.Args = append(server.Args, "--store", home.Store)
					}
					stdin, calls := newChannel()
					replies, stdout := newChannel()
					server.Stdin, server.Stdout = stdin, stdout
					require.NoError(t, server.Start())
					t.Cleanup(func() { _, _ = server.Process.Kill(), replies.Close() })
					_, _ = stdin.Close(), stdout.Close()
					testkit.Must(calls.WriteString(initialize + rawCall(1, "run_trials", string(testkit.Must(json.Marshal(batch))))))
					require.NoError(t, calls.Close())
					exited = make(chan error, 1)
					go func() { exited <- server.Wait() }()
					return replies, exited
				}

				short := endless("main")
				short["calls"] = short["calls"].([]args)[:1]
				replies, exited := start(short)
				require.Regexp(t, `"id":1,"result".*100000`, string(testkit.Must(io.ReadAll(replies))))
				require.NoError(t, <-exited)

				batchEvents := func() []harness.Event {
					return slices.DeleteFunc(home.Events(), func(e harness.Event) bool { return e.Tool != "mujoco_run_trials" })
				}
				before := len(batchEvents())
				replies, exited = start(endless("main"))
				testkit.Await(t, "the second batch to begin", func() bool { return len(batchEvents()) > before })
				require.NoError(t, replies.Close())
				select {
				case err := <-exited:
					require.NoError(t, err)
				case <-time.After(10 * time.Second):
					require.Fail(t, "the server went on with the batch")
				}
				events := batchEvents()
				require.Contains(t, events[len(events)-1].Reply, "the batch stopped after 0 of 1 trials")
			})
		}
	}
}
