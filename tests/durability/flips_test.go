package durability

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const bundleName = "runs.bundle"

// subject is a store or a bundle, laid out afresh in a home for each change to it.
type subject struct {
	*harness.Home
	files map[string][]byte
}

func (s subject) lay() (path string) {
	require.NoError(s.T, os.RemoveAll(s.Store))
	for name, data := range s.files {
		s.Write("store/"+name, string(data))
	}
	if s.files[bundleName] != nil {
		return "store/" + bundleName
	}
	return "store"
}

// show runs every kind of reading command, verify and replay first. What one writes to a file counts as its output.
// runs has the flags that choose those of a table.
func (s subject) show(runs string) (outputs []harness.Output) {
	path := s.lay()
	for _, command := range []string{
		"verify --json", "replay --json", "log --json", "log --runs --json", "log --batches --json",
		"export --format csv -o out " + runs, "export --all --format bundle -o out",
	} {
		words := strings.Fields(command)
		var stdout, stderr strings.Builder
		cmd := s.Command(slices.Insert(words, 1, path)...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		require.NoError(s.T, cmd.Start())
		hang := time.AfterFunc(harness.Patience, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait() // the status is in ProcessState
		require.True(s.T, hang.Stop(), "%s hangs", command)
		written, _ := os.ReadFile(s.Path("out")) // only export makes it
		require.NoError(s.T, os.RemoveAll(s.Path("out")))
		outputs = append(outputs, harness.Output{Stdout: stdout.String() + string(written), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()})
	}
	if path == "store" {
		outputs = append(outputs, s.resume())
	}
	return outputs
}

// resume shows what a server makes of the store.
func (s subject) resume() harness.Output {
	server := s.Spawn()
	defer server.Kill()
	client := connect(server)
	if client == nil {
		status := server.Wait()
		require.True(s.T, bytes.Equal(s.files["log.db"], readFiles(s.Store)["log.db"]), "a store that was refused was written: %s", server.Stderr())
		return harness.Output{Status: status, Stderr: server.Stderr()}
	}
	reply := testkit.Must(client.Try(s.T.Context(), "get_state", readArm, nil))
	if reply.IsError {
		return harness.Output{Status: 1, Stderr: reply.Text}
	}
	return harness.Output{Stdout: reply.Text + reply.StateHash}
}

// spoiled flips a bit or cuts a file. Most flips fall beside data, since most of a journal and of a small log.db is zeros.
func (s subject) spoiled(random *rand.Rand) (subject, string) {
	names := slices.Sorted(maps.Keys(s.files))
	name := names[random.IntN(len(names))]
	data := bytes.Clone(s.files[name])
	spoiled := subject{s.Home, maps.Clone(s.files)}
	if random.IntN(10) == 0 {
		spoiled.files[name] = data[:random.IntN(len(data))]
		return spoiled, fmt.Sprintf("%s cut to %d bytes", name, len(spoiled.files[name]))
	}
	at := random.IntN(len(data))
	for anywhere := random.IntN(10) == 0; !anywhere && data[at] == 0 && data[max(at-1, 0)] == 0 || inLastRecord(name, data, at); {
		at = random.IntN(len(data))
	}
	bit := random.IntN(8)
	data[at] ^= 1 << bit
	spoiled.files[name] = data
	return spoiled, fmt.Sprintf("bit %d of byte %d of %s", bit, at, name)
}

// inLastRecord finds the part of a journal in which damage cannot be told from a write that the kill cut off.
// That is the last record, which is the last call's, and starts with the mark that the file starts with.
func inLastRecord(name string, data []byte, at int) bool {
	last := bytes.LastIndex(data, []byte("mujoco_model_info"))
	if !strings.HasPrefix(name, "journal") || last < 0 {
		return false
	}
	return at >= bytes.LastIndex(data[:last], data[:8])
}

// judge requires each command to show what it did before, or to report damage that verify reports too.
func judge(t *testing.T, change string, expected, shown []harness.Output) (reported bool) {
	reported = shown[0].Status != 0
	for i, out := range shown {
		context := fmt.Sprintf("%s, command %d: %.300s\n%s", change, i, out.Stdout, out.Stderr)
		require.NotRegexp(t, `panic|fatal error|runtime error|internal error|DATA RACE`, out.Stderr, context)
		if out.Status == 0 && out.Stdout == expected[i].Stdout {
			continue
		}
		require.True(t, reported, "verify passes: %s", context)
		require.Contains(t, []int{0, 1, 2}, out.Status, context)
		if givesVerdict := i == 0 || i == 1; givesVerdict {
			require.NotZero(t, out.Status, context)
			require.Regexp(t, `damaged|is not a bundle|format version`, out.Stdout+out.Stderr, context)
			continue
		}
		require.Regexp(t, `damaged|is not a bundle|format version`, out.Stderr, context)
		require.True(t, out.Status == 0 || strings.HasPrefix(expected[i].Stdout, out.Stdout), "a wrong answer: %s", context)
	}
	return reported
}

func TestFlipsAndCutsAreReportedOrChangeNothing(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	server, _ := recordStudy(h, 20)
	flipAndCut(t, h, server, fmt.Sprint("--run ", server.Call("get_state", readArm).Run), harness.Scale(2, 100), 0)
}

func TestFlipsAndCutsOfTapesAndSearchesAreReportedOrChangeNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	writeSources(h)
	require.Zero(t, runUntil(h, never, recordCommand(h, 2, 120)...).Status)
	server := h.Start("--python", testkit.Python(t))
	server.Call("load_model", in("arm", args{"xml_string": slider}))
	server.Call("search", in("arm", with(shoves(builtIn(args{"force": 0.5}), 2), quickestShove(10))))
	server.Call("run_program", in("arm", underPython(args{"force": 1})))
	server.Fail("run_program", in("arm", builtIn(args{"force": 1, "divisor": 0})), "ZeroDivisionError")
	server.Call("run_program", in("arm", builtIn(args{"force": -1})))
	flipAndCut(t, h, server, "--all", harness.Scale(1, 25), 4)
}

// flipAndCut kills a server, and changes its store as that leaves it, as a clean exit does, and as a bundle.
func flipAndCut(t *testing.T, h *harness.Home, server *harness.Server, runs string, size, seed int) {
	server.Call("model_info", args{"session_id": "arm"})
	server.Kill()
	killed := readFiles(h.Store)
	h.Start().Stop()
	h.MustRun("export", h.Store, "--all", "-o", bundleName)
	key := "XDG_DATA_HOME=" + h.Path(".local/share")
	for i, c := range []struct {
		name    string
		files   map[string][]byte
		changes int
	}{
		{"a store", readFiles(h.Store), size * harness.Scale(2, 7)},
		{"a killed store", killed, size * harness.Scale(1, 3)},
		{"a bundle", map[string][]byte{bundleName: testkit.Must(os.ReadFile(h.Path(bundleName)))}, size * harness.Scale(1, 10)},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s, random, reported := subject{harness.NewHome(t), c.files}, seeded(t, seed+i), 0
			s.Damaged, s.Env = true, append(s.Env, key, "XDG_CONFIG_HOME="+h.Path(".config"))
			expected := s.show(runs)
			for _, out := range expected {
				require.Zero(t, out.Status, out.Stderr)
			}
			for range c.changes {
				spoiled, change := s.spoiled(random)
				if judge(t, change, expected, spoiled.show(runs)) {
					reported++
				}
			}
			t.Logf("%d changes, %d reported", c.changes, reported)
		})
	}
}

