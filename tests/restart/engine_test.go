package restart

import (
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// otherMaths makes glibc compute as it does on an older CPU.
const otherMaths = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA"

// The two differ in the last bit of a rare sine, so this has many double pendulums, which keep such a difference.
const pendulums = `<mujoco><option timestep="0.01" integrator="RK4"/><default><geom contype="0" conaffinity="0" size=".05"/></default>
	<worldbody><replicate count="20" offset="0 1 0" euler="0 7 0"><body><joint axis="0 1 0"/><geom pos=".3 0 0"/>
	<body pos=".3 0 0"><joint axis="0 1 0"/><geom pos=".3 0 0"/></body></body></replicate></worldbody></mujoco>`

// swing records a session and starts a server with another engine. It returns the session's last reply.
func swing(t *testing.T, home *harness.Home, end func(*harness.Process)) (*harness.Server, *harness.Reply) {
	server := home.Start()
	server.Call("load_model", args{"session_id": "a", "xml_string": pendulums})
	server.Call("step", steps("a", 500))
	server.Call("get_snapshot", on("a")) // a checkpoint, so that the next is far off
	last := server.Call("step", steps("a", 200))
	engine := server.Call("get_provenance", on("a")).Get("engine")
	end(server.Process)

	home.Env = append(home.Env, otherMaths)
	server = home.Start("--sample", "pendulum")
	if reflect.DeepEqual(engine, server.Call("get_provenance", on("main")).Get("engine")) {
		testkit.Missing(t, "a C library with two kinds of maths", "glibc on an x86-64 CPU with FMA")
	}
	return server, last
}

func TestAfterACleanExitASessionResumesUnderAnotherEngine(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	server, last := swing(t, home, (*harness.Process).Stop)
	require.Equal(t, last.StateHash, server.Call("get_state", on("a")).StateHash)
	require.True(t, slices.ContainsFunc(home.Events("--run", last.Run), func(e harness.Event) bool { return e.Tool == "engine_change" }))
	last = server.Call("step", steps("a", 200))
	server.Kill()
	require.Equal(t, last.StateHash, home.Start().Call("get_state", on("a")).StateHash)

	replayed := home.Run("replay", home.Store, "--json")
	require.Equal(t, 3, replayed.Status)
	require.Contains(t, replayed.Stdout, "different_engine")
}

func TestAfterAKillAnotherEngineOffersAFork(t *testing.T) {
	t.Parallel()
	// On a busy machine a checkpoint may fall due at the last step, which leaves nothing to reproduce.
	for range 10 {
		home := harness.NewHome(t)
		server, last := swing(t, home, (*harness.Process).Kill)
		reply := server.Send("get_state", on("a"), nil)
		if !reply.IsError {
			require.Equal(t, last.StateHash, reply.StateHash)
			continue
		}
		require.Contains(t, reply.Text, "engine differs")
		offer := regexp.MustCompile(`mujoco_fork with seq (\d+) and new_session_id "a"`).FindStringSubmatch(reply.Text)
		require.NotNil(t, offer, reply.Text)
		forked := server.Call("fork", args{"seq": offer[1], "new_session_id": "a"})
		require.Equal(t, 5.0, forked.Number("time"))
		require.Equal(t, home.Events()[last.Seq-2].StateHash, forked.StateHash)
		last = server.Call("step", steps("a", 200))
		server.Kill()
		require.Equal(t, last.StateHash, home.Start().Call("get_state", on("a")).StateHash)
		return
	}
	t.Fatal("every tail reproduced")
}
