package isaac

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReplacedLogIsReadFromItsStart(t *testing.T) {
	for name, padding := range map[string]int{"shorter": 0, "longer": 50} {
		t.Run(name, func(t *testing.T) {
			bridge, path := bridgeToLog(t, strings.Repeat(logLine("Info", "old"), 10))
			markRun(t, bridge)
			expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "No warnings or errors")
			require.NoError(t, os.WriteFile(path, []byte(logLine("Error", "early")+strings.Repeat(logLine("Info", "new"), padding)), 0o600))
			expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "early", "was replaced")
		})
	}
}

func TestEntryThatStraddlesTheMarkIsWhole(t *testing.T) {
	entry := logLine("Error", "straddles") + "Traceback (most recent call last):\nKeyError: 'k'"
	for cut := range len(entry) {
		bridge, path := bridgeToLog(t, logLine("Error", "stale")+entry[:cut])
		markRun(t, bridge)
		appendFile(t, path, entry[cut:]+"\n")
		expect(t, bridge.ConsoleErrors(t.Context(), true), LogRead, "1 error ", entry)
	}
}

func TestRepeatsAreCollapsed(t *testing.T) {
	var log strings.Builder
	for frame := range 500 {
		for _, line := range []string{"Traceback (most recent call last):", `  File "cb.py", line 2`, "ValueError: again"} {
			fmt.Fprintf(&log, "2026-03-01T10:00:03Z [%dms] [Error] [app] [py stderr]: %s\n", frame, line)
		}
		fmt.Fprintf(&log, "2026-03-01T10:00:03Z [%dms] [Warning] [physx] slow\n", frame)
	}
	bridge, _ := bridgeToLog(t, log.String())
	result := bridge.ConsoleErrors(t.Context(), false)
	expect(t, result, LogRead, "500 errors and 500 warnings", "ValueError: again\n(repeated 500 times)", "slow\n(repeated 500 times)")
	expectAbsent(t, result, "Cut", "[1ms]")
}

func TestErrorsGetRoomBeforeWarnings(t *testing.T) {
	var log strings.Builder
	for i := range 5000 {
		log.WriteString(logLine("Warning", fmt.Sprintf("noise %d.", i)))
		if i == 2500 {
			log.WriteString(logLine("Error", "the cause") + strings.Repeat("  a frame\n", 20000) + "RecursionError\n")
		}
	}
	bridge, _ := bridgeToLog(t, log.String())
	result := bridge.ConsoleErrors(t.Context(), false)
	omitted := 5000 - strings.Count(result.Text, "noise")
	expect(t, result, LogRead, "the cause", "bytes cut", "RecursionError", "noise 0.", "noise 4999.",
		fmt.Sprintf("Cut for length: 0 errors and %d warnings", omitted))
}

// bridgeToHugeLog returns a bridge whose last run began 1 GB into its log, which
// is sparse up to there and then has 1,000 lines.
func bridgeToHugeLog(t testing.TB) *Bridge {
	bridge, path := bridgeToLog(t, logLine("Error", "too far back"))
	require.NoError(t, os.Truncate(path, 1<<30))
	appendFile(t, path, "\n")
	markRun(t, bridge)
	var added strings.Builder
	for i := range 100 {
		added.WriteString(strings.Repeat(logLine("Info", "chatter"), 9) + logLine("Error", fmt.Sprint("new ", i)))
	}
	appendFile(t, path, added.String())
	return bridge
}

func TestHugeLogIsReadInBoundedMemory(t *testing.T) {
	bridge := bridgeToHugeLog(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	recent, whole := bridge.ConsoleErrors(t.Context(), true), bridge.ConsoleErrors(t.Context(), false)
	runtime.ReadMemStats(&after)

	expect(t, recent, LogRead, "100 errors", "since the last execution")
	expect(t, whole, LogRead, "100 errors", "last 256 MiB", "cut, unread")
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxScanBytes/8 { // the race detector makes pools allocate a few MB
		t.Errorf("allocated %d bytes", allocated)
	}
}

func BenchmarkNewEntriesOf1GBLog(b *testing.B) {
	bridge := bridgeToHugeLog(b)
	b.ReportAllocs()
	var result Result
	for b.Loop() {
		result = bridge.ConsoleErrors(b.Context(), true)
	}
	expect(b, result, LogRead, "100 errors")
}

// BenchmarkWholeOf1GBLog fills all that is scanned with lines, a tenth of them errors.
func BenchmarkWholeOf1GBLog(b *testing.B) {
	bridge, path := bridgeToLog(b, "")
	require.NoError(b, os.Truncate(path, 1<<30-maxScanBytes))
	block := strings.Repeat(strings.Repeat(logLine("Info", "chatter"), 9)+logLine("Error", "each frame"), 2000)
	for range maxScanBytes/len(block) + 1 {
		appendFile(b, path, block)
	}
	b.ReportAllocs()
	var result Result
	for b.Loop() {
		result = bridge.ConsoleErrors(b.Context(), false)
	}
	expect(b, result, LogRead, "each frame\n(repeated", "last 256 MiB")
}
