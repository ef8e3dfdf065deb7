package compiler

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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
	// Tops is the path of each part's top file.
	Tops   []string
	Recipe content.Recipe
	// Inspect asks for warnings about the compiled model.
	Inspect  bool
	Mounts   []string
	Settings Settings
}

// RunIfChild compiles one model and exits, if this process was started for that.
func RunIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childMark {
		return
	}
	files := &served{parent: newWire(os.Stdin, os.NewFile(3, "parent")), tops: map[string][]byte{}}
	var j job
	if files.parent.messages.Decode(&j) != nil {
		os.Exit(1)
	}
	mjspec.DedicateProcess()
	go watchSelf(j.Settings.MaxMemoryBytes)
	packed, warnings, err := build(&j, files)
	if err != nil {
		files.finish(message{Error: err.Error()}, nil)
	}
	files.finish(message{Warnings: warnings}, packed)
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

// build returns the packed form of a model that has been stepped.
func build(j *job, files *served) (packed []byte, warnings []string, err error) {
	// In "/", the mounts cover relative paths too.
	if err = os.Chdir("/"); err != nil {
		return nil, nil, err
	}
	var model *mujoco.Model
	var plan blueprint
	if mjb, _ := files.ask(message{File: fileName{0, j.Tops[0]}}); mujoco.IsMJB(mjb) && j.Recipe.IsZero() {
		if err = checkSize(int64(len(mjb)), j.Settings); err == nil {
			model, err = mujoco.LoadModel(mjb)
			packed = append(mjb, withLength(nil)...)
		}
	} else if model, warnings, err = assemble(j, files, &plan); err == nil {
		if err = checkSize(model.Size(), j.Settings); err == nil {
			plan.complete(j, files.parent, model)
			size, tail := int(model.Size()), withLength(content.Pack(&plan))
			packed = mujoco.NewBuffer(size + len(tail))
			model.Save(packed[:size])
			copy(packed[size:], tail)
		}
	}
	if err == nil {
		err = try(model, j.Settings.MaxStepTime)
	}
	if err != nil {
		return nil, nil, withRemedy(err)
	}
	if j.Inspect {
		warnings = append(warnings, inspect(model)...)
	}
	return packed, warnings, nil
}

func checkSize(bytes int64, settings Settings) error {
	if bytes > settings.MaxCompiledBytes {
		return fmt.Errorf("the compiled model is %d MB, and the limit is %d MB (%s)",
			bytes>>20, settings.MaxCompiledBytes>>20, ModelSizeSetting)
	}
	return nil
}

// withRemedy adds to those of MuJoCo's errors that do not say what to do.
func withRemedy(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "Schema violation") || strings.Contains(text, "invalid keyword"):
		return fmt.Errorf("%w\nThis server runs MuJoCo %s. "+
			"Check the spelling, or whether the file was written for another version",
			err, mujoco.Version())
	case strings.Contains(text, "mass and inertia of moving bodies"):
		return fmt.Errorf("%w\nGive that body an <inertial>. If it is only a link between two joints, a least mass will do; "+
			`in a URDF, add <mujoco><compiler boundmass="0.001" boundinertia="1e-6"/></mujoco> to <robot>`, err)
	case strings.Contains(text, "no decoder found for mesh"):
		return fmt.Errorf("%w\nMuJoCo reads meshes as STL or OBJ. Convert this one, for example with assimp or MeshLab", err)
	}
	return err
}

func try(model *mujoco.Model, maxStepTime time.Duration) error {
	if model.Timestep <= 0 || !isFinite(model.Timestep) {
		return fmt.Errorf("the model's timestep is %v; set <option timestep> to a positive number of seconds", model.Timestep)
	}
	if model.MostIterations > maxIterations {
		return fmt.Errorf("the model allows a solver %d iterations a step, and the limit is %d; lower it in <option>",
			model.MostIterations, maxIterations)
	}
	if model.CrashesOnPassiveContact() {
		return errors.New(`the model has a flex with passive contact and a dense Jacobian, ` +
			`which crashes MuJoCo at the first touch; set <option jacobian="sparse">`)
	}
	deadline := time.AfterFunc(maxStepTime, func() { os.Exit(exitStep) })
	defer deadline.Stop()
	sim, err := engine.NewSim(&engine.Model{Model: variant.NewOriginal(model)}, configs.Config{})
	if err != nil {
		return errors.New("the model cannot be simulated from its start: " + err.Error())
	}
	deadline.Reset(maxStepTime)
	// Only a crash or a hang counts here. A step that fails cleanly will tell its caller so.
	_, _ = sim.Apply(&engine.Step{}, nil)
	return nil
}
