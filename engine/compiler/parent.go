package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// fileSource supplies a file to the compiler. A miss is normal, since MuJoCo probes; an error ends the compilation.
// A probe needs no data.
type fileSource func(name fileName, probe bool) (data []byte, found bool, err error)

// compiled is what the child made. Whoever gets it frees mjb.
type compiled struct {
	mjb      mujoco.Buffer
	warnings []string
}

// compileInChild does a job under its limits.
func compileInChild(ctx context.Context, j *job, source fileSource) (*compiled, error) {
	settings := j.Settings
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
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("starting the model compiler: %w", err))
	}
	result, answered, err := converse(toChild, fromChild, j, source)
	if answered {
		go func() { _ = child.Wait() }() // cancel ends it, and freeing its memory takes a while
		return result, err
	}
	exit := child.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case child.ProcessState.ExitCode() == exitMemory:
		return nil, fmt.Errorf("compiling the model needs more than the limit of %d MB of memory (%s)",
			settings.MaxMemoryBytes>>20, MemorySetting)
	case child.ProcessState.ExitCode() == exitStep:
		return nil, fmt.Errorf("one step of the model takes more than the limit of %v (%s)",
			settings.MaxStepTime, StepTimeSetting)
	}
	return nil, fmt.Errorf("MuJoCo crashed on this model (%w), in a process of its own; nothing else is affected. "+
		"Look for a file that names itself, an enormous size, or a damaged mesh or MJB file", exit)
}

// converse serves the child until it has a result. answered is false if the child went away first.
func converse(toChild io.Writer, fromChild io.Reader, j *job, source fileSource) (result *compiled, answered bool, err error) {
	child := newWire(fromChild, toChild)
	for err = child.encoder.Encode(j); err == nil; {
		request, receiveErr := child.receive()
		switch {
		case receiveErr != nil:
			return nil, false, receiveErr
		case request.Error != "":
			return nil, true, errors.New(unstagedText(request.Error))
		case request.File.Path == "":
			result, err = receiveModel(child, request)
			return result, err == nil, err
		}
		data, found, sourceErr := source(request.File, request.Probe)
		if sourceErr != nil {
			return nil, true, sourceErr
		}
		if request.Probe {
			data = nil
		}
		err = child.send(message{Found: found}, data)
	}
	return nil, false, err
}

func receiveModel(child *wire, last message) (*compiled, error) {
	result := &compiled{mjb: mujoco.NewBuffer(last.Size)}
	if _, err := io.ReadFull(child.in, result.mjb); err != nil {
		result.mjb.Free()
		return nil, err
	}
	for _, warning := range last.Warnings {
		result.warnings = append(result.warnings, unstagedText(warning))
	}
	return result, nil
}

// mounts covers every path that could name a file for a child that works in "/", since MuJoCo opens
// any other itself. It matches a mount against a path's folders but never reaches "/" that way, so
// each entry of "/" is one, both as an absolute and as a relative path.
func mounts(files []content.SourceFile) []string {
	list, firsts := []string{"/", packageScheme, gazeboScheme, fileScheme}, []string{".", ".."}
	entries, _ := os.ReadDir("/") // if it cannot be listed, the paths' own mounts remain
	for _, entry := range entries {
		firsts = append(firsts, entry.Name())
	}
	for _, file := range files {
		first, _, _ := strings.Cut(strings.TrimPrefix(staged(fileName{file.Part, file.Path}), "/"), "/")
		firsts = append(firsts, first)
	}
	slices.Sort(firsts)
	for _, first := range slices.Compact(firsts) {
		list = append(list, "/"+first, first)
	}
	return list
}
