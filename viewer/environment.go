package viewer

import (
	"os/exec"
	"strings"
)

// Environment is that of the processes which draw, and so says on which display. Nil means this process's own.
type Environment []string

func (env Environment) hasDisplay() bool {
	for _, variable := range (&exec.Cmd{Env: env}).Environ() {
		if display, found := strings.CutPrefix(variable, "DISPLAY="); found {
			return display != ""
		}
	}
	return false
}
