package evidence_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// browse returns a page's document as Chromium parsed it, and what Chromium shows of it.
func browse(t *testing.T, path string) (document string, screen image.Image) {
	t.Helper()
	viewertest.NeedPrograms(t, "chromium")
	dir := t.TempDir()
	shot := filepath.Join(dir, "page.png")
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom --window-size=1100,2200")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Patience)
	defer cancel()
	var stderr bytes.Buffer
	browser := exec.CommandContext(ctx, "chromium", append(flags, "--user-data-dir="+filepath.Join(dir, "profile"), "--screenshot="+shot, "file://"+path)...)
	browser.Stderr = &stderr
	dump, err := browser.Output()
	require.NoError(t, err, stderr.String())
	screen, err = png.Decode(strings.NewReader(read(t, shot)))
	require.NoError(t, err)
	return string(dump), screen
}

var tags = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)

// words is a page's text.
func words(page string) string { return html.UnescapeString(tags.ReplaceAllString(page, "")) }

func TestTheReportInABrowser(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	const attack = `</code></svg><script>document.title='taken'</script><img src=x onerror=alert(1)>`
	home := harness.NewHome(t)
	s := home.Start()
	jammed := jam(t, s, "jam", args{attack: attack})
	s.Call("acknowledge_stop", args{"session_id": "jam", "reason": attack})
	s.Fail("step", args{"session_id": "jam", attack: 1})
	provenance := s.Call("get_provenance", args{"session_id": "jam", "seal": true})
	named := s.Call("load_model", args{"session_id": "named", "xml_string": `<mujoco><worldbody><geom type="plane" size="1 1 1"/>
		<body name="&lt;i&gt;b&lt;/i&gt;" pos="0 0 .09"><joint name="&lt;script&gt;" type="slide"/><geom size=".1"/></body></worldbody></mujoco>`}).Run
	s.Call("step_guarded", args{"session_id": "named", "body_name": "<i>b</i>", "force_limit": 1e6, "nsteps": 20})
	seal := home.Write("kept.seal", provenance.Get("seal").(string))
	refused(t, home.Run("report", home.Store, "--run", jammed.Run, named, "--seal", seal, "-o", "report.html"), 0, "2 runs replayed")

	document, screen := browse(t, home.Path("report.html"))
	for _, phrase := range []string{
		"The record verifies, and 2 runs replayed bit for bit", "The seal matches", "1 ok, 1 tripped", "friction.peg[0.9,0.005,0.0001]",
		fmt.Sprintf("%.4g N", jammed.Number("guard", "peak_force_N")), fmt.Sprint("tripped at step ", jammed.Get("steps_taken")), "limit 20 N",
		"Start: step 0", "Trip and end: step", "End: step 20", "mujoco_acknowledge_stop", harness.ClientName, "Load on <i>b</i>", "metadata." + attack,
		provenance.Get("model_sha256").(string), provenance.Get("config_sha256").(string), provenance.Get("code_sha256").(string),
	} {
		require.Contains(t, words(document), phrase)
	}
	require.NotRegexp(t, `<script|<i>|<img src="?x|<link|url\(`, document)
	for _, reference := range regexp.MustCompile(` (?:src|href)="([^"]*)"`).FindAllStringSubmatch(document, -1) {
		if id, inPage := strings.CutPrefix(reference[1], "#"); inPage {
			require.Contains(t, document, `id="`+id+`"`)
		} else {
			require.True(t, strings.HasPrefix(reference[1], "data:image/"), reference[1])
		}
	}
	green := func(c color.RGBA) bool { return c == color.RGBA{0xe6, 0xf6, 0xf1, 0xff} }
	require.Less(t, viewertest.Find(screen, green).Dx(), 20, "a sound record is no success")
	backdrop := func(c color.RGBA) bool { return c.R > 60 && c.R < 80 && c.B > 88 && c.B < 104 && c.G > 70 && c.G < 86 }
	require.Greater(t, viewertest.Find(screen, backdrop).Dx(), 900, "three pictures in a row")
	marks := viewertest.Find(screen, func(c color.RGBA) bool { return c == color.RGBA{0xc8, 0x1e, 0x1e, 0xff} })
	require.Greater(t, min(marks.Dx(), marks.Dy()), 300, "the limit and the trip in the plots")
}

