package compiler

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// childMark is the argument that makes this program the compiler.
const childMark = "--internal-compiler"

// The child exits with these when it passes a limit.
const (
	exitMemory = 71
	exitStep   = 72
)

// job is the parent's first message.
type job struct {
	Path     string
	Mounts   []string
	Settings Settings
}

// RunIfChild compiles one model and exits, if this process was started for that.
func RunIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childMark {
		return
	}
	parent := newWire(os.Stdin, os.NewFile(3, "parent"))
	var j job
	if parent.messages.Decode(&j) != nil {
		os.Exit(1)
	}
	go watchSelf(j.Settings.MaxMemoryBytes)
	var turn sync.Mutex
	mjb, err := build(&j, func(path string) ([]byte, bool) {
		turn.Lock()
		defer turn.Unlock()
		if path == "" {
			return nil, false
		}
		sendErr := parent.send(message{Path: path}, nil)
		answer, data, err := parent.receive()
		if sendErr != nil || err != nil {
			os.Exit(1)
		}
		return data, answer.Found
	})
	var result message
	if err != nil {
		result.Error, mjb = err.Error(), nil
	}
	if parent.send(result, mjb) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// watchSelf ends the child when it uses too much memory, or has lost its parent.
func watchSelf(maxBytes int64) {
	parent, inherited := os.Getppid(), peakResidentBytes() // exec keeps the parent's peak
	for range time.Tick(10 * time.Millisecond) {
		if peakResidentBytes() > inherited+maxBytes || os.Getppid() != parent {
			os.Exit(exitMemory)
		}
	}
}

func peakResidentBytes() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

// build returns MJB bytes that have been loaded and stepped, as the parent will.
func build(j *job, read func(string) ([]byte, bool)) ([]byte, error) {
	// In "/", the mounts cover relative paths too.
	if err := errors.Join(mujoco.LoadPlugins(), os.Chdir("/")); err != nil {
		return nil, err
	}
	mjb, _ := read(j.Path)
	size := int64(len(mjb))
	if !mujoco.IsMJB(mjb) {
		compiled, err := mujoco.Compile(j.Path, j.Mounts, read)
		if err != nil {
			return nil, err
		}
		if size = compiled.Size(); size <= j.Settings.MaxCompiledBytes {
			mjb = compiled.MJB()
		}
		compiled.Close()
	}
	if size > j.Settings.MaxCompiledBytes {
		return nil, fmt.Errorf("the compiled model is %d MB, and the limit is %d MB (%s)", size>>20, j.Settings.MaxCompiledBytes>>20, ModelSizeSetting)
	}
	model, err := mujoco.LoadModel(mjb)
	if err != nil {
		return nil, err
	}
	return mjb, try(model, j.Settings.MaxStepTime)
}

func try(model *mujoco.Model, maxStepTime time.Duration) error {
	if !(model.Timestep > 0) || math.IsInf(model.Timestep, 0) {
		return fmt.Errorf("the model's timestep is %v; set <option timestep> to a positive number of seconds", model.Timestep)
	}
	if model.MostIterations > maxIterations {
		return fmt.Errorf("the model allows a solver %d iterations a step, and the limit is %d; lower it in <option>", model.MostIterations, maxIterations)
	}
	if model.CrashesOnPassiveContact() {
		return errors.New(`the model has a flex with passive contact and a dense Jacobian, which crashes MuJoCo at the first touch; set <option jacobian="sparse">`)
	}
	deadline := time.AfterFunc(maxStepTime, func() { os.Exit(exitStep) })
	defer deadline.Stop()
	sim, err := engine.NewSim(&engine.Model{Model: model}, engine.Config{})
	if err != nil {
		return errors.New("the model cannot be simulated from its start: " + err.Error())
	}
	deadline.Reset(maxStepTime)
	// Only a crash or a hang counts here. A step that fails cleanly will tell its caller so.
	_, _ = sim.Apply(&engine.Step{}, nil)
	return nil
}
