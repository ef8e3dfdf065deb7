package isaac

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

const sampleLog = `2026-03-01T10:00:00Z [Warning] [carb] the first line has no elapsed time
2026-03-01 10:00:00 [812ms] [Warning] [omni.usd] the time has a space
2026-03-01T10:00:01Z [1,812ms] [Error] [] no channel
2026-03-01T10:00:02Z [2,812ms] [Info] [omni.kit.app._impl] [py stdout]: [Error] is only printed
and so is this
2026-03-01T10:00:03Z [3,812ms] [Error] [omni.kit.app._impl] [py stderr]: Traceback (most recent call last):
2026-03-01T10:00:03Z [3,812ms] [Error] [omni.kit.app._impl] [py stderr]:   File "a.py", line 1
2026-03-01T10:00:03Z [3,812ms] [Error] [omni.kit.app._impl] [py stderr]: ValueError: with headers
2026-03-01T10:00:03Z [3,812ms] [Error] [omni.kit.app._impl] [py stderr]: 
2026-03-01T10:00:04Z [4,812ms] [Fatal] [asyncio] Task exception was never retrieved
Traceback (most recent call last):

KeyError: 'without headers'

2026-03-01T10:0`

func scanEntries(log string, oldBytes int64) ([]string, error) {
	var entries []string
	err := scanLog(strings.NewReader(log), oldBytes, func(e *entry) {
		entries = append(entries, e.text.excerpt().redacted(redactor{}).format(maxEntryBytes))
	})
	return entries, err
}

func TestScanLogGroupsLinesIntoEntries(t *testing.T) {
	want := []string{
		"2026-03-01T10:00:00Z [Warning] [carb] the first line has no elapsed time",
		"2026-03-01 10:00:00 [812ms] [Warning] [omni.usd] the time has a space",
		"2026-03-01T10:00:01Z [1,812ms] [Error] [] no channel",
		"2026-03-01T10:00:03Z [3,812ms] [Error] [omni.kit.app._impl] [py stderr]: Traceback (most recent call last):\n" +
			"  File \"a.py\", line 1\nValueError: with headers",
		"2026-03-01T10:00:04Z [4,812ms] [Fatal] [asyncio] Task exception was never retrieved\n" +
			"Traceback (most recent call last):\n\nKeyError: 'without headers'",
	}
	for _, newline := range []string{"\n", "\r\n"} {
		got, err := scanEntries(strings.ReplaceAll(sampleLog, "\n", newline), 0)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("newline %q: got %q, %v", newline, got, err)
		}
	}
}

func TestScanLogTakesRoughLines(t *testing.T) {
	long := logLine("Error", strings.Repeat("x", 3*scanBufferBytes)+" end")
	got, err := scanEntries(logLine("Error", "bad \xff byte")+long+strings.TrimSuffix(logLine("Error", "unfinished"), "ed\n"), 0)
	require.NoError(t, err)
	endings := []string{"bad \uFFFD byte", "x end", "unfinish"}
	if !slices.EqualFunc(got, endings, strings.HasSuffix) {
		t.Errorf("got %q", got)
	}
}

// FuzzScanLog checks that a mark only ever hides entries from the front.
func FuzzScanLog(f *testing.F) {
	f.Add(sampleLog, uint16(0))
	f.Add(strings.ReplaceAll(sampleLog, "\n", "\r\n"), uint16(400))
	f.Add("\x00\xff\n2026-03-01T10:00:01Z ][ [Error", uint16(2))
	f.Fuzz(func(t *testing.T, log string, oldBytes uint16) {
		all, err := scanEntries(log, 0)
		if errors.Is(err, errNotKitLog) && len(all) == 0 {
			return
		}
		require.NoError(t, err)
		for _, text := range all {
			if len(text) > maxEntryBytes || !utf8.ValidString(text) || !startsLikeHeader([]byte(text)) {
				t.Errorf("bad entry %q", text)
			}
		}
		recent, err := scanEntries(log, int64(oldBytes))
		require.NoError(t, err)
		if len(recent) > len(all) || !slices.Equal(recent, all[len(all)-len(recent):]) {
			t.Errorf("%q is not the end of %q", recent, all)
		}
	})
}
