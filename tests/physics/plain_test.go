package physics

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// plainStates returns the state after each call of each drive, from a C program that shares no code with the server.
func plainStates(t *testing.T, drives []*drive) (states [][][]float64) {
	root, program := testkit.Must(filepath.Abs("../../.deps/mujoco")), filepath.Join(t.TempDir(), "plain_steps")
	compiler := strings.Fields(cmp.Or(os.Getenv("CC"), "cc"))
	filter(t, "", compiler[0], append(compiler[1:],
		"-ffp-contract=off", "-o", program, testkit.Must(filepath.Abs("testdata/plain_steps.c")),
		"-I"+root+"/include", "-L"+root+"/lib", "-Wl,-rpath,"+root+"/lib", "-lmujoco")...)
	for _, d := range drives {
		var afterCalls [][]float64
		for line := range strings.Lines(filter(t, plainCalls(d), program, d.Path, mujoco.PluginDir())) {
			var state []float64
			for number := range strings.FieldsSeq(line) {
				state = append(state, testkit.Must(strconv.ParseFloat(number, 64)))
			}
			afterCalls = append(afterCalls, state)
		}
		states = append(states, afterCalls)
	}
	return states
}

// plainCalls is the input of plain_steps.c.
func plainCalls(d *drive) string {
	var text strings.Builder
	for _, segments := range d.Calls {
		fmt.Fprintln(&text, len(segments))
		for _, segment := range segments {
			ramp := 0
			if segment["ramp"] == true {
				ramp = 1
			}
			fmt.Fprintln(&text, segment["nsteps"], ramp, strings.Trim(fmt.Sprint(segment["ctrl"]), "[]"))
		}
	}
	return text.String()
}
