package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// usedModel is a model, with the runs that used it and their programs.
type usedModel struct {
	sources  *content.Sources
	runs     []uint64
	programs []*usedProgram
}

// usedProgram is a built-in program's text, or the code of one for real Python.
type usedProgram struct {
	text string
	code content.Hash
	runs []uint64
}

// files gives the program's by their paths in an export, and the path of its own.
func (p *usedProgram) files(log *eventlog.Log) (files map[string][]byte, own string, err error) {
	if p.code.IsZero() {
		own = "programs/" + content.Sum([]byte(p.text)).Short() + ".py"
		return map[string][]byte{own: []byte(p.text)}, own, nil
	}
	code, err := programs.Read(log, p.code)
	if err != nil {
		return nil, "", err
	}
	folder, files := filepath.Join("programs", p.code.Short()), map[string][]byte{}
	for i, file := range code.Listing.Files {
		files[filepath.Join(folder, file.Path)] = code.Contents[i]
	}
	return files, filepath.Join(folder, code.Listing.Files[0].Path), nil
}

// WriteModels writes the runs' model and programs into dir, which must be new or empty. Several models
// get a folder each, named by hash. It writes nowhere else, and leaves nothing there if it cannot write all.
func WriteModels(ctx context.Context, r *replay.Replayer, runs []uint64, dir string) (models, written int, err error) {
	used, err := findModels(ctx, r.Log, runs)
	if err != nil {
		return 0, 0, err
	}
	root, err := openEmpty(dir)
	if err != nil {
		return 0, 0, err
	}
	defer root.Close()
	var unfaithful []error
	for _, model := range used {
		inside, name := ".", model.sources.ModelHash().Short()
		if len(used) > 1 {
			inside = name
		}
		folder, err := r.Models.Unpack(model.sources, r.Log.Blob)
		var companions map[string][]byte
		if err == nil {
			companions, err = model.companions(r.Log, folder)
		}
		if err == nil {
			err = errors.Join(writeFiles(root, inside, folder.Files), writeFiles(root, inside, companions))
		}
		if err != nil {
			return 0, 0, errors.Join(fmt.Errorf("model %s: %w", name, err), empty(root))
		}
		written += len(model.programs)
		if !folder.Edited {
			continue
		}
		if err = r.Models.CheckFolder(ctx, folder, filepath.Join(dir, inside), model.sources, r.Log.Blob); err != nil {
			unfaithful = append(unfaithful, fmt.Errorf("the files of model %s were written, but do not load as it did: %w", name, err))
		}
	}
	return len(used), written, errors.Join(unfaithful...)
}

func findModels(ctx context.Context, log *eventlog.Log, runs []uint64) (used []*usedModel, err error) {
	byHash := map[content.Hash]*usedModel{}
	texts := map[content.Hash]string{} // by the blob of arguments, which the trials of a batch share
	for _, number := range runs {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if _, err = log.Run(number); err != nil {
			return nil, err
		}
		first, err := log.Event(number)
		if err != nil {
			return nil, err
		}
		if first.Start == nil {
			return nil, &eventlog.Damage{Seq: number, Problem: "it should start a run, and does not"}
		}
		model := byHash[first.Start.Model]
		if model == nil {
			model = &usedModel{}
			if model.sources, err = log.Sources(first.Start.Sources); err != nil {
				return nil, err
			}
			if model.sources.ModelHash() != first.Start.Model {
				return nil, &eventlog.Damage{Seq: number, Problem: "its model does not have the hash that it claims"}
			}
			byHash[first.Start.Model], used = model, append(used, model)
		}
		model.runs = append(model.runs, number)
		if err = model.addPrograms(log, number, texts); err != nil {
			return nil, err
		}
	}
	return used, nil
}

func (m *usedModel) addPrograms(log *eventlog.Log, run uint64, known map[content.Hash]string) error {
	for e, err := range log.Events(eventlog.EventQuery{Run: run, Tool: calls.RunProgram.Name}) {
		if err != nil {
			return err
		}
		text, isKnown := known[e.ArgumentsBlob]
		if !isKnown || e.ArgumentsBlob.IsZero() {
			if text, err = programOf(log, e); err != nil {
				return err
			}
			known[e.ArgumentsBlob] = text
		}
		var code content.Hash
		if len(e.Code) > 0 {
			text, code = "", e.Code[0]
		} else if text == "" {
			continue
		}
		i := slices.IndexFunc(m.programs, func(p *usedProgram) bool { return p.text == text && p.code == code })
		if i < 0 {
			i, m.programs = len(m.programs), append(m.programs, &usedProgram{text: text, code: code})
		}
		if p := m.programs[i]; len(p.runs) == 0 || p.runs[len(p.runs)-1] != run {
			p.runs = append(p.runs, run)
		}
	}
	return nil
}

// programOf is "" for a call that was refused because it had none.
func programOf(log *eventlog.Log, e *eventlog.Event) (string, error) {
	arguments, err := log.Arguments(e)
	var call struct {
		Program string `json:"program"`
	}
	if err == nil && args.DecodeKnown(arguments, &call) != nil {
		return "", nil
	}
	return call.Program, err
}

func openEmpty(dir string) (*os.Root, error) {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; choose a new folder", dir)
	}
	return os.OpenRoot(dir)
}

func empty(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, root.RemoveAll(entry.Name()))
	}
	return err
}

// writeFiles replaces no file, so two names that the file system takes for one are an error.
func writeFiles(root *os.Root, folder string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(folder, name)
		if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
