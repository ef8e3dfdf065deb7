package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Destination follows path's links to the file that would be replaced, and refuses one
// that is in a store or among those to be kept, such as the input and the signing key.
func Destination(path string, kept ...string) (string, error) {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		for _, other := range kept { // the key is made on its first use
			if filepath.Base(path) == filepath.Base(other) && isSameFile(filepath.Dir(path), filepath.Dir(other)) {
				return "", wouldReplace(path, other)
			}
		}
	case err != nil:
		return "", err
	case !existing.Mode().IsRegular():
		return "", fmt.Errorf("cannot write %s: it is not a regular file", path)
	default:
		for _, other := range kept {
			if isSameFile(path, other) {
				return "", wouldReplace(path, other)
			}
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return "", err
		}
	}
	dir, name := filepath.Split(path)
	if dir, err = filepath.EvalSymlinks(cmp.Or(dir, ".")); err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	if eventlog.IsStore(dir) {
		return "", fmt.Errorf("cannot write %s: its folder is a store; choose a place outside it", path)
	}
	return filepath.Join(dir, name), nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func wouldReplace(path, kept string) error {
	return fmt.Errorf("cannot write %s: that would replace %s; choose another name", path, kept)
}

// CheckNotSource refuses a path that holds one of a model's files. It goes by the contents, since
// the name that a model gives to a mesh or an include is not a path that could be compared.
func CheckNotSource(path string, sources *content.Sources) error {
	existing, err := os.Stat(path)
	if err != nil {
		return nil // there is nothing to replace
	}
	sameSize := func(file content.SourceFile) bool { return file.Size == existing.Size() }
	if !slices.ContainsFunc(sources.Files, sameSize) {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	hash := content.Sum(data)
	for _, file := range sources.Files {
		if file.Hash == hash {
			return wouldReplace(path, "the model's "+file.Path)
		}
	}
	return nil
}

// WriteWhole makes a file that only its owner can read. After an error, path is as it was.
func WriteWhole(path string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
