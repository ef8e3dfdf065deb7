package restart

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/samples"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// These tests have several clients of one default store, as a user with two editor windows has.

// press is a guarded push of the peg into a socket that is out of line, which trips.
func press(id string) args {
	return args{"session_id": id, "body_name": "peg", "force_limit": 20, "nsteps": 2000, "ctrl": []float64{0.004, 0, -0.06}}
}

func column(reply *harness.Reply, name string) (values []uint64) {
	for _, row := range reply.Rows() {
		if value, isNumber := row[name].(float64); isNumber && !slices.Contains(values, uint64(value)) {
			values = append(values, uint64(value))
		}
	}
	return values
}

func TestRunNumbersHistoryAndKeysAreTheProjects(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	trial := func(server *harness.Server, call args) *harness.Reply {
		server.Call("load_model", args{"session_id": "sim1", "sample": "peg"})
		return server.Send("run_trials", args{"session_id": "sim1", "seeds": []int{1}, "calls": []args{call}}, harness.Key(fmt.Sprint(call["tool"])))
	}
	first, second := home.Start(), home.Start()
	pressing := args{"tool": "mujoco_step_guarded", "arguments": press("sim1")}
	pressed, idle := trial(first, pressing), trial(second, args{"tool": "mujoco_step"})
	tripped := pressed.Rows()[0]
	require.Equal(t, "tripped", tripped["status"])
	require.NotEqual(t, tripped["run"], idle.Rows()[0]["run"])
	trace := args{"run": tripped["run"], "signals": []string{"load:peg"}}
	want := first.Call("get_trace", trace).Text
	first.Stop()
	second.Stop()

	second, first = home.Start(), home.Start()
	for _, server := range []*harness.Server{first, second} {
		require.Equal(t, want, server.Call("get_trace", trace).Text)
		runs := column(server.Call("get_history", args{"view": "runs"}), "run")
		require.Subset(t, runs, slices.Concat(column(pressed, "run"), column(idle, "run")))
	}
	requireRepeat(t, pressed, trial(first, pressing))
	requireRepeat(t, idle, trial(second, args{"tool": "mujoco_step"}))
	home.Replays()
}

func TestEachClientHasItsOwnSessionIDs(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	first, second := home.Start(), home.Start()
	early := begin(first, "sim1", 10)
	second.Fail("step", on("sim1"), "another client", fmt.Sprint("run ", early.Run), "mujoco_fork", "mujoco_load_model")
	second.Fail("close_session", on("sim1"), "another client")
	second.Fail("get_trace", on("sim1"), "another client", "give run")
	require.Empty(t, listed(second, "recoverable"))

	theirs := begin(second, "sim1", 20)
	first.Call("reset", on("sim1"))
	late := first.Call("step", steps("sim1", 30))
	require.Equal(t, 0.042, second.Call("step", on("sim1")).Number("time"))
	requireOwnPast := func(server *harness.Server, steps int, runs ...uint64) {
		t.Helper()
		require.EqualValues(t, runs[len(runs)-1], server.Call("get_trace", on("sim1")).Number("run"))
		require.Equal(t, runs, column(server.Call("get_history", args{"session_id": "sim1", "view": "runs"}), "run"))
		require.Equal(t, runs, column(server.Call("get_history", on("sim1")), "run"))
		require.EqualValues(t, steps, server.Call("replay", on("sim1")).Number("steps"))
	}
	requireOwnPast(first, 40, early.Run, late.Run)
	requireOwnPast(second, 21, theirs.Run)

	second.Call("close_session", on("sim1"))
	requireOwnPast(second, 21, theirs.Run)
	first.Kill()
	first = home.Start()
	requireOwnPast(first, 40, early.Run, late.Run) // before it has resumed
	require.Equal(t, late.StateHash, first.Call("get_state", on("sim1")).StateHash)

	first.Call("close_session", on("sim1"))
	third := home.Start()
	third.Fail("get_trace", on("sim1"), "several clients", fmt.Sprintf("runs %d and %d", theirs.Run, late.Run))
	last := begin(first, "sim1", 1)
	first.Call("close_session", on("sim1"))
	require.EqualValues(t, last.Run, third.Call("get_trace", on("sim1")).Number("run"))
}

