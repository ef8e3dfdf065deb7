package durability

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestTheFormatPageIsEnoughToVerifyABundle(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s, _ := recordStudy(h, 20)
	h.Write("model/parts/bulk.xml", bulkyModel(300<<10))
	top := h.Write("model/top.xml", `<mujoco><include file="parts/bulk.xml"/><option><flag sleep="enable"/></option></mujoco>`)
	s.Call("load_model", args{"session_id": "sleeper", "file_path": top})
	s.Call("configure_experiment", args{"session_id": "peg", "config": args{"joint_offsets": args{"x": math.Copysign(0, -1)}}})
	s.Call("configure_experiment", args{"session_id": "peg", "config": args{
		"seed": -3, "joint_noise_std": args{"y": 1e-4}, "sensor_noise_std": args{"torque": 0.5}, "force_noise_std": 0.25,
	}})
	peg := s.Call("get_state", args{"session_id": "peg", "precision": 17})
	require.InDelta(t, 1e-4*noise(1, -3, 0, 1), peg.Number("qpos", 1), 1e-15)
	peg = s.Call("step", args{"session_id": "peg", "nsteps": 4, "include": []string{"sensors", "sensors_raw"}, "precision": 17})
	require.InDelta(t, 0.5*noise(2, -3, 4, 3+2), peg.Number("sensors", "torque", 2)-peg.Number("sensors_raw", "torque", 2), 1e-12)
	wrench := s.Call("get_wrench", args{"session_id": "peg", "body_name": "peg"})
	require.InDelta(t, 0.25*noise(3, -3, 4, 3*3+1), wrench.Number("observed_force_xyz_N", 1)-wrench.Number("force_xyz_N", 1), 1e-12)

	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	whole, err := verifyBundle(must(os.ReadFile(h.Path(bundleName))))
	require.NoError(t, err)
	inRuns := slices.DeleteFunc(h.Events(), func(e harness.Event) bool { return e.Run == 0 })
	require.Len(t, whole.events, len(inRuns))
	for i, e := range whole.events {
		require.Equal(t, inRuns[i].Hash, fmt.Sprintf("%x", whole.hashOf(e)))
	}

	h.MustRun("export", h.Store, "--run", peg.Run, "-o", bundleName)
	bundle := must(os.ReadFile(h.Path(bundleName)))
	require.Len(t, must(verifyBundle(bundle)).events, 4)
	for at := 0; at < len(bundle); at += harness.Scale(61, 1) {
		changed := bytes.Clone(bundle)
		changed[at] ^= 1
		_, err := verifyBundle(changed)
		require.Error(t, err, "byte %d", at)
	}
}

var newFixture = flag.Bool("new-fixture", false, "record the fixture of the present format version, which must not exist yet")

func recordFixture(t *testing.T) {
	h, dir := harness.NewHome(t), fmt.Sprint("testdata/format-", eventlog.FormatVersion)
	s, kept := recordStudy(h, 20000)
	// A last pruning leaves the file no larger than its contents.
	spare := s.Call("load_model", args{"session_id": "spare", "sample": "arm2"}).Run
	s.Call("close_session", args{"session_id": "spare"})
	s.Stop()
	h.MustRun("prune", h.Store, "--run", spare)
	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	require.NoError(t, os.MkdirAll("testdata", 0o755))
	require.NoError(t, os.Mkdir(dir, 0o755))
	for name, data := range map[string][]byte{
		"log.db": readFiles(h.Store)["log.db"], bundleName: must(os.ReadFile(h.Path(bundleName))), "seal.txt": []byte(kept.Seal), "snapshot.json": []byte(kept.Snapshot),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
}

// A fixture is never recorded again: every later release must read it as it is.
func TestEveryFormatVersionOpensVerifiesAndReplays(t *testing.T) {
	t.Parallel()
	if *newFixture {
		recordFixture(t)
	}
	for version := 1; version <= eventlog.FormatVersion; version++ {
		h, fixture := harness.NewHome(t), os.DirFS(fmt.Sprint("testdata/format-", version))
		require.NoError(t, os.CopyFS(h.Store, fixture))
		bundle, seal := filepath.Join(h.Store, bundleName), filepath.Join(h.Store, "seal.txt")
		requireEveryFeature(t, h.Store)
		sameResults := true
		for _, path := range []string{h.Store, bundle} {
			h.MustRun("verify", path, "--seal", seal)
			var result struct {
				Verdict string
				Steps   int
			}
			out := h.Run("replay", path, "--json")
			require.NoError(t, json.Unmarshal([]byte(out.Stdout), &result), out.Stderr)
			// Another CPU or C library may round differently.
			if sameResults = result.Verdict != "different_engine"; sameResults {
				require.Equal(t, "identical", result.Verdict, out.Stdout)
				require.Greater(t, result.Steps, 20000)
			}
		}
		must(verifyBundle(must(os.ReadFile(bundle))))

		// The arm's last event has a checkpoint, so it resumes on any engine.
		arm, s := h.Events("--session", "arm"), h.Start()
		require.Equal(t, arm[len(arm)-1].StateHash, s.Call("get_state", readArm).StateHash)
		s.Call("restore_snapshot", args{"session_id": "arm", "snapshot": json.RawMessage(must(os.ReadFile(filepath.Join(h.Store, "snapshot.json"))))})
		if stepped := s.Call("step", args{"session_id": "arm", "nsteps": 5}); sameResults {
			require.Equal(t, arm[len(arm)-1].StateHash, stepped.StateHash)
		}
		s.Stop()
		h.MustRun("verify", h.Store, "--seal", seal)
	}
}

func requireEveryFeature(t *testing.T, store string) {
	log := must(eventlog.OpenLog(store))
	defer log.Close()
	events := must(eventlog.Collect(log.Events(eventlog.EventQuery{})))
	for name, has := range map[string]func(*eventlog.Event) bool{
		"a trial":             func(e *eventlog.Event) bool { return e.Start != nil && e.Start.Batch != 0 },
		"a fork":              func(e *eventlog.Event) bool { return e.Start != nil && e.Start.Origin != nil },
		"a trip":              func(e *eventlog.Event) bool { return e.Guard != nil && e.Guard.Tripped },
		"a midway checkpoint": func(e *eventlog.Event) bool { return len(e.Checkpoints) > 0 && e.Checkpoints[0].Midway },
		"a pruning":           func(e *eventlog.Event) bool { return e.Pruning != nil },
		"a repeat":            func(e *eventlog.Event) bool { return e.Repeats != 0 },
	} {
		require.True(t, slices.ContainsFunc(events, has), name)
	}
}
