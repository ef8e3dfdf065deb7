// Package engines_test reads records on another engine than the one that made them, through the real binary.
package engines_test

import (
	"encoding/json"
	"os"
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/tests/forge"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = harness.Args

// otherMaths makes glibc compute as it does on an older CPU, which is another engine.
const otherMaths = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2"

var (
	compareEngines sync.Once
	enginesDiffer  bool
)

// elsewhere is a home whose commands run on that other engine.
func elsewhere(t *testing.T) *harness.Home {
	t.Helper()
	newHome := func() *harness.Home {
		home := harness.NewHome(t)
		home.Env = append(home.Env, otherMaths)
		return home
	}
	compareEngines.Do(func() {
		engineOf := func(home *harness.Home) any {
			s := home.Start("--sample", "pendulum")
			defer s.Stop()
			return s.Call("get_provenance", args{"session_id": "main"}).Get("engine")
		}
		enginesDiffer = !reflect.DeepEqual(engineOf(harness.NewHome(t)), engineOf(newHome()))
	})
	if !enginesDiffer {
		testkit.Missing(t, "a C library with two kinds of maths", "glibc on an x86-64 CPU with FMA")
	}
	return newHome()
}

// onThisEngine is the same folder and store, without the other maths.
func onThisEngine(home *harness.Home) *harness.Home {
	here := *home
	here.Env = append(here.Env[:len(here.Env):len(here.Env)], "GLIBC_TUNABLES=")
	return &here
}

type deviation struct {
	EngineChange string   `json:"engine_change"`
	State        *float64 `json:"state"`
	Checkpoints  int      `json:"checkpoints"`
	ForceN       float64  `json:"force_N"`
	Beyond       string   `json:"beyond_tolerance"`
}

type endings struct {
	Endings []struct {
		Name   string
		Trials int
	}
	SuccessRate *float64 `json:"success_rate"`
}

type replayResult struct {
	Verdict         string
	Deviation       *deviation
	FirstDivergence *struct {
		Seq     uint64
		Problem string
	} `json:"first_divergence"`
	SideBySide []struct {
		Runs, Changed         int
		Recorded, Resimulated endings
	} `json:"side_by_side"`
}

var statuses = map[string]int{"identical": 0, "consistent": 0, "diverged": 1, "different_engine": 3}

// replay requires the exit status that goes with the verdict.
func replay(home *harness.Home, path string, flags ...any) (result replayResult) {
	home.T.Helper()
	out := home.Run(append([]any{"replay", path, "--json"}, flags...)...)
	require.NoError(home.T, json.Unmarshal([]byte(out.Stdout), &result), out.Stderr)
	require.Equal(home.T, statuses[result.Verdict], out.Status, out.Stdout)
	return result
}

func (r replayResult) String() string { return string(testkit.Must(json.Marshal(r))) }

// replaysAs requires a verdict.
func replaysAs(home *harness.Home, verdict, path string, flags ...any) replayResult {
	home.T.Helper()
	result := replay(home, path, flags...)
	require.Equal(home.T, verdict, result.Verdict, "%s", result)
	return result
}

// claiming rewrites a store so that it names another engine, and lets edit change each event too.
func claiming(t *testing.T, store string, claim func(*record.Build), edit func(*eventlog.Log, *eventlog.Event)) string {
	t.Helper()
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	return forge.Rewrite(t, store, func(e *eventlog.Event) {
		if !e.Build.IsZero() {
			build := testkit.Must(record.RecordedBuild(log, e.Build))
			claim(build)
			e.Build = e.Attach(content.Pack(build))
		}
		edit(log, e)
	})
}

func sameEngine(*record.Build) {}

func anotherLibrary(b *record.Build) { b.Engine.Library[0]++ }

func anotherVersion(b *record.Build) {
	anotherLibrary(b)
	b.Engine.MuJoCoVersion = "4.0.0"
}

func unedited(*eventlog.Log, *eventlog.Event) {}

func read(path string) string { return string(testkit.Must(os.ReadFile(path))) }
