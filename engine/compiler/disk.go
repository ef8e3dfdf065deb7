package compiler

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// errOutsideRoots is wrapped by the refusal to read outside Workspace.Roots.
var errOutsideRoots = errors.New("is outside the folders that models may be read from")

// disk opens a model's files, within the roots.
type disk struct {
	top string
	*Workspace
	// included gives, for each folder of included files, the asset folders that they declare.
	included map[string][]string
}

// open opens the regular file that the compiler means by name.
func (d *disk) open(name string) (*os.File, int64, error) {
	path := d.locate(name)
	if path == "" {
		return nil, 0, fs.ErrNotExist
	}
	return d.openPath(path)
}

// has reports whether path is a file that may be read, and so tells nothing of what is outside the roots.
func (d *disk) has(path string) bool {
	file, _, err := d.openPath(path)
	return err == nil && file.Close() == nil
}

func (d *disk) openPath(path string) (*os.File, int64, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // so that a refusal does not tell what exists outside the roots
	}
	root, inside := "/", resolved
	if len(d.Roots) > 0 {
		if root, inside = d.confine(resolved); root == "" {
			return nil, 0, fmt.Errorf("%s %w (%s=%s)", path, errOutsideRoots, RootsSetting, strings.Join(d.Roots, ":"))
		}
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is a folder or a device, not a file", path)
	}
	if len(d.Roots) == 0 {
		file, err := os.Open(resolved)
		return file, info.Size(), err
	}
	file, err := os.OpenInRoot(root, inside) // holds even if a link is swapped in now
	return file, info.Size(), err
}

// confine returns the root that holds path, and the path from there.
func (d *disk) confine(path string) (root, inside string) {
	for _, given := range d.Roots {
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil {
			continue
		}
		for _, root := range []string{resolved, given} {
			if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
				return resolved, inside
			}
		}
	}
	return "", ""
}
