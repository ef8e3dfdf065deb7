package compiler

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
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
	requests, answers := gob.NewDecoder(fromChild), gob.NewEncoder(toChild)
	for err = answers.Encode(j); err == nil; {
		var r request
		if err = requests.Decode(&r); err != nil {
			break
		}
		if r.Error != "" {
			return nil, true, errors.New(r.Error)
		}
		if r.Path == "" {
			return r.MJB, true, nil
		}
		var answer fileAnswer
		if answer.Data, answer.Found, err = source(r.Path); err != nil {
			return nil, true, err
		}
		if r.Path == j.Path && !mujoco.IsMJB(answer.Data) || strings.HasSuffix(strings.ToLower(r.Path), ".xml") {
			answer.Data = asUTF8(answer.Data)
		}
		err = answers.Encode(answer)
	}
	return nil, false, err
}

// asUTF8 honours a byte order mark, since MuJoCo reads only UTF-8.
func asUTF8(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text) // these replace what they cannot decode
	return decoded
}

// mounts covers every absolute path that could name a file. MuJoCo matches a mount
// against a path's folders but never reaches "/" that way, so each entry of "/" is one.
func mounts(paths []string) []string {
	list := []string{"/", "/..", packageScheme}
	entries, _ := os.ReadDir("/") // if it cannot be listed, the paths' own mounts remain
	for _, entry := range entries {
		list = append(list, "/"+entry.Name())
	}
	for _, path := range paths {
		first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		list = append(list, "/"+first)
	}
	return list
}