func TestAFailedCheckIsReportedPlainly(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "a", "pendulum")
	edited := s.Call("step", args{"session_id": "a", "nsteps": 10, "ctrl": []float64{0.5}})
	s.Stop()
	seal := home.Write("kept.seal", home.MustRun("seal", home.Store))
	home.MustRun("export", home.Store, "--all", "-o", "a.bundle")
	overwrite(t, home.Path("a.bundle"), "[0.5]", "[0.6]")
	damaged := copyStore(t, home.Store)
	overwrite(t, filepath.Join(damaged, "log.db"), "[0.5]", "[0.6]")
	forged := withArguments(t, home.Store, edited.Seq, `{"session_id":"a","nsteps":10,"ctrl":[1]}`)

	for _, test := range []struct {
		input []any
		says  []string
	}{
		{[]any{damaged}, []string{"FAILED: the record does not verify", fmt.Sprint("at event ", edited.Seq)}},
		{[]any{"a.bundle"}, []string{"FAILED: the record does not verify", fmt.Sprint("at event ", edited.Seq)}},
		{[]any{forged}, []string{"FAILED: 1 of 1 run did not replay", "qpos[0] is"}},
		{[]any{forged, "--seal", seal}, []string{"FAILED: the record does not verify", "rewritten"}},
	} {
		refused(t, home.Run(append([]any{"report", "-o", "report.html", "--run", run}, test.input...)...), 1, test.says...)
		page := read(t, home.Path("report.html"))
		for _, phrase := range test.says {
			require.Contains(t, words(page), phrase)
		}
		require.NotRegexp(t, `<svg|<img|bit for bit|id="verdict" class="headline neutral`, page)
		require.Equal(t, test.input[0] == damaged, strings.Contains(page, "events after these could not be read"))
		require.NoError(t, os.Remove(home.Path("report.html")))
	}
	refused(t, home.Run("report", home.Store, "--run", 999, "-o", "report.html"), 2, "run 999")
	require.NoFileExists(t, home.Path("report.html"))
}

func TestAReportIsBoundedAndNeedsNoRendering(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	s := home.Start("--sync", "interval")
	long := load(s, "long", "box_drop")
	for i := range 200 {
		if s.Call("step", args{"session_id": "long", "nsteps": 50}); i == 100 {
			s.Call("step_guarded", args{"session_id": "long", "body_name": "box", "force_limit": 0.01})
			s.Call("acknowledge_stop", args{"session_id": "long", "reason": "only its own weight"})
		}
	}
	blown := s.Call("load_model", args{"session_id": "blown", "xml_string": unstable}).Run
	failure := s.Fail("step", args{"session_id": "blown", "nsteps": 1000, "ctrl": []float64{1e6}})
	refused(t, home.Run("report", home.Store, "--run", long, blown, "-o", "long.html"), 0, "pictures are missing")
	page := read(t, home.Path("long.html"))
	require.Less(t, len(page), 150_000)
	for _, phrase := range []string{"whose steps are not in that count:" + failure.Text[:40], "Pictures are missing", "events left out", "only its own weight", "trip at step 5050", "The peak force on a guarded body"} {
		require.Contains(t, words(page), phrase)
	}

	load(s, "peg", "peg")
	configs := append(slices.Repeat([]args{socketAt(0.003, 0, 0.3, nil)}, 104), socketAt(0, 0, 0.3, nil))
	call := args{"tool": "step_guarded", "arguments": args{"body_name": "peg", "force_limit": forceLimit, "nsteps": 40, "ctrl": args{"az": -0.02}}}
	study := s.Call("run_trials", args{"session_id": "peg", "configs": configs, "calls": []args{call}})
	require.Equal(t, 104.0, study.Get("counts", "tripped"))
	refused(t, home.Run("report", home.Store, "--batch", study.Get("batch"), "-o", "study.html"), 0, "105 runs replayed")
	page = read(t, home.Path("study.html"))
	require.Equal(t, 100, strings.Count(page, "<article"))
	require.Contains(t, page, fmt.Sprintf(`<article id="run-%v"`, study.Rows()[104]["run"]), "each ending gets a section, however late")
	require.Contains(t, words(page), "mocap.socket.pos[0] shows no clear effect", "two different trials prove nothing")
	require.Contains(t, words(page), "counts them once, which leaves 2 of 105")
	for _, row := range study.Rows() {
		require.Contains(t, page, fmt.Sprintf(">%v</", row["run"]))
	}
}

// The fixture's run 58 tripped at 21.5 N and then pushed on unguarded, which format 1 did not count.
func TestFormat1sPeakCoversEveryStep(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	withoutPictures(home)
	fixture := testkit.Must(zip.OpenReader("../durability/testdata/format-1-wide.zip"))
	defer fixture.Close()
	home.Write("old.bundle", string(testkit.Must(fs.ReadFile(fixture, "runs.bundle"))))
	saysInOrder(t, reportOn(t, home, "old.bundle", "--run", 58), "105.4 N", "Peak force (N)", "105.37", "peak_force_N is 21.54")
	home.MustRun("export", "old.bundle", "--run", 58, "--per-trial", "-o", "old.csv")
	_, rows := readCSV(t, home.Path("old.csv"))
	require.InDelta(t, 105.369, rows[0].number(t, "peak_force_N"), 1e-3)
}
