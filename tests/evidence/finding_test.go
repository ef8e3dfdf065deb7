package evidence_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/note"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func callWith(arguments args) []args {
	return []args{{"tool": "mujoco_run_program", "arguments": arguments}}
}

func TestTheBestControllerIsFoundAgainAndToldFromTheOthers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := startWithBall(home)
	lenient := strings.NewReplacer("nsteps=3", "nsteps=4", "0.5", "2").Replace(strings.Replace(picky, "    return", strings.Repeat("    pass\n", 80)+"    return", 1))
	needs := args{"success.rate": ">= 0.9"}
	first := pickyStudy(s, args{"name": "Picky", "require": needs})
	best := pickyStudy(s, args{"name": "Lenient", "require": needs, "calls": programCalls(lenient)})
	strict := pickyStudy(s, args{"name": "Strict", "calls": callWith(args{"program_sha256": hashOf(picky), "params": args{"limit": 0}})})
	again := uint64(s.Call("rerun", args{"batch": best, "program_sha256": hashOf(picky), "config": args{"params": args{"limit": 0.1}}}).Number("batch"))
	s.Call("annotate", args{"batch": best, "note": "ship it"})
	s.Stop()

	// A new conversation, which knows no session and no number.
	s = home.Start()
	listing := s.Call("get_history", args{"view": "batches", "newest_first": true})
	rows := listing.Rows()
	require.Equal(t, []any{nil, "Strict", "Lenient", "Picky"}, column(rows, "name"))
	require.Equal(t, []any{nil, nil, "passed", "failed"}, column(rows, "verdict"))
	require.Equal(t, []any{hashOf(picky), hashOf(picky), hashOf(lenient), hashOf(picky)}, column(rows, "program_sha256"))
	require.Equal(t, []any{args{"limit": 0.1}, args{"limit": 0.0}, args{}, args{}}, column(rows, "params"))
	require.Equal(t, []any{float64(best), []any{"params.limit", "params.x"}, "finished"}, []any{rows[0]["parent"], rows[0]["varied"], rows[0]["state"]})
	require.Equal(t, args{"rate": 1.0, "low": 0.61, "high": 1.0}, rows[2]["success"])
	require.Contains(t, listing.Text, "ship it")
	details := s.Call("get_history", args{"view": "trials", "batch": rows[2]["batch"], "precision": 3})
	require.Equal(t, hashOf(lenient), details.Get("program_sha256"))
	source := s.Call("get_history", args{"seq": rows[2]["batch"]})
	require.Equal(t, lenient, source.Get("arguments", "calls", 0, "arguments", "program"))
	require.Less(t, len(listing.Text)+len(details.Text)+len(source.Text), 4000)
	t.Logf("%d, %d and %d bytes", len(listing.Text), len(details.Text), len(source.Text))

	page := s.Call("get_history", args{"view": "batches", "limit": 1, "after": first})
	require.Equal(t, []any{float64(best), float64(best)}, []any{page.Rows()[0]["batch"], page.Get("next_after")})
	s.Fail("get_history", args{"view": "batches", "outcome": "success"}, "only by session_id or batch")
	require.Regexp(t, `finished +Lenient +6 of 6 +100.0% .* passed .*`+hashOf(lenient)[:12]+`.*ship it`, home.MustRun("log", home.Store, "--batches"))
	require.Contains(t, home.MustRun("log", home.Store, "--batches", "--json", "--batch", strict), `"name":"Strict"`)

	recoverable := s.Call("list_sessions", nil).Get("recoverable", 0, "last_used").(string)
	require.Equal(t, s.Call("get_history", args{"seq": s.Call("get_history", args{"session_id": "s", "tool": "run_trials", "newest_first": true}).Rows()[0]["seq"]}).Get("time"), recoverable)
	s.Call("load_model", args{"session_id": "other", "xml_string": ball})
	require.Empty(t, s.Call("get_history", args{"view": "batches", "session_id": "other"}).Rows())
	all := []float64{float64(first), float64(best), float64(strict), float64(again)}
	require.Equal(t, all, s.Call("get_history", args{"view": "runs", "session_id": "s"}).Vector("batches"))
	require.Contains(t, home.MustRun("log", home.Store, "--runs", "--session", "s"), fmt.Sprint(first, best, strict, again))
	require.Equal(t, hashOf(lenient), s.Call("get_history", args{"view": "runs", "session_id": "s", "batch": best}).Rows()[5]["program_sha256"])

	byHash := args{"session_id": "s", "program_sha256": hashOf(lenient), "params": args{"x": 1}}
	ran := s.Send("run_program", byHash, harness.Key("once"))
	require.Equal(t, "success", ran.Get("outcome"))
	require.Equal(t, ran.Seq, s.Send("run_program", byHash, harness.Key("once")).Seq)
	require.Equal(t, hashOf(lenient), s.Call("get_history", args{"run": ran.Run, "tool": "run_program"}).Rows()[0]["program_sha256"])
	s.Fail("run_program", args{"session_id": "s", "program_sha256": hashOf("")}, "the log has no program")
	s.Fail("run_program", args{"session_id": "s", "program_sha256": hashOf(lenient), "program": picky}, "is not that of program")
	s.Fail("run_program", args{"session_id": "s", "program_sha256": hashOf(lenient), "python": true}, "a built-in program's")
	require.Equal(t, hashOf(lenient), s.Call("get_provenance", args{"session_id": "s"}).Get("program_sha256"))
	ofTrial := s.Call("get_provenance", args{"run": strict + 1})
	require.Equal(t, []any{hashOf(picky), 0.0}, []any{ofTrial.Get("program_sha256"), ofTrial.Get("programs", 0, "params", "limit")})
	s.Fail("get_provenance", args{"run": strict}, "it is a batch")
	s.Fail("get_provenance", nil, "either session_id or run")

	_, trials := readCSV(t, s.Call("export", args{"format": "csv", "per_trial": true, "batch": []uint64{first, best, strict}}).Get("path").(string))
	require.Len(t, trials, 18)
	require.Equal(t, []string{hashOf(picky), hashOf(lenient), "5"}, []string{trials[0]["program_sha256"], trials[6]["program_sha256"], trials[5]["seed"]})
	require.Equal(t, ofTrial.Get("programs", 0, "params_sha256"), trials[12]["params_sha256"])
	require.NotEqual(t, trials[0]["params_sha256"], trials[12]["params_sha256"])
	require.Contains(t, trials[12]["params"], `"limit":0`)

	changes := s.Call("diff", args{"run_a": first + 1, "run_b": best + 1}).Get("programs", 0, "diff")
	for _, line := range []string{"-    sim.step(nsteps=3)", "+    sim.step(nsteps=4)", `params.get("limit", 2)`} {
		require.Contains(t, changes, line)
		require.Contains(t, home.MustRun("diff", home.Store, first+1, best+1), line)
	}
	require.Contains(t, s.Call("diff", args{"run_a": first + 1, "run_b": best + 1, "max_bytes": 1000}).Text, "all the changes need max_bytes")
	require.Contains(t, home.MustRun("diff", home.Store, first+1, strict+1), "params.limit: null -> 0")

	refused(t, home.Run("report", home.Store, "--batch", first, best, strict, "-o", "report.html"), 1, "FAILED")
	_, sideBySide, _ := strings.Cut(read(t, home.Path("report.html")), "What sets it apart")
	sideBySide, _, _ = strings.Cut(sideBySide, "</table>")
	for _, distinction := range []string{hashOf(picky)[:12], hashOf(lenient)[:12], "params.limit = 0"} {
		require.Contains(t, sideBySide, distinction)
	}

	s.Stop()
	home.Write("ball.xml", ball)
	home.Write("study.json", fmt.Sprintf(`{"model": "ball.xml", "program_sha256": %q, "params": {"x": 1}, "trials": 1}`, hashOf(lenient)))
	require.Contains(t, home.MustRun("run", "study.json", "--store", home.Store), "1 success")
	home.Replays()
}

