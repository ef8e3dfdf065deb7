package cpython

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// watchdog is a shell script that leads a worker's process group. Its input is a pipe that only the server can write to,
// so its read returns when the server dies, by whatever means. It needs nothing from the worker, which may be stuck in
// native code, and nothing that macOS lacks.
const watchdog = `read line; kill -KILL 0`

// defaults come before the user's environment, which overrides them. There is a worker for each core, so libraries get one
// thread. The order of a set of strings would otherwise differ between workers.
var defaults = []string{"PYTHONHASHSEED=0", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "VECLIB_MAXIMUM_THREADS=1"}

// process is one interpreter that runs worker.py, with whatever it has started. It belongs to one goroutine at a time.
type process struct {
	*wire
	python, watchdog *exec.Cmd
	// exited is closed once python has been waited for.
	exited chan struct{}
	// output is a file with no name, to which the interpreter prints. So printing never waits for the server.
	output *os.File
}

// startProcess does not wait for the interpreter to be ready.
func startProcess(interpreter string, environment []string, folder *folder) (_ *process, err error) {
	p := &process{exited: make(chan struct{})}
	if p.output, err = newOutput(folder.path); err != nil {
		return nil, err
	}
	var reads, writes *os.File
	if p.wire, reads, writes, err = newWire(); err != nil {
		return nil, errors.Join(err, p.output.Close())
	}
	defer reads.Close()
	defer writes.Close()
	defer func() {
		if err != nil {
			close(p.exited)
			p.kill()
		}
	}()
	p.watchdog = exec.Command("/bin/sh", "-c", watchdog)
	p.watchdog.ExtraFiles = []*os.File{folder.inUse}
	p.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = p.watchdog.StdinPipe(); err != nil { // the Cmd keeps the pipe open until it is waited for
		return nil, err
	}
	if err = p.watchdog.Start(); err != nil {
		return nil, err
	}
	p.python = exec.Command(interpreter, filepath.Join(folder.path, workerName))
	p.python.Env = slices.Concat(defaults, environment)
	p.python.Stdout, p.python.Stderr, p.python.ExtraFiles = p.output, p.output, []*os.File{reads, writes}
	p.python.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.watchdog.Process.Pid}
	if err = p.python.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.python.Wait() // ProcessState says how it ended
		close(p.exited)
	}()
	return p, nil
}

func newOutput(folder string) (*os.File, error) {
	named, err := os.CreateTemp(folder, "output")
	if err != nil {
		return nil, err
	}
	defer named.Close()
	defer os.Remove(named.Name())
	return os.OpenFile(named.Name(), os.O_RDWR|os.O_APPEND, 0) // so that after a truncation, writing starts again at 0
}

// kill ends the interpreter and all that it has started. It must be the process's last use.
func (p *process) kill() {
	if p.watchdog.Process != nil {
		_ = syscall.Kill(-p.watchdog.Process.Pid, syscall.SIGKILL) // the group lasts until its leader is waited for
		_ = p.watchdog.Wait()
	}
	if p.python != nil && p.python.Process != nil {
		_ = p.python.Process.Kill() // in case it has left the group
	}
	<-p.exited
	p.close()
	_ = p.output.Close()
}

func (p *process) exitsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(wait):
		return false
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// ending says how an interpreter went that has closed its pipe.
func (p *process) ending() string {
	if !p.exitsWithin(time.Second) {
		return "the Python process closed its connection to the server"
	}
	if status, _ := p.python.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return fmt.Sprintf("the Python process was ended by the signal %q", status.Signal())
	}
	return fmt.Sprintf("the Python process exited with status %d", p.python.ProcessState.ExitCode())
}

// interrupt has the interpreter print its stack and die.
func (p *process) interrupt() {
	if p.python.Process.Signal(syscall.SIGUSR1) == nil {
		p.exitsWithin(time.Second)
	}
}

func (p *process) printedBytes() int64 {
	size, _ := p.output.Seek(0, io.SeekEnd) // it is 0 after an error
	return size
}

// checkRoom reports whether the interpreter could print any more.
func (p *process) checkRoom() error {
	size := p.printedBytes()
	if _, err := p.output.WriteString("\n"); err != nil {
		return err
	}
	return p.output.Truncate(size)
}

// takePrinted returns up to the last most bytes that were printed since it was last called.
func (p *process) takePrinted(most int64) string {
	size := p.printedBytes()
	if size == 0 {
		return ""
	}
	text, _ := io.ReadAll(io.NewSectionReader(p.output, max(size-most, 0), most)) // after an error, what was read will do
	_ = p.output.Truncate(0)
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// faulthandler prints a dying interpreter's stack in this form.
var (
	dumpPattern      = regexp.MustCompile(`(Fatal Python error: .*\n\n)?Stack \(most recent call first\):\n`)
	dumpFramePattern = regexp.MustCompile(`(?m)^  File "(.*)", line (\d+) in (.*)$`)
)

// cutStack takes such a stack off the end of what was printed, and returns it as a traceback, or "".
func cutStack(printed string) (rest, traceback string) {
	dumps := dumpPattern.FindAllStringIndex(printed, -1)
	if dumps == nil {
		return printed, ""
	}
	start := dumps[len(dumps)-1][0]
	traceback = "Traceback (most recent call last):\n"
	for _, frame := range slices.Backward(dumpFramePattern.FindAllStringSubmatch(printed[start:], -1)) {
		if file := frame[1]; filepath.Base(file) != workerName && !strings.HasPrefix(file, "<frozen") {
			traceback += fmt.Sprintf("  File \"%s\", line %s, in %s\n", file, frame[2], frame[3])
		}
	}
	return printed[:start], traceback
}
