package compiler

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The compiler and the renderer are this same program, started again from the disk. After a rebuild or an upgrade
// they would be another build than the one that the log names. So the files are noted when this process starts.

// codeFile is the program or one of its libraries, as it was at the start.
type codeFile struct {
	path, stamp string
	// hash reads the file that was opened then, whatever has its path now.
	hash func() (content.Hash, error)
}

// codeFiles are the program, libmujoco and the plugins, in that order.
var codeFiles, errCodeFiles = openCodeFiles()

func openCodeFiles() (files []codeFile, err error) {
	program, err := programPath()
	if err != nil {
		return nil, err
	}
	plugins, err := mujoco.Plugins()
	if err != nil {
		return nil, err
	}
	for _, path := range append([]string{program, mujoco.LibraryPath()}, plugins...) {
		file, err := os.Open(path) // it stays open for the life of the process
		if err != nil {
			return nil, err
		}
		stamp, err := stampOf(file.Stat())
		if err != nil {
			return nil, err
		}
		files = append(files, codeFile{path, stamp, sync.OnceValues(func() (content.Hash, error) {
			sum := sha256.New()
			_, err := io.Copy(sum, io.NewSectionReader(file, 0, math.MaxInt64))
			return content.Hash(sum.Sum(nil)), err
		})})
	}
	return files, nil
}

// programPath leads to this program's file even after that is replaced, but only on Linux.
func programPath() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// stampOf identifies a file without reading it.
func stampOf(info os.FileInfo, err error) (string, error) {
	if err != nil {
		return "", err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano()), nil
}

// isInPlace reports whether the path still has the same bytes, as it does after a touch or a second install.
func (f codeFile) isInPlace() bool {
	if stamp, _ := stampOf(os.Stat(f.path)); stamp == f.stamp {
		return true
	}
	then, errThen := f.hash()
	now, errNow := engine.HashFile(f.path)
	return cmp.Or(errThen, errNow) == nil && now == then
}

// Executable returns the path that starts this same build again, or an error if there is none any more.
func Executable() (string, error) {
	if errCodeFiles != nil {
		return "", errCodeFiles
	}
	for _, file := range codeFiles {
		if !file.isInPlace() {
			name, _ := os.Readlink(file.path) // most are not links
			return "", fmt.Errorf("%s was replaced or removed after this server started, and one server must not mix "+
				"two builds. Close its clients and start them again; the sessions will resume", cmp.Or(name, file.path))
		}
	}
	return codeFiles[0].path, nil
}

// CodeHash is the SHA-256 of the program that this process runs.
func CodeHash() (content.Hash, error) {
	if errCodeFiles != nil {
		return content.Hash{}, errCodeFiles
	}
	return codeFiles[0].hash()
}

// CodeStamp is equal in two processes that run the very same files, and is quick to make.
func CodeStamp() (string, error) {
	var stamps []string
	for _, file := range codeFiles {
		stamps = append(stamps, file.stamp)
	}
	return strings.Join(stamps, ","), errCodeFiles
}
