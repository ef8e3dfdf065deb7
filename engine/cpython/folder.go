package cpython

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// sweeper is a shell script that removes a folder once its input has no writer left.
const sweeper = `read line; exec /bin/rm -rf "$0"`

// folder is a pool's temporary one. It has worker.py, and a copy of each program that has been loaded.
// It goes whenever and however the server ends, since its sweeper starts before it exists.
type folder struct {
	path string
	// inUse is the sweeper's input. Each watchdog holds it open too, because Python would make a removed folder again for its cache.
	inUse   *os.File
	sweeper *exec.Cmd
}

func newFolder() (*folder, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir()) // so that a module has one path, also on macOS
	if err != nil {
		return nil, err
	}
	input, inUse, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	f := &folder{path: filepath.Join(parent, "mujoco-mcp-python-"+rand.Text()), inUse: inUse}
	f.sweeper = exec.Command("/bin/sh", "-c", sweeper, f.path)
	f.sweeper.Stdin = input
	f.sweeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal's signals must not reach it
	if err := f.sweeper.Start(); err != nil {
		return nil, errors.Join(err, inUse.Close())
	}
	if err = os.Mkdir(f.path, 0o700); err == nil {
		err = os.WriteFile(filepath.Join(f.path, workerName), workerSource, 0o400)
	}
	if err != nil {
		f.remove()
		return nil, err
	}
	return f, nil
}

// remove waits for all workers to have been killed.
func (f *folder) remove() {
	_ = f.inUse.Close()
	_ = f.sweeper.Wait() // what a program has made undeletable stays
}
