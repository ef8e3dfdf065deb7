package restart

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestASessionAndItsKeysFollowTheClientToAnotherStore(t *testing.T) {
	t.Parallel()
	for name, held := range map[string]bool{"from a held store": true, "from a free store": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := defaultHome(t)
			asked, origin := home.Start(), home.Start()
			load := args{"session_id": "a", "sample": "pendulum"}
			loaded := origin.Send("load_model", load, harness.Key("load"))
			push := args{"session_id": "a", "nsteps": 10, "ctrl": []float64{1}}
			pushed := origin.Send("step", push, harness.Key("push"))

			require.Empty(t, listed(asked, "recoverable"))
			refused := asked.Send("step", on("a"), harness.Key("next"))
			require.Contains(t, refused.Text, "another server is using it")
			origin.Kill()
			if held {
				origin = home.Start()
			}
			require.Equal(t, storeOf(t, origin), asked.Call("list_sessions", nil).Get("recoverable", 0, "store"))

			requireRepeats := func() {
				requireRepeat(t, pushed, asked.Send("step", push, harness.Key("push")))
				requireRepeat(t, loaded, asked.Send("load_model", load, harness.Key("load")))
				require.Contains(t, asked.Send("step", on("a"), harness.Key("push")).Text, "other arguments")
				require.Equal(t, pushed.StateHash, asked.Call("get_state", on("a")).StateHash)
			}
			requireRepeats() // before the move
			requireRepeats() // and after it
			if held {
				origin.Fail("step", on("a"), "another server is using it")
			}
			asked.Kill()
			asked = home.Start()
			requireRepeats()
			require.Equal(t, 0.022, asked.Send("step", on("a"), harness.Key("next")).Number("time"))
			require.Empty(t, listed(asked, "recoverable"))

			for server, taken := range map[*harness.Server]int64{origin: 10, asked: 1} {
				home.MustRun("verify", storeOf(t, server))
				require.Equal(t, taken, at(home, storeOf(t, server)).Replays())
			}
		})
	}
}

func TestAKeyIsFoundAfterSeveralMoves(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	servers := []*harness.Server{home.Start(), home.Start(), home.Start()}
	begin(servers[0], "a", 1)
	first := servers[0].Send("step", on("a"), harness.Key("k\n\"é"))
	for i, server := range servers[1:] {
		servers[i].Kill()
		server.Call("step", on("a"))
		requireRepeat(t, first, server.Send("step", on("a"), harness.Key("k\n\"é")))
	}
	require.Equal(t, 0.008, servers[2].Call("get_state", on("a")).Number("time"))
}

func TestOnlyOneOfTwoServersGetsASession(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	rivals, origin := []*harness.Server{home.Start(), home.Start()}, home.Start()
	ids := []string{"a", "b", "c", "d"}
	for _, id := range ids {
		begin(origin, id, 10)
	}
	origin.Kill()
	for _, id := range ids {
		var calls errgroup.Group
		for _, rival := range rivals {
			calls.Go(func() error {
				_, err := rival.Try(t.Context(), "get_state", on(id), nil)
				return err
			})
		}
		require.NoError(t, calls.Wait())
		// Both may have been refused, but the session is not lost and not doubled.
		first, second := rivals[0].Send("get_state", on(id), nil), rivals[1].Send("get_state", on(id), nil)
		require.NotEqual(t, first.IsError, second.IsError, "%s\n%s", first.Text, second.Text)
		require.Contains(t, first.Text+second.Text, `"time":0.02,`)
	}
}

func TestASessionThatIsOpenInSeveralStoresIsNotResumed(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	first, second, third := home.Start(), home.Start(), home.Start()
	begin(first, "sim1", 1)
	want := begin(second, "sim1", 2)
	first.Kill()
	second.Kill()
	third.Fail("step", on("sim1"), "several stores", storeOf(t, first), storeOf(t, second), "--store")
	first = home.Start()
	first.Fail("step", on("sim1"), "several stores", storeOf(t, first), storeOf(t, second))
	first.Fail("close_session", on("sim1"), "several stores")
	begin(first, "sim1", 3)
	require.Equal(t, want.StateHash, home.Start("--store", storeOf(t, second)).Call("get_state", on("sim1")).StateHash)
}

func TestEachServerResumesTheMainOfItsOwnStore(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	for _, want := range []float64{0.002, 0.004} {
		servers := []*harness.Server{home.Start("--sample", "pendulum"), home.Start("--sample", "pendulum")}
		for _, server := range servers {
			require.Equal(t, want, server.Call("step", on("main")).Number("time"))
			server.Kill()
		}
	}
}
