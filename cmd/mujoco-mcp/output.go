package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// withLog opens the log that a reading command is given, or the default one, for the time of use.
func withLog(arguments []string, use func(*replay.Replayer) error) error {
	path, err := logPath(arguments)
	if err != nil {
		return err
	}
	r, err := openLog(path)
	if err != nil {
		return err
	}
	defer r.Log.Close()
	return use(r)
}

// openLog opens a store or a bundle. Close its Log after use.
func openLog(path string) (*replay.Replayer, error) {
	return new(opener).open(path, eventlog.OpenLog)
}

// opener opens logs that share their compiled models, as a study's shards do.
type opener struct {
	models *compiler.Library
	logs   []*replay.Replayer
}

func (o *opener) open(path string, how func(string) (*eventlog.Log, error)) (*replay.Replayer, error) {
	if o.models == nil {
		settings, err := readSettings()
		if err != nil {
			return nil, err
		}
		o.models = compiler.NewLibrary(settings.Compiler)
	}
	opened, err := how(path)
	if err != nil {
		return nil, err
	}
	if opened.JournalLost() != nil {
		log.Print("warning: the store was in use and its journal is gone, so its last events may be missing")
	}
	r := &replay.Replayer{Log: opened, Models: o.models}
	o.logs = append(o.logs, r)
	return r, nil
}

func (o *opener) close() {
	for _, r := range o.logs {
		r.Log.Close()
	}
}

// printJSON writes one value on one line.
func printJSON(w io.Writer, value any) error {
	line, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = io.WriteString(w, wording.Printable(string(append(line, '\n'))))
	}
	return err
}

// printf writes for people. A log holds other people's text, which must not drive the terminal.
func printf(w io.Writer, format string, values ...any) {
	_, _ = io.WriteString(w, wording.Printable(fmt.Sprintf(format, values...))) // nothing can be said of a failure to say something
}

// oneLine keeps a user's text to its cell.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// meter shows the progress of work that takes more than a second, on stderr.
type meter struct {
	unit string

	mu    sync.Mutex
	next  time.Time
	shown bool
}

func newMeter(unit string) *meter { return &meter{unit: unit, next: time.Now().Add(time.Second)} }

func (m *meter) update(done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.next) || total == 0 {
		return
	}
	ending, period := "\n", 5*time.Second
	if m.shown = term.IsTerminal(int(os.Stderr.Fd())); m.shown {
		ending, period = "\r", 200*time.Millisecond
	}
	m.next = time.Now().Add(period)
	fmt.Fprintf(os.Stderr, "%d of %d %s (%d%%)%s", done, total, m.unit, 100*done/total, ending)
}

func (m *meter) clear() {
	if m.shown {
		fmt.Fprint(os.Stderr, "\x1b[K")
	}
}
