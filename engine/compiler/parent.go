package compiler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// fileSource supplies a file to the compiler. A miss is normal, since MuJoCo probes; an error ends the compilation.
type fileSource func(path string) (data []byte, found bool, err error)

// Executable is the path by which this program's own file is opened, even after an upgrade has replaced it.
func Executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// compileInChild returns the MJB of the model whose top file is paths[0]. The other paths, if any, are its known files.
func compileInChild(ctx context.Context, settings Settings, paths []string, source fileSource) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, settings.MaxCompileTime,
		fmt.Errorf("compiling the model took more than the limit of %v (%s)", settings.MaxCompileTime, CompileTimeSetting))
	defer cancel()
	program, err := Executable()
	if err != nil {
		return nil, err
	}
	fromChild, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer fromChild.Close()
	child := exec.CommandContext(ctx, program, childMark)
	child.ExtraFiles = []*os.File{childEnd}
	toChild, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err = errors.Join(err, childEnd.Close()); err != nil {
		return nil, fmt.Errorf("starting the model compiler: %w", err)
	}
	mjb, answered, err := converse(toChild, fromChild, job{paths[0], mounts(paths), settings}, source)
	if answered {
		cancel()
	}
	exit := child.Wait()
	switch {
	case answered:
		return mjb, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case child.ProcessState.ExitCode() == exitMemory:
		return nil, fmt.Errorf("compiling the model needs more than the limit of %d MB of memory (%s)", settings.MaxMemoryBytes>>20, MemorySetting)
	case child.ProcessState.ExitCode() == exitStep:
		return nil, fmt.Errorf("one step of the model takes more than the limit of %v (%s)", settings.MaxStepTime, StepTimeSetting)
	}
	return nil, fmt.Errorf("MuJoCo crashed on this model (%w), in a process of its own; nothing else is affected. "+
		"Look for a file that names itself, an enormous size, or a damaged mesh or MJB file", exit)
}

// converse serves the child until it has a result. answered is false if the child went away first.
func converse(toChild io.Writer, fromChild io.Reader, j job, source fileSource) (mjb []byte, answered bool, err error) {
	child := newWire(fromChild, toChild)
	for err = child.encoder.Encode(j); err == nil; {
		var request message
		if request, mjb, err = child.receive(); err != nil {
			break
		}
		if request.Error != "" {
			return nil, true, errors.New(unmarked(request.Error))
		}
		if request.Path == "" {
			return mjb, true, nil
		}
		data, found, sourceErr := source(unmarked(request.Path))
		if sourceErr == nil && found {
			data, sourceErr = forMuJoCo(request.Path, request.Path == j.Path, data)
		}
		if sourceErr != nil {
			return nil, true, sourceErr
		}
		err = child.send(message{Found: found}, data)
	}
	return nil, false, err
}

// mounts covers every path that could name a file for a child that works in "/", since MuJoCo opens
// any other itself. It matches a mount against a path's folders but never reaches "/" that way, so
// each entry of "/" is one, both as an absolute and as a relative path.
func mounts(paths []string) []string {
	list, firsts := []string{"/", packageScheme, gazeboScheme, fileScheme}, []string{".", ".."}
	entries, _ := os.ReadDir("/") // if it cannot be listed, the paths' own mounts remain
	for _, entry := range entries {
		firsts = append(firsts, entry.Name())
	}
	for _, path := range paths {
		first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		firsts = append(firsts, first)
	}
	for _, first := range firsts {
		list = append(list, "/"+first, first)
	}
	return list
}