func TestIntactRunsAreExportedFromADamagedStore(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	h.Damaged = true
	s := h.Start()
	intact := s.Call("load_model", args{"session_id": "intact", "sample": "pendulum"}).Run
	s.Call("step", args{"session_id": "intact", "nsteps": 9})
	s.Call("close_session", args{"session_id": "intact"})
	spoiled := s.Call("load_model", args{"session_id": "spoiled", "sample": "pendulum"}).Run
	victim := s.Call("step", args{"session_id": "spoiled", "nsteps": 1234})
	s.Call("step", args{"session_id": "spoiled"})
	s.Kill()
	killed := readFiles(h.Store)
	h.Start().Stop()
	for _, files := range []map[string][]byte{killed, readFiles(h.Store)} {
		for name, data := range files {
			files[name] = bytes.ReplaceAll(data, []byte(`"nsteps":1234`), []byte(`"nsteps":1235`))
		}
		subject{h, files}.lay()
		verdict := h.Run("verify", h.Store)
		require.Equal(t, 1, verdict.Status)
		require.Contains(t, verdict.Stdout, fmt.Sprintf("damaged at event %d:", victim.Seq))
		require.Contains(t, h.Run("export", h.Store, "--run", spoiled, "-o", "spoiled.bundle").Stderr, "damaged")
		h.MustRun("export", h.Store, "--run", intact, "-o", "intact.csv")
		h.MustRun("export", h.Store, "--run", intact, "-o", bundleName)
		require.Contains(t, h.MustRun("replay", bundleName), "identical")
		require.Equal(t, files, readFiles(h.Store))
	}
}