func TestANameThatTwoClientsLeftOpenHasWaysOut(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"fork", "load"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			home := harness.NewProject(t)
			first, second, holder := home.Start(), home.Start(), home.Start()
			mine, theirs, held := begin(first, "sim1", 1), begin(second, "sim1", 2), begin(holder, "sim1", 3)
			first.Kill()
			second.Stop()
			server := home.Start()
			require.Equal(t, []string{"sim1", "sim1"}, listed(server, "recoverable"))
			refused := server.Send("step", on("sim1"), harness.Key("next"))
			for _, candidate := range []*harness.Reply{mine, theirs, held} {
				require.Contains(t, refused.Text, fmt.Sprintf("run %d (sample:pendulum", candidate.Run))
			}
			server.Fail("load_model", args{"session_id": "sim1", "xml_string": "<mujoco>"})
			require.Len(t, listed(server, "recoverable"), 2)

			if way == "fork" {
				require.Equal(t, mine.StateHash, server.Call("fork", args{"run": mine.Run, "new_session_id": "sim1"}).StateHash)
			} else {
				begin(server, "sim1", 1)
			}
			next := server.Send("step", on("sim1"), harness.Key("next"))
			require.Equal(t, 0.004, next.Number("time"))
			require.Equal(t, held.StateHash, holder.Call("get_state", on("sim1")).StateHash)
			holder.Call("close_session", on("sim1"))
			server.Kill()

			// One of the two was replaced. The other's client may still come back, so it stays until it is closed.
			server = home.Start()
			require.Len(t, listed(server, "recoverable"), 2)
			server.Fail("get_state", on("sim1"), "to be rid of one")
			left := map[string]uint64{"fork": theirs.Run, "load": mine.Run}[way]
			server.Call("fork", args{"run": left, "new_session_id": "sim1"})
			server.Call("close_session", on("sim1"))
			server.Kill()
			server = home.Start()
			require.Equal(t, next.StateHash, server.Call("get_state", on("sim1")).StateHash)
			server.Call("close_session", on("sim1"))
			require.Empty(t, listed(server, "recoverable"))
			home.Replays()
		})
	}
}

func TestOnlyOneOfTwoClientsGetsASession(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	rivals, origin := []*harness.Server{home.Start(), home.Start()}, home.Start()
	ids := []string{"a", "b", "c", "d", "e", "f"}
	for _, id := range ids {
		begin(origin, id, 10)
	}
	origin.Kill()
	for _, id := range ids {
		first, second := later(t, rivals[0], "reset", on(id)), later(t, rivals[1], "reset", on(id))
		require.NotEqual(t, first().IsError, second().IsError)
	}
	generated := []func() *harness.Reply{}
	for i := range 8 {
		generated = append(generated, later(t, rivals[i%2], "load_model", args{"sample": "pendulum"}))
	}
	for _, reply := range generated {
		ids = append(ids, reply().Get("session_id").(string))
	}
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(ids))), len(ids))
	home.Replays()
}

func TestAnOverlappingRestartDoesNotTakeMainBackInTime(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	old := home.Start("--sample", "pendulum")
	require.Equal(t, 2.002, old.Call("step", steps("main", 1001)).Number("time"))
	restarted := home.Start("--sample", "pendulum")
	restarted.Said(`serving without "main"(.*)in use by another client`)
	restarted.Fail("step", steps("main", 10), "in use by another client")
	old.Stop()
	require.Equal(t, 2.022, restarted.Call("step", steps("main", 10)).Number("time"))
}

func TestMainIsNeverAnotherClientsAndNeverLost(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	start := func() *harness.Server { return home.Start("--sample", "peg") }
	first, second := start(), start() // while main is as it was loaded, another is loaded
	latched := first.Call("step_guarded", press("main"))
	require.Equal(t, true, latched.Get("guard", "tripped"))
	require.Equal(t, 0.0, second.Call("get_state", on("main")).Number("time"))
	theirs := second.Call("step", on("main"))
	first.Kill()
	second.Kill()

	second, first = start(), start()
	for _, server := range []*harness.Server{first, second} {
		server.Fail("get_state", on("main"), fmt.Sprint("run ", latched.Run), fmt.Sprint("run ", theirs.Run), "last used")
	}
	first.Call("fork", args{"run": latched.Run, "new_session_id": "main"})
	first.Fail("step", on("main"), "mujoco_acknowledge_stop")
	require.Equal(t, theirs.StateHash, second.Call("fork", args{"run": theirs.Run, "new_session_id": "main"}).StateHash)
	require.Equal(t, "sample:cartpole", home.Start("--sample", "cartpole").Call("model_info", on("main")).Get("source"))
}

func TestEachClientHasItsOwnSettings(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	text, err := samples.XML("pendulum")
	require.NoError(t, err)
	home.Write("open/model.xml", string(text))
	home.Write("private/model.xml", string(text))
	confinedHome := *home
	confinedHome.Env = append(slices.Clone(home.Env), "MUJOCO_MCP_MAX_SESSIONS=1", "MUJOCO_MCP_MODEL_ROOTS=open",
		"MUJOCO_MCP_KEY="+home.Path("confined.key"), "MUJOCO_MCP_MAX_CALL_SECONDS=0.001")
	// The first client's environment is also the shared process's.
	confined, free := confinedHome.Start(), home.Start()
	require.Equal(t, confined.Host(), free.Host())
	private := args{"file_path": "private/model.xml", "session_id": "a"}
	free.Call("load_model", private)
	free.Call("load_model", args{"sample": "pendulum"})
	free.Call("step", steps("a", 20_000))
	free.Call("get_provenance", args{"session_id": "a", "seal": true})
	require.NoFileExists(t, home.Path("confined.key"))
	confined.Fail("load_model", args{"xml_string": `<mujoco model="in no cache"/>`}, "MUJOCO_MCP_MAX_CALL_SECONDS")
	confined.Stop()

	confinedHome.Env = append(confinedHome.Env, "MUJOCO_MCP_MAX_CALL_SECONDS=")
	confined = confinedHome.Start()
	confined.Fail("load_model", private, "MUJOCO_MCP_MODEL_ROOTS")
	confined.Call("load_model", args{"file_path": "open/model.xml", "session_id": "a"})
	confined.Fail("load_model", args{"sample": "pendulum"}, "limit of 1 sessions")
	confined.Call("get_provenance", args{"session_id": "a", "seal": true})
	require.FileExists(t, home.Path("confined.key"))

	refused := home.Spawn("--model", "absent.xml")
	require.Equal(t, 2, refused.Wait())
	require.Contains(t, refused.Stderr(), "absent.xml")
	require.NotContains(t, free.Stderr(), "absent.xml")
}

