// Package restart tests what outlives a server: sessions, idempotency keys and stores.
package restart

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

type args = harness.Args

const pollInterval = 5 * time.Millisecond

func TestMain(m *testing.M) { harness.Main(m) }

// endings are the ways in which a server goes.
var endings = map[string]func(*harness.Process){"kill": (*harness.Process).Kill, "clean exit": (*harness.Process).Stop}

func on(id string) args { return args{"session_id": id} }

func steps(id string, count int) args { return args{"session_id": id, "nsteps": count} }

// begin loads a pendulum and gives it a state of its own.
func begin(server *harness.Server, id string, count int) *harness.Reply {
	server.Call("load_model", args{"session_id": id, "sample": "pendulum"})
	return server.Call("step", args{"session_id": id, "nsteps": count, "ctrl": []float64{1.5}})
}

// listed returns the ids in one of list_sessions' lists.
func listed(server *harness.Server, list string) []string {
	ids := []string{}
	for _, session := range server.Call("list_sessions", nil).Get(list).([]any) {
		ids = append(ids, session.(args)["session_id"].(string))
	}
	return ids
}

// defaultHome starts its servers with no --store.
func defaultHome(t *testing.T) *harness.Home {
	home := harness.NewHome(t)
	home.Store = ""
	return home
}

// storeOf is the store that a server says it took.
func storeOf(t *testing.T, server *harness.Server) string {
	t.Helper()
	recording := regexp.MustCompile(`recording to (.+)\n`)
	require.Eventually(t, func() bool { return recording.MatchString(server.Stderr()) }, harness.Patience, pollInterval)
	return recording.FindStringSubmatch(server.Stderr())[1]
}

// at is home with another store, for reading it.
func at(home *harness.Home, store string) *harness.Home {
	other := *home
	other.Store = store
	return &other
}
