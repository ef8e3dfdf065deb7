package engines_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// splice replaces some of a state's components, from the one of a name on, as another version of MuJoCo would have them.
func splice(c *engine.Checkpoint, at string, drop int, added ...engine.Component) {
	components, vector, start := c.Layout.Components, c.Physics.Integration, 0
	i := slices.IndexFunc(components, func(c engine.Component) bool { return c.Name == at })
	for _, earlier := range components[:i] {
		start += earlier.Size
	}
	for _, dropped := range components[i : i+drop] {
		vector = slices.Delete(vector, start, start+dropped.Size)
	}
	for _, component := range added {
		vector = slices.Insert(vector, start, slices.Repeat([]float64{7}, component.Size)...)
	}
	c.Layout.Components, c.Physics.Integration = slices.Replace(components, i, i+drop, added...), vector
}

var otherLayouts = map[string]func(*engine.Checkpoint){
	"a part more":  func(c *engine.Checkpoint) { splice(c, "qacc_warmstart", 0, engine.Component{Name: "novel", Size: 3}) },
	"a part fewer": func(c *engine.Checkpoint) { splice(c, "qfrc_applied", 1) },
	"a bit more in its mask": func(c *engine.Checkpoint) {
		c.Physics.Integration = append(c.Physics.Integration, 7, 7)
		c.Layout.Components, c.Layout.Mask = nil, c.Layout.Mask|1<<14
	},
	"a bit fewer in its mask": func(c *engine.Checkpoint) {
		splice(c, "qfrc_applied", 1)
		c.Layout.Components, c.Layout.Mask = nil, c.Layout.Mask&^(1<<7)
	},
}

// withLayout rewrites every checkpoint of a store, and the hashes of their states.
func withLayout(t *testing.T, store string, claim func(*record.Build), change func(*engine.Checkpoint)) string {
	return claiming(t, store, claim, func(log *eventlog.Log, e *eventlog.Event) {
		for i, c := range e.Checkpoints {
			saved := testkit.Must(engine.UnpackCheckpoint(testkit.Must(log.Blob(c.Blob))))
			change(saved)
			if e.Checkpoints[i].Blob = e.Attach(saved.Pack()); !c.Midway {
				e.State = saved.Hash()
			}
		}
	})
}

func TestACheckpointIsLoadedByTheNamesOfItsParts(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	run := peg.record(t, home, peg.plain, 1, nil).Rows()[0]["run"]
	forkOf := func(home *harness.Home) *harness.Reply {
		s := home.Start()
		defer s.Stop()
		return s.Call("fork", args{"run": run, "step": 450, "new_session_id": "f"})
	}
	forged := map[string]*harness.Home{}
	for name, change := range otherLayouts {
		forged[name] = harness.NewHome(t)
		forged[name].Store = withLayout(t, home.Store, anotherVersion, change)
		replaysAs(home, "diverged", withLayout(t, home.Store, sameEngine, change))
	}
	// What the record lacks is not taken from the simulation, so leaving it out hides nothing.
	replaysAs(home, "different_engine", withLayout(t, home.Store, anotherVersion, func(c *engine.Checkpoint) { splice(c, "mocap_pos", 1) }))

	misnamed := withLayout(t, home.Store, anotherVersion, func(c *engine.Checkpoint) { c.Layout.Components[1].Size++ })
	require.Contains(t, home.Run("verify", misnamed).Stdout, "components do not fit")

	original := forkOf(home)
	for name, other := range forged {
		require.Zero(t, *replaysAs(other, "consistent", other.Store).Deviation.State, name)
		require.Equal(t, original.StateHash, forkOf(other).StateHash, name)
		replaysAs(other, "consistent", other.Store)
	}
}

func TestASnapshotOfAnotherVersionIsRestoredByItsParts(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", on("a", args{"sample": "peg"}))
	s.Call("step", on("a", args{"nsteps": 100, "ctrl": args{"az": -0.01}}))
	taken := s.Call("get_snapshot", on("a", args{}))
	log := testkit.Must(eventlog.OpenLog(home.Store))
	stored := testkit.Must(log.Blob(testkit.Must(log.Event(taken.Seq)).Checkpoints[0].Blob))
	log.Close()

	for _, change := range []func(*engine.Checkpoint){
		func(c *engine.Checkpoint) { c.Layout.Components = nil }, otherLayouts["a part more"], otherLayouts["a part fewer"],
	} {
		saved := testkit.Must(engine.UnpackCheckpoint(stored))
		change(saved)
		var snapshot args
		taken.Into(&snapshot)
		snapshot["mujoco_version"], snapshot["state_hash"] = "4.0.0", saved.Hash().String()
		snapshot["state"], snapshot["components"] = saved.Physics.Integration, saved.Layout.Components
		delete(snapshot, "negative_zeros") // Go's JSON keeps them
		s.Call("reset", on("a", args{}))
		require.Equal(t, taken.StateHash, s.Call("restore_snapshot", on("a", args{"snapshot": snapshot})).StateHash)
	}
	s.Stop()
	home.Replays()
}
