package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Destination follows path's links to the file that would be replaced, and refuses one
// that is in a store or among those to be kept, such as the input and the signing key.
func Destination(path string, kept ...string) (string, error) {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !existing.Mode().IsRegular():
		return "", fmt.Errorf("cannot write %s: it is not a regular file", path)
	default:
		for _, other := range kept {
			if info, err := os.Stat(other); err == nil && os.SameFile(existing, info) {
				return "", fmt.Errorf("cannot write %s: that would replace %s; choose another name", path, other)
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
