package isaac

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// logProbeLimit is all that a hung Isaac delays the reading of a known log.
const logProbeLimit = 500 * time.Millisecond

// ConsoleErrors returns the warnings and errors in Isaac's log, all of them or
// those since the last execution began. It reads the file, so it works while
// Isaac is hung or dead, provided that the path is known by then.
func (b *Bridge) ConsoleErrors(ctx context.Context, sinceLastRun bool) Result {
	paragraphs := b.refreshLogPath(ctx)
	path, err := b.logPath()
	if err != nil {
		return b.result(LogUnreadable, LogMark{}, append(paragraphs, describeUnreadable(err))...)
	}
	b.mu.Lock()
	lastRun := b.lastRun
	b.mu.Unlock()

	from, scope := LogMark{Path: path}, "since it began"
	roomBytes := MaxTextBytes - framingBytes
	switch {
	case !sinceLastRun:
	case lastRun.Path == "":
		scope += " (no execution is on record)"
	case lastRun.Path == path:
		from, scope = lastRun, "since the last execution began"
	default:
		// The end of the old log may say why Isaac went down.
		earlier := "Isaac has started a new log since the last execution. " + b.formatRestOfLog(lastRun, roomBytes/2)
		paragraphs = append(paragraphs, earlier)
		roomBytes -= len(earlier)
	}
	reading, err := readLog(from)
	if err != nil {
		return b.result(LogUnreadable, LogMark{Path: path}, append(paragraphs, describeUnreadable(err))...)
	}
	return b.result(LogRead, reading.end, append(paragraphs, reading.format(scope, b.redactor, roomBytes))...)
}

func (b *Bridge) formatRestOfLog(lastRun LogMark, limitBytes int) string {
	reading, err := readLog(lastRun)
	if err != nil {
		return fmt.Sprintf("The earlier log could not be read: %v.", err)
	}
	return reading.format("since the last execution began", b.redactor, limitBytes)
}

// refreshLogPath asks Isaac for its log's path, which changes at each launch. If
// Isaac does not answer, it returns a paragraph that says so.
func (b *Bridge) refreshLogPath(ctx context.Context) []string {
	if b.logOverride != "" {
		return nil
	}
	limit := logProbeLimit
	if _, err := b.logPath(); err != nil {
		limit = checkLimit
	}
	if _, err := b.probe(ctx, limit); err != nil {
		outcome, _ := b.diagnose(err)
		return []string{fmt.Sprintf("Isaac did not give its log's path (%s), "+
			"so a log from a newer launch would be missed.", outcome)}
	}
	return nil
}

// logPath returns the best known path of Isaac's current log.
func (b *Bridge) logPath() (string, error) {
	if b.logOverride != "" {
		return resolveLogOverride(b.logOverride)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if path := cmp.Or(b.reportedLog, b.lastRun.Path); path != "" {
		return path, nil
	}
	return "", errLogPathUnknown
}

// markLog marks the end of the current log. If that is unreadable, the mark is
// its start.
func (b *Bridge) markLog() (LogMark, error) {
	path, err := b.logPath()
	if err != nil {
		return LogMark{}, err
	}
	log, err := openLog(path)
	if err != nil {
		return LogMark{Path: path}, err
	}
	defer log.close()
	return log.markAt(log.size)
}

func describeUnreadable(err error) string {
	return fmt.Sprintf("Isaac's log could not be read, so it may hold errors: %v. "+
		"The operator can name the file or its folder with --isaac-log.", err)
}
