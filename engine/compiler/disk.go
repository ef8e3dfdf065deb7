package compiler

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// errOutsideRoots is wrapped by the refusal to read outside Workspace.Roots.
var errOutsideRoots = errors.New("it is outside the folders that models may be read from")

var errNotAFile = errors.New("it is a folder or a device, not a file")

// disk opens a model's files, within the roots.
type disk struct {
	*Workspace
	// tops is the absolute path of each part's top file.
	tops []string
	// archives holds the open archives, whose members have paths as if each were a folder.
	archives map[string]*zip.Reader
	// included gives, for each folder of included files, the asset folders that they declare.
	included map[string][]string
}

// open opens the regular file that the compiler means by name.
func (d *disk) open(name fileName) (io.ReadCloser, int64, error) {
	if name.Part >= len(d.tops) {
		return nil, 0, fs.ErrNotExist
	}
	return d.openPath(d.locate(name))
}

// has reports whether path is a file that may be read, and so tells nothing of what is outside the roots.
func (d *disk) has(path string) bool {
	file, _, err := d.openPath(path)
	return err == nil && file.Close() == nil
}

// openPath's errors do not name the path, which may hold the working directory.
func (d *disk) openPath(path string) (io.ReadCloser, int64, error) {
	for folder, archive := range d.archives {
		if member, inside := strings.CutPrefix(path, folder+"/"); inside {
			return openMember(archive, member)
		}
	}
	file, size, err := d.openFile(path)
	if cause, named := errors.AsType[*fs.PathError](err); named {
		err = cause.Err
	}
	return file, size, err
}

func (d *disk) openFile(path string) (*os.File, int64, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // so that a refusal does not tell what exists outside the roots
	}
	root, inside := "/", resolved
	if len(d.Roots) > 0 {
		if root, inside = d.confine(resolved); root == "" {
			return nil, 0, fmt.Errorf("%w (%s)", errOutsideRoots, RootsSetting)
		}
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errNotAFile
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
