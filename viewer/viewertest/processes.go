package viewertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// Children lists the live children of a process whose command lines hold flag.
func Children(t testing.TB, parent int, flag string) (pids []int) {
	t.Helper()
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent)) // the pattern is valid
	if len(lists) == 0 {
		testkit.Missing(t, "a list of a process's children", "Linux has it")
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			if pid, err := strconv.Atoi(field); err == nil && strings.Contains(CommandLine(pid), flag) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// CommandLine is empty for a process that has ended.
func CommandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(text)
}
