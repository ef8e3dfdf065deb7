package trials

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// yieldToScript stops this process's threads from pushing a script off its core whenever they wake.
// They keep their share of the processor, so a busy machine cannot starve them.
// Later threads and children inherit this, so the script must have started. A failure costs only speed.
func yieldToScript() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if scheduling, err := unix.SchedGetAttr(id, 0); err == nil && scheduling.Policy == unix.SCHED_NORMAL {
			scheduling.Policy = unix.SCHED_BATCH
			_ = unix.SchedSetAttr(id, scheduling, 0)
		}
	}
}
