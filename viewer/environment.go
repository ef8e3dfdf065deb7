package viewer

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Environment is that of the processes which draw or encode, and so says where their programs
// and the display are. Nil means this process's own.
type Environment []string

func (env Environment) get(name string) string {
	for _, variable := range (&exec.Cmd{Env: env}).Environ() {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// packageFolders have the programs of Homebrew and MacPorts, which are not on the PATH that a desktop client gives.
var packageFolders = []string{"/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"}

// findProgram looks in the given folders, on the environment's PATH and in packageFolders, and returns "" if none has it.
// Like exec.LookPath, it takes no program from a relative folder.
func (env Environment) findProgram(name string, folders ...string) string {
	for _, folder := range slices.Concat(folders, filepath.SplitList(env.get("PATH")), packageFolders) {
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(program) {
			return program
		}
	}
	return ""
}