func TestListedConfigsAndSeedsHaveColumns(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := startWithBall(home)
	config := func(seed int, limit, mass float64) args {
		return args{"seed": seed, "set": args{"body:ball.mass": mass}, "params": args{"x": args{"uniform": []int{0, 1}}, "limit": limit, "same": 1}}
	}
	reply := s.Call("run_trials", args{"session_id": "s", "calls": programCalls(picky), "configs": []args{config(7, 0, 1.5), config(9, 2, 1.5), config(4, 2, 3)}})
	again := s.Call("rerun", args{"batch": reply.Get("batch")})
	for _, rows := range [][]args{reply.Rows(), s.Call("get_history", args{"view": "trials", "batch": again.Get("batch")}).Rows()} {
		require.Equal(t, []any{7.0, 9.0, 4.0}, column(rows, "seed"))
		require.Equal(t, []any{0.0, 2.0, 2.0}, column(rows, "params.limit"))
		require.Equal(t, []any{1.5, 1.5, 3.0}, column(rows, "set.body:ball.mass"))
		require.Equal(t, column(rows, "x"), column(rows, "params.x"))
		require.NotContains(t, rows[0], "params.same")
	}
	grid := pickyStudy(s, args{"trials": 2, "grid": args{"params.limit": []int{0, 2, -1}}})
	require.Subset(t, s.Call("get_history", args{"view": "batches", "batch": grid}).Rows()[0]["success"], args{"rate": 1.0, "best_group": "params.limit = 2"})
	tied := pickyStudy(s, args{"trials": 2, "grid": args{"params.limit": []int{0, -1, 2, 3}}})
	require.Equal(t, 1.0, s.Call("get_history", args{"view": "batches", "batch": tied}).Rows()[0]["success"].(args)["groups_as_good"])
	require.Contains(t, home.MustRun("log", home.Store, "--batches"), "params.limit = 2 and 1 other")
	home.MustRun("export", home.Store, "--batch", reply.Get("batch"), "-o", "study.bundle")
	home.MustRun("export", "study.bundle", "--per-trial", "-o", "trials.csv")
	_, rows := readCSV(t, home.Path("trials.csv"))
	require.Equal(t, []float64{4, 2, 3}, []float64{rows[2].number(t, "seed"), rows[2].number(t, "params.limit"), rows[2].number(t, "set.body:ball.mass")})
}

