// Package isaactest starts a stand-in for Isaac Sim's Python executor.
//
// The stand-in is a Python process (MUJOCO_MCP_TEST_PYTHON or python3, 3.10 or later) that really
// runs the code it is sent. It listens on a loopback port of its own, has the
// faults of the chosen dialect, and writes a log in Kit's format. As in Kit, its
// sys.exit quits, stderr goes to the log, and a task that fails is logged with
// its traceback. Code can import carb for log_info, log_warn and log_error.
package isaactest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

//go:embed standin.py
var script string

// A Dialect is one of the two protocols of Isaac's executor.
type Dialect string

const (
	// VSCode runs each chunk as a program, drops an expression's value, loses
	// the reply after a half-close, and dies of SystemExit.
	VSCode Dialect = "vscode"
	// PythonServer is silent until end of input, writes a bare NaN in its JSON,
	// and never replies to a SystemExit after an await.
	PythonServer Dialect = "python_server"
)

// Dialects lists both, for tests that must hold on each.
var Dialects = []Dialect{VSCode, PythonServer}

// Version is the version of Isaac Sim that a stand-in of this dialect reports.
func (d Dialect) Version() string {
	if d == VSCode {
		return "5.1.0"
	}
	return "6.0.1"
}

// Options choose a stand-in's behaviour.
type Options struct {
	// Dialect defaults to PythonServer.
	Dialect Dialect `json:"dialect"`
	// Token, if set, is written to the log, and PythonServer requires it.
	Token string `json:"token"`
	// ResetAfterReply ends each connection with a reset instead of a close.
	ResetAfterReply bool `json:"reset_after_reply"`
	// ChunkBytes is the most that VSCode takes as one program. The default is 32 KiB.
	ChunkBytes int `json:"chunk_bytes"`
}

// A StandIn is a running stand-in. Call its methods from the test's goroutine.
type StandIn struct {
	// Address is HOST:PORT. It stays the same across restarts.
	Address string
	// LogPath is the log of the current launch.
	LogPath string

	t        testing.TB
	options  Options
	dir      string
	port     int
	launches int
	process  *exec.Cmd
}

// Start returns a stand-in that is listening. It is killed when the test ends.
func Start(t testing.TB, options Options) *StandIn {
	t.Helper()
	options.Dialect = cmp.Or(options.Dialect, PythonServer)
	options.ChunkBytes = cmp.Or(options.ChunkBytes, 32<<10)
	s := &StandIn{t: t, options: options, dir: t.TempDir()}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Restart kills the stand-in if it is alive and launches another, with fresh
// globals and a new log in the same folder.
func (s *StandIn) Restart() {
	s.t.Helper()
	s.Kill()
	s.launches++
	logDir := filepath.Join(s.dir, "Kit", "Isaac-Sim Full")
	s.check(os.MkdirAll(logDir, 0o700))
	s.LogPath = filepath.Join(logDir, fmt.Sprintf("kit_20260301_%06d.log", s.launches))
	argument, err := json.Marshal(struct {
		Options
		Version  string `json:"version"`
		Port     int    `json:"port"`
		LogPath  string `json:"log_path"`
		WirePath string `json:"wire_path"`
	}{s.options, s.options.Dialect.Version(), s.port, s.LogPath, s.wirePath()})
	s.check(err)
	s.check(os.WriteFile(s.wirePath(), nil, 0o600))

	process := exec.Command(cmp.Or(os.Getenv("MUJOCO_MCP_TEST_PYTHON"), "python3"), "-I", "-S", "-c", script, string(argument))
	process.Stderr = os.Stderr
	_, err = process.StdinPipe() // closes if the test's process dies
	s.check(err)
	stdout, err := process.StdoutPipe()
	s.check(err)
	s.check(process.Start())
	s.process = process
	_, err = fmt.Fscanln(stdout, &s.port)
	s.check(err)
	s.Address = fmt.Sprintf("127.0.0.1:%d", s.port)
}

// Kill ends the stand-in at once, as a crash would. It is safe to call twice.
func (s *StandIn) Kill() {
	if s.process != nil {
		// Both fail for a process that ended this way, or earlier.
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Hang freezes the stand-in. It still takes connections, and answers none.
func (s *StandIn) Hang() {
	s.t.Helper()
	s.check(s.process.Process.Signal(syscall.SIGSTOP))
}

// Unhang lets the stand-in continue, starting with the requests that waited.
func (s *StandIn) Unhang() {
	s.t.Helper()
	s.check(s.process.Process.Signal(syscall.SIGCONT))
}

// AppendLog adds text to the current log exactly as given.
func (s *StandIn) AppendLog(text string) {
	s.t.Helper()
	file, err := os.OpenFile(s.LogPath, os.O_WRONLY|os.O_APPEND, 0)
	s.check(err)
	_, err = file.WriteString(text)
	s.check(err)
	s.check(file.Close())
}

// Received returns every byte that the current launch has read from clients.
func (s *StandIn) Received() string {
	s.t.Helper()
	received, err := os.ReadFile(s.wirePath())
	s.check(err)
	return string(received)
}

func (s *StandIn) wirePath() string { return filepath.Join(s.dir, "wire") }

func (s *StandIn) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("Isaac stand-in: %v", err)
	}
}
