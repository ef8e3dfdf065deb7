package evidence_test

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// watchMemory follows a process's highest resident size, in bytes, which peak returns once it has
// ended. The size that wait reports would not do, since it counts the parent's from before exec.
func watchMemory(pid int) (peak func() int64) {
	result := make(chan int64)
	go func() {
		var kilobytes int64
		for ; ; time.Sleep(2 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, rest, running := strings.Cut(string(status), "VmHWM:")
			if !running {
				break
			}
			_, _ = fmt.Sscan(rest, &kilobytes)
		}
		result <- kilobytes << 10
	}()
	return func() int64 { return <-result }
}
