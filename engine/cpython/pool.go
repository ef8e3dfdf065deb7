// Package cpython runs programs under the user's own Python, with any library, while the physics stays here.
//
// A Pool has the interpreter's processes, each of which runs worker.py. Capture finds a program's files, and Load makes
// them ready to run. They always run from a private copy, so what a log keeps is what ran.
// A worker passes each call of sim over a pipe to program.Methods, which the built-in Python uses too.
//
// Nothing else in the product starts an interpreter for a program. So code runs only where a Pool has been made,
// which takes an interpreter that the user has named.
package cpython

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

//go:embed worker.py
var workerSource []byte

const workerName = "mujoco_mcp_worker.py"

// PatienceSetting is the variable that sets Interpreter.Patience, in seconds.
const PatienceSetting = "MUJOCO_MCP_MAX_PYTHON_SECONDS"

// DefaultPatience leaves room for a policy that compiles itself at its first step.
const DefaultPatience = 30 * time.Second

// Interpreter is a Python that the user has allowed programs to run under.
type Interpreter struct {
	// Path is absolute. It is empty if the user has allowed none.
	Path        string
	Environment []string
	// Patience is how long a program may go without a step.
	Patience time.Duration
}

// Find resolves the name or the path of an interpreter, as a shell would. It keeps a link, which is what selects a venv.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if missing, isMissing := errors.AsType[*exec.Error](err); isMissing {
		return "", fmt.Errorf("cannot run the Python %q: %w", name, missing.Err)
	}
	return filepath.Abs(path)
}

// Pool starts a worker whenever a program is to run and none is idle. It is safe for concurrent use.
type Pool struct {
	interpreter Interpreter
	// folder makes it at the first call, and sets made.
	folder func() (*folder, error)
	made   *folder

	mu   sync.Mutex
	idle []*worker
}

// NewPool starts nothing yet. The caller must close it.
func NewPool(interpreter Interpreter) *Pool {
	p := &Pool{interpreter: interpreter}
	p.folder = sync.OnceValues(func() (_ *folder, err error) {
		p.made, err = newFolder()
		return p.made, err
	})
	return p
}

// Close ends the workers and removes the copies. No program may be running.
func (p *Pool) Close() {
	for _, w := range p.idle {
		w.kill()
	}
	p.idle = nil
	if p.made != nil {
		p.made.remove()
	}
}

// take returns a worker that has loaded a program, or with nil, one that has loaded none. Its pause is the one given.
func (p *Pool) take(program *Program, pause func() error) (*worker, error) {
	w := p.takeIdle(program)
	if w == nil {
		folder, err := p.folder()
		if err != nil {
			return nil, err
		}
		if w, err = startWorker(p.interpreter, folder, pause); err != nil {
			return nil, err
		}
	}
	w.pause = pause
	if w.program != program {
		if err := w.load(program); err != nil {
			w.kill()
			return nil, err
		}
	}
	return w, nil
}

func (p *Pool) takeIdle(program *Program) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(w *worker) bool { return (w.program == program || w.program == nil) && !w.hasExited() })
	if i < 0 {
		return nil
	}
	w := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return w
}

// release keeps a worker that awaits an order, and ends any other. At most one for each core is kept.
func (p *Pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !w.awaitsOrder {
		w.kill()
		return
	}
	if p.idle = append(p.idle, w); len(p.idle) > cores.Count() {
		p.idle[0].kill()
		p.idle = p.idle[1:]
	}
}

// Location says where a user keeps a program.
type Location struct {
	// Path is the program's file. Patterns are globs for its data files, from PatternsFolder. Both paths are absolute.
	Path           string
	Patterns       []string
	PatternsFolder string
	// Earlier, if not nil, lists an earlier edition of the program. Those of its files that lie in the same places are read too.
	Earlier *content.Sources
}

// Capture imports a program where it lies, and reads its file, its own modules, and its data files.
func (p *Pool) Capture(ctx context.Context, at Location) (*Code, error) {
	info, err := os.Stat(at.Path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a file", at.Path)
	}
	folder, name := filepath.Split(at.Path)
	folder, folderErr := filepath.EvalSymlinks(folder)
	patternsFolder, patternsErr := filepath.EvalSymlinks(at.PatternsFolder)
	if err := cmp.Or(err, folderErr, patternsErr); err != nil {
		return nil, err
	}
	w, err := p.take(nil, func() error { return context.Cause(ctx) })
	if err != nil {
		return nil, err
	}
	defer p.release(w)
	path := filepath.Join(folder, name)
	found, err := w.survey(path, at.Patterns, patternsFolder)
	if err != nil {
		return nil, err
	}
	for i, matches := range found.Matches {
		if len(matches) == 0 {
			return nil, fmt.Errorf("files: no file in %s matches %q", patternsFolder, at.Patterns[i])
		}
	}
	return readCode(path, slices.Concat(append(found.Matches, found.Modules, stillThere(at.Earlier, folder))...), found.imports)
}

// stillThere finds the files of an earlier listing, which may be nil, from the folder of a new program.
func stillThere(earlier *content.Sources, folder string) (paths []string) {
	if earlier == nil || CheckListing(earlier) != nil {
		return nil
	}
	for _, file := range earlier.Files[1:] {
		relative, _ := filepath.Rel(filepath.Dir(earlier.Files[0].Path), file.Path) // both are local
		path := filepath.Join(folder, relative)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

// Load copies the code and imports it, so that a missing package is named before any trial runs.
func (p *Pool) Load(ctx context.Context, code *Code) (*Program, error) {
	folder, err := p.folder()
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(folder.path, "program")
	if err == nil {
		err = code.unpack(root)
	}
	if err != nil {
		return nil, fmt.Errorf("copying the program's files: %w", err)
	}
	program := &Program{pool: p, root: root, path: filepath.Join(root, code.Listing.Files[0].Path), packages: map[string]string{}}
	w, err := p.take(program, func() error { return context.Cause(ctx) })
	if err != nil {
		return nil, err
	}
	p.release(w)
	return program, nil
}

// relativeTo takes a folder off the paths in a text, so that a traceback names the user's files as the user does.
func relativeTo(folder, text string) string { return strings.ReplaceAll(text, folder+"/", "") }
