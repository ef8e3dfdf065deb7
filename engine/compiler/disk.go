package compiler

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const packageScheme = "package:"

// errOutsideRoots is wrapped by the refusal to read outside Settings.Roots.
var errOutsideRoots = errors.New("is outside the folders that models may be read from")

// disk opens a model's files, within the roots.
type disk struct {
	top   string
	roots []string
}

// open opens the regular file that the compiler means by path.
func (d *disk) open(path string) (*os.File, int64, error) {
	if name, isPackage := strings.CutPrefix(path, packageScheme+"//"); isPackage {
		path = d.findInPackage(name)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // so that a refusal does not tell what exists outside the roots
	}
	root, inside := "/", resolved
	if len(d.roots) > 0 {
		if root, inside = d.confine(resolved); root == "" {
			return nil, 0, fmt.Errorf("%s %w (%s=%s)", path, errOutsideRoots, RootsSetting, strings.Join(d.roots, ":"))
		}
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is a folder or a device, not a file", path)
	}
	if len(d.roots) == 0 {
		file, err := os.Open(resolved)
		return file, info.Size(), err
	}
	file, err := os.OpenInRoot(root, inside) // holds even if a link is swapped in now
	return file, info.Size(), err
}

// confine returns the root that holds path, and the path from there.
func (d *disk) confine(path string) (root, inside string) {
	for _, given := range d.roots {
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

// findInPackage resolves "PACKAGE/rest" as ROS does, and also without ROS: the package is a folder
// of that name on ROS_PACKAGE_PATH or beside any folder above the top file, or else the
// nearest of those folders that has a package.xml and the file.
func (d *disk) findInPackage(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	var above, candidates []string
	for dir := filepath.Dir(d.top); len(above) == 0 || dir != above[len(above)-1]; dir = filepath.Dir(dir) {
		above = append(above, dir)
	}
	for _, dir := range append(above, filepath.SplitList(os.Getenv("ROS_PACKAGE_PATH"))...) {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	for _, dir := range above {
		if exists(filepath.Join(dir, "package.xml")) {
			candidates = append(candidates, filepath.Join(dir, rest))
		}
	}
	for _, candidate := range candidates {
		if exists(candidate) {
			return candidate
		}
	}
	return candidates[0]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
