package evidence_test

import (
	"context"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestABundleStandsAloneAndHoldsNothingOfOtherRuns(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, auditor := harness.NewHome(t), harness.NewHome(t)
	auditor.Env = append(auditor.Env, "XDG_CACHE_HOME="+auditor.Path("cache"))
	home.Write("model/parts/mesh.obj", "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
	home.Write("model/parts/body.xml", `<mujoco><worldbody><body name="part" pos="0 0 .05"><freejoint/><geom type="mesh" mesh="mesh"/></body></worldbody></mujoco>`)
	model := home.Write("model/top.xml", `<mujoco><include file="parts/body.xml"/><asset><mesh file="parts/mesh.obj"/></asset><worldbody><geom type="plane" size="1 1 1"/></worldbody></mujoco>`)
	hiddenModel := `<mujoco model="SECRET"><worldbody><body><joint/><geom size="1"/></body></worldbody></mujoco>`
	s := home.Start()
	hidden := s.Call("load_model", args{"session_id": "SECRET", "xml_string": hiddenModel}).Run
	parent := s.Call("load_model", args{"session_id": "SECRET-parent", "file_path": model}).Run
	s.Call("step", args{"session_id": "SECRET-parent", "nsteps": 50})
	fork := s.Call("fork", args{"run": parent, "step": 20, "new_session_id": "fork"}).Run
	s.Call("step", args{"session_id": "SECRET"})
	s.Call("step_guarded", args{"session_id": "fork", "body_name": "part", "force_limit": 1e6, "nsteps": 100})
	s.Call("list_sessions", args{})
	s.Fail("step", args{"session_id": "frok"}, "SECRET")
	snapshot := s.Call("get_snapshot", args{"session_id": "fork"}).Get()
	restored := s.Call("restore_snapshot", args{"session_id": "fork", "snapshot": snapshot}).Run
	last := s.Call("step", args{"session_id": "fork", "nsteps": 30, "precision": 17})
	seal := auditor.Write("kept.seal", s.Call("get_provenance", args{"session_id": "fork", "seal": true}).Get("seal").(string))
	require.Contains(t, s.Call("close_session", args{"session_id": "fork"}).Text, "SECRET")
	load(s, "peg", "peg")
	trial := trials(s, []args{socketAt(0, 0, 0.3, args{"who": "SECRET"}), socketAt(0.003, 0, 0.3, nil)}).Rows()[1]["run"]
	bundle := auditor.Path("runs.bundle")
	home.MustRun("export", home.Store, "--run", fork, restored, trial, "--format", "bundle", "-o", bundle)
	home.MustRun("export", home.Store, "--run", fork, restored, trial, "-o", "original.csv")
	s.Stop()
	require.NoError(t, os.RemoveAll(home.Path("model")))
	require.NoError(t, os.RemoveAll(home.Store))

	refused(t, auditor.Run("verify", bundle), 0, "3 runs", "not in the bundle", "who holds that key was not checked")
	refused(t, auditor.Run("verify", bundle, "--signer", publicKey(home), "--seal", seal), 0, "signed by the expected key", "the seal matches")
	refused(t, auditor.Run("verify", bundle, "--signer", publicKey(auditor)), 1, "not by the expected key")
	require.Equal(t, 3, replayed(t, auditor, 0, bundle).Runs)
	require.Contains(t, auditor.MustRun("seal", bundle), publicKey(home))
	require.Equal(t, 3, strings.Count(auditor.MustRun("log", bundle, "--runs", "--json"), "\n"))
	require.Contains(t, auditor.MustRun("diff", bundle, fork, restored), "part at step 0")
	auditor.MustRun("export", bundle, "--all", "-o", "copy.csv")
	_, original := readCSV(t, home.Path("original.csv"))
	_, copied := readCSV(t, auditor.Path("copy.csv"))
	require.Contains(t, copied[0]["start_note"], "unchecked", "the fork's origin is not in the bundle")
	for _, row := range copied {
		row["start_note"] = ""
	}
	require.Equal(t, original, copied)
	refused(t, auditor.Run("report", bundle, "--run", restored, "-o", "report.html"), 0, "verifies")
	events := auditor.MustRun("log", bundle, "--json")
	require.Contains(t, events, last.Hash)

	require.NotContains(t, events+read(t, bundle)+read(t, auditor.Path("report.html")), "SECRET")
	log, err := eventlog.OpenLog(bundle)
	require.NoError(t, err)
	defer log.Close()
	require.True(t, log.HasBlob(content.Sum([]byte("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"))))
	require.False(t, log.HasBlob(content.Sum([]byte(hiddenModel))))
	refused(t, auditor.Run("replay", bundle, "--run", hidden), 2, "not in this log")
	refused(t, auditor.Run("export", bundle, "--run", fork, "-o", "less.bundle"), 2, "signer")
	home.MustRun("export", bundle, "--run", fork, "-o", "less.bundle")
	require.Equal(t, 1, replayed(t, auditor, 0, home.Path("less.bundle")).Runs)
}

// frames is a bundle as docs/log-format.md describes it. The first is the line that names the format.
type frames []string

func frame(kind byte, payload string) string {
	return string(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(payload)))) + payload
}

func hashAndCount(hash content.Hash, count uint64) string {
	return string(binary.LittleEndian.AppendUint64(hash[:], count))
}

