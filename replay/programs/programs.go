// Package programs joins the calls that ask for real Python to their code in the log, and to the user's interpreter.
// It also names built-in programs by a hash, and finds them by it.
//
// Such a call names its code by the argument program_sha256, which is the name of a blob that lists the files. A client
// may give the program's text or path instead. The hash is then added to the arguments before they are recorded, so
// that resuming, rerunning and verifying never look at the user's disk.
//
// A decoded call refuses to run until Python.Prepare has been given it. Readers of a log never do that, unless the user asks.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Settings are what a user chooses.
type Settings struct {
	cpython.Interpreter
	// Workspace is where a program's relative path starts. Its roots do not apply, since the program can read anything.
	Workspace compiler.Workspace
}

// Python serves one call or command. It starts no process unless a program needs one. It is safe for concurrent use.
type Python struct {
	settings Settings
	pool     *cpython.Pool

	mu sync.Mutex
	// codes has what was captured or read, by program_sha256, and loaded what has been made ready of that.
	codes  map[content.Hash]*cpython.Code
	loaded map[content.Hash]*cpython.Program
}

// NewPython returns one that the caller must close.
func NewPython(settings Settings) *Python {
	return &Python{
		settings: settings, pool: cpython.NewPool(settings.Interpreter),
		codes: map[content.Hash]*cpython.Code{}, loaded: map[content.Hash]*cpython.Program{},
	}
}

// Close ends its processes.
func (p *Python) Close() { p.pool.Close() }

// Real returns the program of a command that asks for real Python, and otherwise nil.
func Real(command engine.Command) *program.Program {
	if script, isScript := command.(*engine.Script); isScript {
		if call, _ := script.Runner.(*program.Program); call != nil && call.Python {
			return call
		}
	}
	return nil
}

// Capture reads a program with its files from the user's disk, and returns its program_sha256.
func (p *Python) Capture(ctx context.Context, at cpython.Location) (_ content.Hash, err error) {
	if p.settings.Path == "" {
		return content.Hash{}, program.ErrNeedsPython
	}
	if at.Path, err = p.settings.Workspace.AbsolutePath(at.Path); err != nil {
		return content.Hash{}, err
	}
	if at.PatternsFolder, err = p.settings.Workspace.AbsolutePath(cmp.Or(at.PatternsFolder, filepath.Dir(at.Path))); err != nil {
		return content.Hash{}, err
	}
	code, err := p.pool.Capture(ctx, at)
	if err != nil {
		return content.Hash{}, err
	}
	return p.Add(code), nil
}

// Add makes code known that no log has yet, and returns its program_sha256.
func (p *Python) Add(code *cpython.Code) content.Hash {
	hash := code.Hash()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.codes[hash] = code
	return hash
}

// Code is that of a program which has been added or prepared, or else nil.
func (p *Python) Code(hash content.Hash) *cpython.Code {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.codes[hash]
}

// Resolve takes the arguments of mujoco_run_program, and returns them as they are to be recorded: with a program_sha256
// if they ask for real Python. One that is there already must be that of the text or the file, if either is given.
// A relative file_path starts from dir, or if that is empty, from the workspace.
func (p *Python) Resolve(ctx context.Context, dir string, arguments args.Object) (args.Object, error) {
	var call program.Program
	if args.DecodeKnown(arguments, &call) != nil || !call.Python {
		return arguments, nil //nolint:nilerr // whoever decodes the call says what is wrong with it
	}
	var hash content.Hash
	var err error
	switch {
	case call.Source != "" && call.FilePath != "", call.Source+call.FilePath+call.Hash == "":
		return nil, errors.New("give one of program, file_path and program_sha256")
	case call.FilePath != "":
		if dir != "" && !filepath.IsAbs(call.FilePath) && !strings.HasPrefix(call.FilePath, "~/") {
			call.FilePath = filepath.Join(dir, call.FilePath)
		}
		hash, err = p.Capture(ctx, cpython.Location{Path: call.FilePath, Patterns: call.Files})
	case call.Files != nil:
		err = errors.New("files: goes with file_path, in whose folder they are")
	case call.Source != "":
		hash = p.Add(cpython.Inline(call.Source))
	default:
		return arguments, nil
	}
	switch {
	case err != nil:
		return nil, err
	case call.Hash == "":
		return configs.MergeObjects(arguments, fmt.Appendf(nil, `{"program_sha256":"%s"}`, hash)), nil
	case call.Hash != hash.String():
		return nil, fmt.Errorf("program_sha256: the program and its files now have %s", hash)
	}
	return arguments, nil
}

// Prepare makes a command ready to run, if it asks for real Python. Code that has not been added is read from the log.
func (p *Python) Prepare(ctx context.Context, log *eventlog.Log, command engine.Command) error {
	call := Real(command)
	if call == nil {
		return nil
	}
	if p.settings.Path == "" {
		return program.ErrNeedsPython
	}
	hash, err := call.Code()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.codes[hash] == nil {
		if p.codes[hash], err = Read(log, hash); err != nil {
			return err
		}
	}
	if p.loaded[hash] == nil {
		if p.loaded[hash], err = p.pool.Load(ctx, p.codes[hash]); err != nil {
			return err
		}
	}
	call.RunUnder(p.loaded[hash])
	return nil
}

// Read gives the code with a program_sha256.
func Read(log *eventlog.Log, hash content.Hash) (*cpython.Code, error) {
	if !log.HasBlob(hash) {
		return nil, fmt.Errorf("program_sha256: the log has no program %s", hash)
	}
	listing, err := log.Sources(hash)
	if err != nil {
		return nil, err
	}
	code, err := cpython.Stored(listing, log.SmallBlob)
	if err == nil && code.Hash() != hash {
		err = fmt.Errorf("program_sha256: %s is not that of a program", hash)
	}
	if err != nil {
		return nil, err
	}
	return code, nil
}

// Store puts the code of prepared commands in a store, for events that are about to name it.
func (p *Python) Store(store *eventlog.Store, hashes []content.Hash) error {
	if len(hashes) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var blobs []eventlog.Blob
	for _, hash := range hashes {
		code := p.codes[hash]
		for i, file := range code.Listing.Files {
			blobs = append(blobs, eventlog.Blob{Hash: file.Hash, Data: code.Contents[i]})
		}
		blobs = append(blobs, eventlog.Blob{Hash: hash, Data: content.Pack(&code.Listing)})
	}
	return store.PutBlobs(blobs)
}

// CodeOf lists the program_sha256 of each of the commands that has one, once.
func CodeOf(commands ...engine.Command) (hashes []content.Hash) {
	for _, command := range commands {
		if call := Real(command); call != nil {
			if hash, err := call.Code(); err == nil && !slices.Contains(hashes, hash) {
				hashes = append(hashes, hash)
			}
		}
	}
	return hashes
}

// Describe has the event of a command that has run name its code and its interpreter, if that was real Python.
func Describe(e *eventlog.Event, command engine.Command) {
	if call := Real(command); call != nil {
		e.Code, e.Python = CodeOf(command), e.Attach(content.Pack(call.Interpreter()))
	}
}

// InterpreterOf reads what an event says of the real Python under which its program ran.
func InterpreterOf(log *eventlog.Log, e *eventlog.Event) (*content.Python, error) {
	const mostBytes = 1 << 20
	data, err := log.SmallBlob(e.Python, mostBytes)
	if err != nil {
		return nil, err
	}
	var python content.Python
	if content.Unpack(data, &python) != nil {
		return nil, &eventlog.Damage{Seq: e.Seq, Problem: "the description of its Python cannot be read"}
	}
	return &python, nil
}
