// Package restart tests what outlives a server: sessions, idempotency keys and stores.
package restart

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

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

// later starts a call, and returns a function that waits for its reply.
func later(t *testing.T, server *harness.Server, tool string, arguments args) func() *harness.Reply {
	var reply *harness.Reply
	var call errgroup.Group
	call.Go(func() (err error) {
		reply, err = server.Try(t.Context(), tool, arguments, nil)
		return err
	})
	return func() *harness.Reply {
		require.NoError(t, call.Wait())
		return reply
	}
}
