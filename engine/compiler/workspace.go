package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Workspace is where one client's model files are found. Clients with different workspaces may share a Library.
type Workspace struct {
	// Dir is where relative paths start. Empty means this process's working directory.
	Dir string
	// Home is what "~" means.
	Home string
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
		if w.Home == "" {
			return "", fmt.Errorf("cannot find %s, since HOME is not set; give the whole path", path)
		}
		return filepath.Join(w.Home, rest), nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Dir, path)
	}
	return filepath.Abs(path)
}

// ownWorkspace is this process's, with no roots.
func ownWorkspace() *Workspace {
	return &Workspace{Home: os.Getenv("HOME"), PackagePath: os.Getenv(PackagePathSetting)}
}

// AbsolutePath resolves a path from this process's working directory and home.
func AbsolutePath(path string) (string, error) { return ownWorkspace().AbsolutePath(path) }
