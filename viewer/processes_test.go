package viewer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// childrenOf lists the live children of a process whose command lines hold flag.
func childrenOf(t *testing.T, parent int, flag string) (pids []int) {
	t.Helper()
	lists := must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent)))
	if len(lists) == 0 {
		t.Skip("this system does not list a process's children")
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			if pid := must(strconv.Atoi(field)); strings.Contains(commandLine(pid), flag) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// commandLine is empty for a process that has ended.
func commandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(text)
}

func rendererPIDs(t *testing.T) []int {
	t.Helper()
	return childrenOf(t, os.Getpid(), "--internal-renderer")
}
