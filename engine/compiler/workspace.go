package compiler

import (
	"os"
	"path/filepath"
	"strings"
)

// Workspace is where one client's model files are found. Clients with different workspaces may share a Library.
type Workspace struct {
	// Dir is where relative paths start. Empty means this process's working directory.
	Dir string
	// Roots, if any, are the only folders from which a model may read. They are absolute.
	Roots []string
	// PackagePath is the value of PackagePathSetting.
	PackagePath string
}

// PackagePathSetting is the environment variable that lists the folders of ROS packages.
const PackagePathSetting = "ROS_PACKAGE_PATH"

// AbsolutePath resolves a path as a shell in Dir would, "~" included, since MCP clients start no shell.
func (w *Workspace) AbsolutePath(path string) (string, error) {
	if rest, isHome := strings.CutPrefix(path+"/", "~/"); isHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Dir, path)
	}
	return filepath.Abs(path)
}

// AbsolutePath resolves a path from this process's working directory.
func AbsolutePath(path string) (string, error) { return new(Workspace).AbsolutePath(path) }
