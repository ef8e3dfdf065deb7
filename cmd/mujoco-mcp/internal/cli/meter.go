package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// Meter shows the progress of work that takes more than a second, on stderr.
type Meter struct {
	unit string

	mu    sync.Mutex
	next  time.Time
	shown bool
}

// NewMeter counts in a unit, such as "trials".
func NewMeter(unit string) *Meter { return &Meter{unit: unit, next: time.Now().Add(time.Second)} }

// Update is safe for concurrent use.
func (m *Meter) Update(done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.next) || total == 0 {
		return
	}
	ending, period := "\n", 5*time.Second
	m.shown = term.IsTerminal(int(os.Stderr.Fd()))
	if m.shown {
		ending, period = "\r", 200*time.Millisecond
	}
	m.next = time.Now().Add(period)
	fmt.Fprintf(os.Stderr, "%d of %d %s (%d%%)%s", done, total, m.unit, 100*done/total, ending)
}

// Clear takes the meter off the terminal, before anything else is printed.
func (m *Meter) Clear() {
	if m.shown {
		fmt.Fprint(os.Stderr, "\x1b[K")
	}
}
