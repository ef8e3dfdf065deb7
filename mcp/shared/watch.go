package shared

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// This file has a client's wait for its host, which may be stopped or hung.

const pingPeriod = time.Second

var (
	errSilent   = errors.New("the host does not answer")
	errSlowStop = errors.New("the host has not stopped serving")
)

// awaitExit relays the host's reports, and returns once it has closed the connection. The end of ctx asks it to.
//
// Patience is counted in pings and not by the clock, so that time in which this process
// was itself suspended is not held against the host.
func awaitExit(ctx context.Context, host *wire) (Exit, error) {
	const mostPings = int(patience / pingPeriod)
	done := make(chan struct{})
	defer close(done)
	reports := receiveReports(host, done)
	ticker := time.NewTicker(pingPeriod)
	defer ticker.Stop()
	var exit *Exit
	var unanswered, sinceStop int
	for stop := ctx.Done(); ; {
		select {
		case r, open := <-reports:
			if !open && exit == nil {
				return Exit{}, io.ErrUnexpectedEOF
			}
			if !open {
				return *exit, nil
			}
			if r.Stderr != "" {
				_, _ = os.Stderr.WriteString(r.Stderr)
			}
			if r.Exit != nil {
				exit = r.Exit
			}
			unanswered = 0
			continue
		case <-stop:
			stop = nil
		case <-ticker.C:
			if unanswered == mostPings {
				return Exit{}, errSilent
			}
			if sinceStop > mostPings {
				return Exit{}, errSlowStop
			}
			unanswered++
		}
		if stop == nil {
			sinceStop++
		}
		_ = host.SetWriteDeadline(time.Now().Add(pingPeriod))
		_ = host.send(ping{Stop: stop == nil}) // a failure shows as the end of the reports, or as silence
	}
}

// receiveReports delivers the host's reports until its connection ends, or until done is closed.
func receiveReports(host *wire, done <-chan struct{}) <-chan report {
	reports := make(chan report)
	go func() {
		defer close(reports)
		for r := (report{}); host.receive(&r) == nil; r = (report{}) {
			select {
			case reports <- r:
			case <-done:
				return
			}
		}
	}()
	return reports
}

// showPID has the host lock its stderr, so that the kernel can tell a client which process it is.
// The id in a greeting may mean another process to a client in a container.
func showPID() {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	_ = syscall.FcntlFlock(uintptr(syscall.Stderr), syscall.F_SETLK, &lock) // then no client can end it
}

// endSilentHost kills the host, and says how that went. Exiting would not be enough: the host has this
// process's stdout open, so the MCP client would never see its end. A kill loses nothing that was answered.
func endSilentHost() (outcome string) {
	const failed = "could not be ended from here, so end it"
	stderr, err := os.Open(stderrName)
	if err != nil {
		return failed
	}
	defer stderr.Close()
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if syscall.FcntlFlock(stderr.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK || lock.Pid <= 0 {
		return failed
	}
	if syscall.Kill(int(lock.Pid), syscall.SIGKILL) != nil {
		return failed
	}
	return "was ended"
}
