package durability

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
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
	require.InDelta(t, 1e-4*noise(1, -3, 0, 0, "y"), peg.Number("qpos", 1), 1e-15)
	peg = s.Call("step", args{"session_id": "peg", "nsteps": 4, "include": []string{"sensors", "sensors_raw"}, "precision": 17})
	require.InDelta(t, 0.5*noise(2, -3, 4, 2, "torque"), peg.Number("sensors", "torque", 2)-peg.Number("sensors_raw", "torque", 2), 1e-12)
	wrench := s.Call("get_wrench", args{"session_id": "peg", "body_name": "peg"})
	require.InDelta(t, 0.25*noise(3, -3, 4, 1, "peg"), wrench.Number("observed_force_xyz_N", 1)-wrench.Number("force_xyz_N", 1), 1e-12)

	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	whole, err := verifyBundle(testkit.Must(os.ReadFile(h.Path(bundleName))))
	require.NoError(t, err)
	inRuns := slices.DeleteFunc(h.Events(), func(e harness.Event) bool { return e.Run == 0 })
	bundled := slices.DeleteFunc(whole.events, func(e object) bool { return e.number("run") == 0 })
	require.Len(t, bundled, len(inRuns))
	for i, e := range bundled {
		require.Equal(t, inRuns[i].Hash, fmt.Sprintf("%x", whole.hashOf(e)))
	}

	h.MustRun("export", h.Store, "--run", peg.Run, "-o", bundleName)
	bundle := testkit.Must(os.ReadFile(h.Path(bundleName)))
	require.Len(t, testkit.Must(verifyBundle(bundle)).events, 4)
	for at := 0; at < len(bundle); at += harness.Scale(61, 1) {
		changed := bytes.Clone(bundle)
		changed[at] ^= 1
		_, err := verifyBundle(changed)
		require.Error(t, err, "byte %d", at)
	}
}

func TestTheFormatPageCoversProgramsStatePartsAndBatches(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	batch := recordFormat2(t, s)
	require.Equal(t, args{"error": 1.0, "ok": 1.0, "tripped": 2.0}, batch.Get("counts"), batch.Text)
	s.Call("run_trials", args{"session_id": "retry", "config": args{"seed": 2}, "trials": 2, "calls": []args{{"tool": "mujoco_step"}}})
	s.Stop()
	h.Replays()
	read := func(choice ...any) []byte {
		h.MustRun(append([]any{"export", h.Store, "-o", bundleName}, choice...)...)
		return testkit.Must(os.ReadFile(h.Path(bundleName)))
	}
	testkit.Must(verifyBundle(read("--run", batch.Rows()[0]["run"])))
	whole := read("--all")

	// Each check must be able to fail, on events that a key's holder has signed.
	for problem, forge := range map[string]func(object){
		"rules":            func(e object) { delete(e.child("start"), "rules") },
		"program's trips":  func(e object) { delete(e.child("guard"), "tripped") },
		"manifest's tally": func(e object) { delete(e.child("program"), "outcome") },
		"trial's name":     func(e object) { delete(e.child("trial"), "index") },
		"program's tape":   func(e object) { delete(e, "tape") },
		"tape's steps":     func(e object) { delete(e.child("tape"), "steps") },
		"tape's peak":      func(e object) { delete(e.child("attempt").child("guard"), "peak") },
		"tape's marks":     func(e object) { delete(e.child("attempt").child("program"), "marks") },
		"tape's end":       func(e object) { delete(e, "failure") },
		"piece's number": func(e object) {
			if index := e.child("tape"); index != nil {
				index["pieces"] = slices.Repeat(field[[]any](index, "pieces"), 2)
			}
		},
		"trial's reply": func(e object) { e["reply"] = "{}" },
	} {
		b := testkit.Must(verifyBundle(whole))
		for _, e := range b.events {
			forge(e)
		}
		require.PanicsWithValue(t, problem, func() { b.checkClaims(b.manifest) })
	}
}

// opsOn decodes the tape of the first event that fits.
func (b *checkedBundle) opsOn(fits func(object) bool) (ops []tapeOp) {
	for _, piece := range b.events[slices.IndexFunc(b.events, fits)].child("tape").children("pieces") {
		ops = append(ops, decodePiece(unpack(b.need(piece.text("blob"))))...)
	}
	return ops
}

func TestTheFormatPageCoversTheTapesOfAllThreeWriters(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	python, h := testkit.Python(t), harness.NewHome(t)
	writeSources(h)
	h.MustRun("record", "--store", h.Store, "--", python, testkit.Must(filepath.Abs("../recording/testdata/scripts.py")), "edits,calls,writes,control")
	s := h.Start("--python", python)
	s.Call("load_model", in("real", args{"xml_string": slider}))
	s.Call("run_program", in("real", underPython(args{"force": 1})))
	speed := s.Call("get_state", in("real", args{"precision": 17})).Vector("qvel")
	s.Fail("run_program", in("real", underPython(args{"force": 1, "divisor": 0})))
	s.Call("load_model", in("built-in", args{"xml_string": slider}))
	s.Call("run_program", in("built-in", builtIn(args{"force": 1})))
	s.Call("search", in("built-in", with(shoves(builtIn(args{"force": 0.5}), 2), quickestShove(10))))
	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	b := testkit.Must(verifyBundle(testkit.Must(os.ReadFile(h.Path(bundleName)))))

	programOf := func(session string) []tapeOp {
		return b.opsOn(func(e object) bool { return e.text("session") == session && e["tape"] != nil })
	}
	ops := programOf("real")
	require.Equal(t, programOf("built-in"), ops)
	require.Equal(t, tapeOp{kind: recordOp, parts: []tapePart{{"record", "speed", speed}}}, ops[len(ops)-2])

	// The first script turns gravity down after 70 steps.
	ops = b.opsOn(func(e object) bool { return e.text("tool") == "script" })
	require.Contains(t, ops[70+1].parts, tapePart{"model", "opt.gravity", []float64{3, 2, -3}})
	require.PanicsWithValue(t, "script's writes", func() { checkScript(ops, nil) })
	ops[len(ops)-1].part("qpos").values[0]++
	require.PanicsWithValue(t, "script's crc", func() { checkScript(ops, nil) })
}