func TestAnUnknownSessionIsFoundInAnotherDefaultStore(t *testing.T) {
	t.Parallel()
	home := defaultHome(t)
	byPort := home.StartHTTP()
	begin(byPort, "served", 1)
	elsewhere := *home
	elsewhere.Dir = filepath.Dir(home.Write("elsewhere/file", ""))
	byFolder := elsewhere.Start()
	want := begin(byFolder, "arm", 5)
	byFolder.Stop()
	byPort.Stop()

	server := home.Start()
	server.Fail("step", on("served"), "--store "+byPort.Store())
	server.Fail("step", on("arm"), "--store "+byFolder.Store(), elsewhere.Dir)
	server.Fail("get_trace", on("arm"), "--store "+byFolder.Store())
	require.NotContains(t, server.Fail("step", on("nowhere"), "unknown session").Text, "--store")
	require.Equal(t, want.StateHash, home.Start("--store", byFolder.Store()).Call("get_state", on("arm")).StateHash)
}

func TestClientsThatStartTogetherEachGetAnUnusedMain(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewProject(t)
	for range 4 {
		home.Start("--sample", "pendulum").Stop() // it leaves exactly one
		var servers []*harness.Server
		spawn := func() *harness.Process { return home.Spawn("--sample", "pendulum") }
		for _, process := range []*harness.Process{spawn(), spawn(), spawn()} {
			servers = append(servers, process.Connect())
		}
		for _, server := range servers {
			require.Zero(t, server.Call("get_state", on("main")).Number("time"))
		}
		for _, server := range servers {
			server.Stop()
		}
	}
}

func TestAStartDoesNotEndTheMainOfAClientWithAnotherModel(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	idle, busy := home.Start("--sample", "pendulum"), home.Start("--sample", "peg")
	latched := busy.Call("step_guarded", press("main"))
	idle.Stop()
	busy.Stop()

	home.Start("--sample", "pendulum")
	busy = home.Start("--sample", "peg")
	busy.Fail("get_state", on("main"), fmt.Sprint("run ", latched.Run))
	busy.Call("fork", args{"run": latched.Run, "new_session_id": "main"})
	busy.Fail("step", on("main"), "mujoco_acknowledge_stop")
}

func TestATildeIsTheCallingClientsHome(t *testing.T) {
	t.Parallel()
	home := harness.NewProject(t)
	home.Write("arm.xml", `<mujoco><worldbody><body><joint name="first"/><geom size="1"/></body></worldbody></mujoco>`)
	home.Write("other/arm.xml", `<mujoco><worldbody><body><joint name="second"/><geom size="1"/></body></worldbody></mujoco>`)
	first := home.Start()
	startIn := func(dir string) *harness.Server {
		const storeDepth = 4 // mujoco-mcp/stores/GROUP/stdio-1
		other := *home
		data := filepath.Join(home.Store, strings.Repeat("../", storeDepth))
		other.Env = append(slices.Clone(home.Env), "HOME="+dir, "XDG_DATA_HOME="+data)
		server := other.Start()
		require.Equal(t, first.Host(), server.Host())
		return server
	}
	arm := args{"file_path": "~/arm.xml"}
	require.Contains(t, first.Call("load_model", arm).Text, `"first"`)
	require.Contains(t, startIn(home.Path("other")).Call("load_model", arm).Text, `"second"`)
	startIn("").Fail("load_model", arm, "HOME is not set")
}

func TestMainResumesWithTheModelThatFormat1BuiltFromTheSameFile(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	const urdf = `<robot name="r"><link name="a"/></robot>`
	home.Write("r.urdf", urdf)
	server := home.Start()
	server.Call("load_model", args{"session_id": "main", "file_path": "r.urdf", "plain_urdf": true})
	server.Call("step", steps("main", 100))
	server.Stop()
	timeAtStart := func() float64 {
		server := home.Start("--model", "r.urdf")
		defer server.Stop()
		return server.Call("get_state", on("main")).Number("time")
	}
	require.Equal(t, 0.2, timeAtStart())
	home.Write("r.urdf", strings.Replace(urdf, `"a"`, `"b"`, 1))
	require.Zero(t, timeAtStart())
}
