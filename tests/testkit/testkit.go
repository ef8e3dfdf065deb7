// Package testkit has the helpers that the tests of every folder share. It imports nothing of the project.
package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Patience is how long a test waits for what should be prompt, on a busy machine under the race detector.
const Patience = time.Minute

// skipsSetting names a file that collects what Missing skipped. "make test" prints it at the end.
const skipsSetting = "MUJOCO_MCP_TEST_SKIPS"

// Must is for steps that only a broken machine fails.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Await polls until holds is true, less often as time passes. It does so in the test's own goroutine,
// so holds may fail the test.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	const shortestPause, longestPause = 200 * time.Microsecond, 50 * time.Millisecond
	start := time.Now()
	for !holds() {
		waited := time.Since(start)
		if waited > Patience {
			t.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(min(max(waited/4, shortestPause), longestPause))
	}
}

// Missing skips a test that needs something which this machine lacks, and says how to get it.
// Under CI it fails the test instead. Tests skip in no other way, apart from Slow and NeedTorture.
func Missing(t testing.TB, what, remedy string) {
	t.Helper()
	reason := fmt.Sprintf("needs %s: %s", what, remedy)
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	skip(t, reason)
}

func skip(t testing.TB, reason string) {
	t.Helper()
	if path := os.Getenv(skipsSetting); path != "" {
		skips := Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644))
		defer skips.Close()
		Must(fmt.Fprintln(skips, reason))
	}
	t.Skip(reason)
}

// Model is the path of a third-party model, such as "mujoco/humanoid/humanoid.xml". Nothing installs
// these, so a CI machine without them says so with the folder "none".
func Model(t testing.TB, path string) string {
	t.Helper()
	const what, remedy = "third-party models", "name their folder in MUJOCO_MCP_TEST_MODELS"
	folder := os.Getenv("MUJOCO_MCP_TEST_MODELS")
	switch folder {
	case "":
		Missing(t, what, remedy)
	case "none":
		skip(t, "needs "+what+": "+remedy)
	}
	return filepath.Join(folder, path)
}

// Python is an interpreter with the packages that "make python" installs.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("MUJOCO_MCP_TEST_PYTHON")
	if python == "" {
		Missing(t, "MUJOCO_MCP_TEST_PYTHON", "make python")
	}
	return python
}

// Slow leaves a test that takes seconds out of a plain "make test". CI runs it.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		skip(t, `needs more time: "make test SHORT=" runs it`)
	}
}

// Torture reports whether the tests run under "make torture".
func Torture() bool { return os.Getenv("MUJOCO_MCP_TORTURE") != "" }

// NeedTorture skips a long test, except under "make torture".
func NeedTorture(t testing.TB) {
	t.Helper()
	if !Torture() {
		t.Skip("make torture runs it")
	}
}
