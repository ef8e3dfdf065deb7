// Package settings reads what a user sets by environment variables.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
)

// The environment variables that no other package reads.
const (
	StoreVariable      = "MUJOCO_MCP_STORE"
	TokenVariable      = "MUJOCO_MCP_TOKEN"
	keyVariable        = "MUJOCO_MCP_KEY"
	IsaacTokenVariable = "MUJOCO_MCP_ISAAC_TOKEN"
)

// Settings are all that one client chooses, by flags and environment. They are read in the process that the
// client started and may be sent, as gob, to the shared one, so whatever serves a call takes them from here.
type Settings struct {
	Compiler        compiler.Settings
	Recorder        recorder.Options
	MaxRequestBytes int64
	KeyPath         string
	Environment     []string

	Startup tools.Startup
	Isaac   isaac.Settings
}

// Read reads the part that the environment sets.
func Read() (Settings, error) {
	s := Settings{
		Compiler: compiler.DefaultSettings(), Recorder: recorder.DefaultOptions(),
		MaxRequestBytes: budget.DefaultMaxRequestBytes, KeyPath: KeyPath(), Environment: os.Environ(),
	}
	s.Compiler.CacheDir = filepath.Join(xdg.CacheHome, cli.ProgramName, "models")
	s.Recorder.Python.Patience = cpython.DefaultPatience
	const megabyte = 1 << 20
	errs := []error{
		readLimit(recorder.MaxSessionsSetting, 1, &s.Recorder.MaxSessions),
		readLimit(recorder.MaxCallTimeSetting, time.Second, &s.Recorder.MaxCallTime),
		readLimit(cpython.PatienceSetting, time.Second, &s.Recorder.Python.Patience),
		readLimit(budget.RequestSizeSetting, megabyte, &s.MaxRequestBytes),
		readLimit(compiler.SourceSizeSetting, megabyte, &s.Compiler.MaxSourceBytes),
		readLimit(compiler.ModelSizeSetting, megabyte, &s.Compiler.MaxCompiledBytes),
		readLimit(compiler.StateSizeSetting, megabyte, &s.Compiler.MaxStateBytes),
		readLimit(compiler.MemorySetting, megabyte, &s.Compiler.MaxMemoryBytes),
		readLimit(compiler.CompileTimeSetting, time.Second, &s.Compiler.MaxCompileTime),
		readLimit(compiler.StepTimeSetting, time.Second, &s.Compiler.MaxStepTime),
	}
	roots := os.Getenv(compiler.RootsSetting)
	for _, root := range filepath.SplitList(roots) {
		if root != "" {
			absolute, err := compiler.AbsolutePath(root)
			s.Compiler.Roots = append(s.Compiler.Roots, absolute)
			errs = append(errs, err)
		}
	}
	if roots != "" && len(s.Compiler.Roots) == 0 {
		errs = append(errs, fmt.Errorf("%s is set but names no folder", compiler.RootsSetting))
	}
	return s, errors.Join(errs...)
}

// AllowPython lets programs run under the interpreter of a name or a path. An empty one allows none.
func (s *Settings) AllowPython(name string) (err error) {
	if name == "" {
		return nil
	}
	python := &s.Recorder.Python
	python.Environment, python.Workspace = s.Environment, s.Compiler.Workspace
	if python.Workspace.Dir, err = os.Getwd(); err != nil {
		return err
	}
	if strings.Contains(name, "/") {
		if name, err = python.Workspace.AbsolutePath(name); err != nil {
			return err
		}
	}
	python.Path, err = cpython.Find(name)
	return err
}

// readLimit sets *limit to the variable's number of units, if the variable is set.
func readLimit[N ~int | ~int64](name string, unit N, limit *N) error {
	text := os.Getenv(name)
	if text == "" {
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number*float64(unit) >= 1 && number <= 1e9) {
		return fmt.Errorf("%s must be a positive number, not %q", name, text)
	}
	*limit = N(number * float64(unit))
	return nil
}

// KeyPath is where the signing key is kept.
func KeyPath() string {
	return cmp.Or(os.Getenv(keyVariable), filepath.Join(xdg.ConfigHome, cli.ProgramName, "signing.key"))
}

// SigningKey loads the key, or makes it on its first use.
func SigningKey() (*eventlog.Key, error) { return eventlog.LoadKey(KeyPath()) }