func splitFrames(bundle string) frames {
	line, rest, _ := strings.Cut(bundle, "\n")
	all := frames{line + "\n"}
	for rest != "" {
		size := 5 + binary.LittleEndian.Uint32([]byte(rest[1:5]))
		all, rest = append(all, rest[:size]), rest[size:]
	}
	return all
}

func (f frames) find(kind byte, text string) int {
	return 1 + slices.IndexFunc(f[1:], func(frame string) bool { return frame[0] == kind && strings.Contains(frame, text) })
}

// replacing returns the bundle with other frames in place of one.
func (f frames) replacing(i int, others ...string) string {
	return strings.Join(slices.Concat(f[:i], others, f[i+1:]), "")
}

func TestBadBundlesAreRefusedWithinCaps(t *testing.T) {
	t.Parallel()
	const chunkBytes = 256 << 10
	home, forger := harness.NewHome(t), harness.NewHome(t)
	s := home.Start()
	padded := "<mujoco>" + strings.Repeat(" ", chunkBytes) + `<worldbody><body><joint/><geom size="1"/></body></worldbody></mujoco>`
	run := s.Call("load_model", args{"session_id": "a", "file_path": home.Write("padded.xml", padded)}).Run
	middle := s.Call("step", args{"session_id": "a", "nsteps": 11})
	last := s.Call("step", args{"session_id": "a", "nsteps": 22})
	home.MustRun("export", home.Store, "--run", run, "-o", "good.bundle")
	forger.MustRun("export", home.Store, "--run", run, "-o", "other.bundle")
	s.Stop()
	good := read(t, home.Path("good.bundle"))
	f, other := splitFrames(good), splitFrames(read(t, forger.Path("other.bundle")))
	hidden := func(reply *harness.Reply) string {
		var hash content.Hash
		require.NoError(t, hash.UnmarshalText([]byte(reply.Hash)))
		return frame('t', hashAndCount(hash, 1))
	}
	middleAt, lastAt, manifestAt, endAt := f.find('e', `"nsteps":11`), f.find('e', `"nsteps":22`), f.find('m', ""), len(f)-1
	modelAt := f.find('b', hashAndCount(content.Sum([]byte(padded)), uint64(len(padded))))
	bomb := func(chunks int) string {
		return f.replacing(endAt, frame('b', hashAndCount(content.Hash{1}, uint64(chunks)*chunkBytes)), strings.Repeat(f[modelAt+1], chunks), f[endAt])
	}
	require.NotContains(t, []int{middleAt, lastAt, manifestAt, modelAt}, 0)

	for name, test := range map[string]struct{ bundle, says string }{
		"last event replaced by its hash":   {f.replacing(lastAt, hidden(last)), "manifest"},
		"middle event replaced by its hash": {f.replacing(middleAt, hidden(middle)), "does not link"},
		"last event dropped":                {f.replacing(lastAt), "root"},
		"event edited":                      {strings.Replace(good, `"nsteps":22`, `"nsteps":23`, 1), "damaged"},
		"event repeated":                    {f.replacing(lastAt, f[lastAt], f[lastAt]), "damaged"},
		"manifest edited":                   {f.replacing(manifestAt, strings.Replace(f[manifestAt], " open", " done", 1)), "signature"},
		"manifest by another key":           {f.replacing(manifestAt, other[manifestAt]), "signature"},
		"model dropped":                     {strings.Join(slices.Concat(f[:modelAt], f[modelAt+3:]), ""), "missing"},
		"cut in the seal":                   {good[:60], "cut short"},
		"cut in the middle":                 {good[:len(good)/2], "cut short"},
		"cut before the end mark":           {f.replacing(endAt), "cut short"},
		"bytes added":                       {good + "x", "after its end"},
		"frame of 4 GB":                     {f.replacing(lastAt, "e\xff\xff\xff\xff"), "length"},
		"proof of endless events":           {f.replacing(lastAt, frame('t', hashAndCount(content.Hash{}, 1<<62))), "past its seal"},
		"list of 4 billion items":           {f.replacing(lastAt, frame('e', "\x81\xabcheckpoints\xdd\xff\xff\xff\xff")), "damaged"},
		"nesting a million deep":            {f.replacing(lastAt, frame('e', "\x81\xa1x"+strings.Repeat("\x91", 1<<20))), "damaged"},
		"blob that expands to 1.5 GB":       {bomb(6000), "more than a bundle"},
		"blob that expands to 100 MB":       {bomb(400), "blob"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			auditor := harness.NewHome(t)
			path := auditor.Write("bad.bundle", test.bundle)
			for _, command := range harness.Scale([]string{"verify"}, []string{"verify", "replay", "log"}) {
				refused(t, runCapped(t, auditor, 200<<20, command, path), 1, test.says)
			}
		})
	}
	refused(t, home.Run("verify", home.Write("empty.bundle", "")), 2, "not a bundle")
	refused(t, home.Run("verify", home.Write("future.bundle", f.replacing(0, "mujoco-mcp bundle 999\n"))), 2, "999")
}

// runCapped runs a command that must end within harness.Patience and keep to an amount of memory.
func runCapped(t *testing.T, home *harness.Home, mostBytes int64, arguments ...string) harness.Output {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := home.Command(arguments...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	peak := watchMemory(cmd.Process.Pid)
	_ = cmd.Wait() // the status is in ProcessState
	require.NoError(t, ctx.Err())
	require.Less(t, peak(), mostBytes)
	return harness.Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}
