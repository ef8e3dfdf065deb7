package restart

import (
	"reflect"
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
func swing(t *testing.T, home *harness.Home) (*harness.Server, *harness.Reply) {
	server := home.Start()
	server.Call("load_model", args{"session_id": "a", "xml_string": pendulums})
	server.Call("step", steps("a", 500))
	last := server.Call("step", steps("a", 200))
	engine := server.Call("get_provenance", on("a")).Get("engine")
	server.Stop()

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
	server, last := swing(t, home)
	require.Equal(t, last.StateHash, server.Call("get_state", on("a")).StateHash)
	require.True(t, slices.ContainsFunc(home.Events("--run", last.Run), func(e harness.Event) bool { return e.Tool == "engine_change" }))
	last = server.Call("step", steps("a", 200))
	server.Kill()
	require.Equal(t, last.StateHash, home.Start().Call("get_state", on("a")).StateHash)

	replayed := home.Run("replay", home.Store, "--json")
	require.Zero(t, replayed.Status)
	require.Contains(t, replayed.Stdout, "consistent")
}
