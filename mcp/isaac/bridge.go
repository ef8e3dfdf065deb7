// Package isaac runs Python inside a running NVIDIA Isaac Sim and reads its log.
//
// A [Bridge] has one method for each tool: [Bridge.Check], [Bridge.Execute] and
// [Bridge.ConsoleErrors]. Each returns a [Result] whose text is bounded and free
// of the token. The package stores nothing: its caller records the [Intent] and
// the Result, and hands the last recorded mark back through [Bridge.Resume].
//
// Isaac's executor has two wire dialects (see [Dialect]) that differ in what they
// return and in what they survive. The bridge therefore never sends the user's
// code bare. Each request carries runner.py, which checks the code's hash, runs
// it and prints a report that is the same on both.
package isaac

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// DefaultAddress is where Isaac's executor listens unless told otherwise.
const DefaultAddress = "127.0.0.1:8226"

// Settings are the operator's choices. They never come from a tool's arguments.
type Settings struct {
	// Address is HOST:PORT. Empty means DefaultAddress.
	Address string
	// Token is for an Isaac that requires one.
	Token string
	// LogPath overrides the path that Isaac reports. It names a log file, or a
	// folder whose newest kit_*.log is read.
	LogPath string
}

// A Bridge talks to one Isaac Sim. It is safe for concurrent use.
type Bridge struct {
	client      client
	redactor    redactor
	logOverride string
	// turn holds a value while an execution is in progress.
	turn chan struct{}

	mu          sync.Mutex
	reportedLog string  // the log path that Isaac last gave
	lastRun     LogMark // where the log stood when the last execution began
}

// New checks the settings. It does not contact Isaac, which may start later.
func New(settings Settings) (*Bridge, error) {
	address := cmp.Or(settings.Address, DefaultAddress)
	if !isHostPort(address) {
		return nil, fmt.Errorf("the Isaac address %q is not HOST:PORT, as in %s", address, DefaultAddress)
	}
	token := strings.TrimSpace(settings.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the Isaac token must be one line of printable ASCII")
	}
	bridge := &Bridge{
		client:   client{address: address, token: token},
		redactor: newRedactor(token),
		turn:     make(chan struct{}, 1),
	}
	if settings.LogPath != "" {
		// Marks outlive the process, and so its working directory.
		path, err := filepath.Abs(settings.LogPath)
		if err != nil {
			return nil, fmt.Errorf("resolve the Isaac log path %q: %w", settings.LogPath, err)
		}
		bridge.logOverride = path
	}
	return bridge, nil
}

func isHostPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number != 0
}

// Address is the HOST:PORT of the bridge's Isaac.
func (b *Bridge) Address() string { return b.client.address }

// Resume restores the mark of the last recorded [Intent], so that the log can be
// found and read from there after a restart, even with Isaac dead.
func (b *Bridge) Resume(lastRun LogMark) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastRun = lastRun
}

// Redact replaces the token in text. Apply it to whatever is recorded that did
// not come from a [Result], such as the user's code.
func (b *Bridge) Redact(text string) string {
	return b.redactor.redact(text)
}