func TestABatchReadsAsRunningOnlyWhileItRuns(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.StartHTTP()
	s.Call("load_model", args{"session_id": "s", "xml_string": ball})
	state := func() any { return column(s.Call("get_history", args{"view": "batches"}).Rows(), "state") }
	await := func(want string) {
		testkit.Await(t, "a batch that is "+want, func() bool { return fmt.Sprint(state()) == "["+want+"]" })
	}
	begin := func(arguments args) context.CancelFunc {
		ctx, cancel := context.WithCancel(t.Context())
		go func(s *harness.Server) { _, _ = s.Try(ctx, "run_trials", arguments, nil) }(s) // it is never answered
		await("running")
		return cancel
	}
	cancel := begin(args{"session_id": "s", "trials": 10_000, "calls": []args{{"tool": "mujoco_step", "arguments": args{"nsteps": 100_000}}}})
	batch := s.Call("get_history", args{"view": "batches"}).Rows()[0]["batch"]
	table := s.Call("get_history", args{"view": "trials", "batch": batch})
	require.Equal(t, "running", table.Get("state"))
	require.NotContains(t, table.Text, "resume")
	require.Contains(t, home.MustRun("log", home.Store, "--batch", batch), "it is still running")
	cancel()
	await("stopped")

	defer begin(args{"resume": batch})()
	s.Kill()
	require.Contains(t, home.MustRun("log", home.Store, "--batches"), "stopped")
	s = home.Start()
	require.Contains(t, home.MustRun("log", home.Store, "--batches"), "stopped", "the new server has not resumed it")
}

func TestASealMayHaveCosignatures(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	seal := startWithBall(home).Call("get_provenance", args{"session_id": "s", "seal": true}).Get("seal").(string)
	opened := testkit.Must(note.Open([]byte(seal), note.VerifierList(testkit.Must(note.NewVerifier(publicKey(home))))))
	secret, _, err := note.GenerateKey(rand.Reader, "witness.example")
	require.NoError(t, err)
	witness := testkit.Must(note.NewSigner(secret))
	cosigned := string(testkit.Must(note.Sign(opened, witness)))
	require.Equal(t, 2, strings.Count(cosigned, "\n— "))
	refused(t, home.Run("verify", home.Store, "--seal", home.Write("cosigned", cosigned), "--signer", publicKey(home)), 0, "the seal matches")

	alone := string(testkit.Must(note.Sign(&note.Note{Text: opened.Text}, witness)))
	refused(t, home.Run("verify", home.Store, "--seal", home.Write("alone", alone)), 1, "signature does not match")
}
