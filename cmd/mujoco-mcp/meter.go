package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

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
	m.shown = term.IsTerminal(int(os.Stderr.Fd()))
	if m.shown {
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
