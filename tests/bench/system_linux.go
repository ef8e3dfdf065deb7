package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func syncData(file *os.File) error { return syscall.Fdatasync(int(file.Fd())) }

// memory reads a figure of /proc/PID/status: VmRSS (resident), VmHWM (its peak) or RssAnon (without mapped files).
func (p *process) memory(figure string) string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)))), figure+":")
	var kilobytes float64
	must(fmt.Sscan(rest, &kilobytes))
	return fmt.Sprintf("%.0f MB", kilobytes*1024/1e6)
}
