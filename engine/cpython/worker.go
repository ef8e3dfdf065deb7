package cpython

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
)

// importPatience is how many times the usual patience a worker's first import may take: torch needs minutes from a cold network disk.
const importPatience = 10

// worker is a process with the server's side of its conversation.
type worker struct {
	*process
	interpreter Interpreter
	// program is the one whose libraries it has imported, or nil.
	program *Program
	// awaitsOrder is false while it works on one, and for ever after one has gone wrong.
	awaitsOrder bool
	// unsent is the error with which the present order could not be given.
	unsent error

	// pause is asked at each tick whether to give up.
	pause func() error
	// The present order may go patience without a step. It had gone idleFor at lastLook, and stepped says if it has since.
	patience, idleFor time.Duration
	lastLook          time.Time
	stepped           bool
}

// report is the text of a done frame.
type report struct {
	Python   string            `json:"python"`
	Packages map[string]string `json:"packages"`
	// Error is a traceback. LacksFile says that its exception is of a missing module or file.
	Error     string `json:"error"`
	LacksFile bool   `json:"lacks_file"`

	// A survey gives the program's own modules, and the files that match each pattern.
	// IsSpent says that the worker has kept something of the program.
	Modules []string   `json:"modules"`
	Matches [][]string `json:"matches"`
	IsSpent bool       `json:"is_spent"`
	imports

	// A run gives what the program returned, or if that is no outcome, its type.
	Returned     jsontext.Value `json:"returned"`
	ReturnedType string         `json:"returned_type"`
}

// programError is a worker's failure to carry out an order, as opposed to a cancellation.
type programError struct {
	// message is a traceback, or says how the process went.
	message, printed string
}

func (e *programError) Error() string { return e.message + program.LastPrinted("\n", e.printed) }

// stuckError is the reason for which the server ends a worker.
type stuckError struct{ error }

func startWorker(interpreter Interpreter, folder *folder, pause func() error) (*worker, error) {
	process, err := startProcess(interpreter.Path, interpreter.Environment, folder)
	if err == nil {
		w := &worker{process: process, interpreter: interpreter, pause: pause}
		w.waited = w.look
		w.begin(importPatience)
		if _, _, err = w.finish(folder.path, nil); err == nil {
			return w, nil
		}
		w.kill()
	}
	return nil, fmt.Errorf("%s cannot run programs, which takes Python 3.10 or later with numpy: %w", interpreter.Path, err)
}

func (w *worker) survey(path string, patterns []string, patternsFolder string) (*report, error) {
	order := struct {
		Path           string   `json:"path"`
		Patterns       []string `json:"patterns"`
		PatternsFolder string   `json:"patterns_folder"`
	}{path, patterns, patternsFolder}
	w.order(surveyOrder, order, importPatience)
	found, _, err := w.finish(filepath.Dir(path), nil)
	if err != nil {
		return nil, fmt.Errorf("%s cannot import the program: %w", w.interpreter.Path, err)
	}
	w.awaitsOrder = !found.IsSpent
	return found, nil
}

func (w *worker) load(p *Program) error {
	w.program = p
	w.order(loadOrder, p.place(), importPatience)
	if _, _, err := w.finish(p.root, nil); err != nil {
		return fmt.Errorf("%s cannot import the program: %w", w.interpreter.Path, err)
	}
	return nil
}

func (w *worker) begin(patience time.Duration) {
	w.awaitsOrder, w.patience, w.idleFor, w.lastLook = false, patience*w.interpreter.Patience, 0, time.Now()
}

// order gives one, which may go so many times the usual patience without a step. If it cannot be sent, finish says why.
func (w *worker) order(kind frameKind, arguments any, patience time.Duration, numbers ...float64) {
	text, _ := json.Marshal(arguments, jsontext.AllowInvalidUTF8(true)) // orders are plain structs
	w.begin(patience)
	w.unsent = w.send(frame{kind, numbers, text})
}

// look is called about once a tick during an order. Its error ends the order, and the worker.
func (w *worker) look() error {
	const longestCounted = time.Second // a longer gap means that the server itself was stopped
	w.idleFor += min(time.Since(w.lastLook), longestCounted)
	if w.lastLook = time.Now(); w.stepped {
		w.idleFor, w.stepped = 0, false
	}
	switch {
	case w.hasExited(): // a child that it forked may hold the pipe open
		return io.EOF
	case w.idleFor > w.patience:
		return stuckError{&program.LimitError{
			Limit: "time", Message: fmt.Sprintf("the program went %v without a step (%s)", w.patience, PatienceSetting),
		}}
	}
	return cmp.Or(w.checkPrinted(), w.pause())
}

var maxPrintedBytes = int64(python.DefaultLimits.PrintedBytes)

func (w *worker) checkPrinted() error {
	if w.printedBytes() <= maxPrintedBytes {
		return nil
	}
	return stuckError{&program.LimitError{Limit: "printed text", Message: fmt.Sprintf("the program printed more than %d bytes", maxPrintedBytes)}}
}

// finish waits for the end of an order, and also returns what was printed. root is the folder of the program's files.
// sim serves the program's calls, and is nil unless the order is to run it. The error is a *programError,
// one of pause, or has ErrMachine.
func (w *worker) finish(root string, sim *simServer) (_ *report, printed string, err error) {
	result, err := w.converse(sim)
	if err == nil {
		err = w.checkPrinted()
		w.awaitsOrder = err == nil
	}
	_, isStuck := errors.AsType[stuckError](err)
	failure := &programError{}
	switch {
	case isStuck || errors.Is(err, errGarbled):
		w.interrupt()
		failure.message = err.Error()
	case errors.Is(err, io.EOF):
		failure.message = w.ending()
	case err != nil:
		return nil, "", err
	}
	if err != nil || result.Error != "" {
		if err := w.checkRoom(); err != nil {
			w.awaitsOrder = false
			return nil, "", fmt.Errorf("%w: there is no room for what it prints: %w", ErrMachine, err)
		}
	}
	printed = relativeTo(root, w.takePrinted(maxPrintedBytes))
	if err != nil {
		var stack string
		printed, stack = cutStack(printed)
		failure.message = stack + failure.message
	} else {
		w.program.noteVersions(result)
		if result.Error == "" {
			return result, printed, nil
		}
		failure.message = relativeTo(root, result.Error)
		if result.LacksFile && w.program != nil {
			failure.message += "\n(A program runs in a copy of its folder, with only the modules that it imports and what its files lists.)"
		}
	}
	failure.printed = printed
	return nil, printed, failure
}

// converse serves calls until the worker is done.
func (w *worker) converse(sim *simServer) (*report, error) {
	for err := w.unsent; ; {
		var call *frame
		if err == nil && time.Since(w.lastLook) >= tick {
			err = w.look()
		}
		if err == nil {
			call, err = w.receive()
		}
		switch {
		case err != nil:
			return nil, err
		case call.kind == done:
			var result report
			if json.Unmarshal(call.text, &result) != nil {
				return nil, errGarbled
			}
			return &result, nil
		case sim == nil:
			return nil, errGarbled
		}
		err = sim.serve(call)
	}
}
