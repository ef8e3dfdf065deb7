package syntax

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestParsingLeavesNoCMemory(t *testing.T) {
	testkit.NeedTorture(t)
	line := "x = [" + strings.Repeat("f(a), ", 200) + "]\n"
	residentAfter := func(rounds int) (resident int) {
		for range rounds {
			_, err := Parse(line + line + "y = = " + line)
			require.Error(t, err)
		}
		debug.FreeOSMemory()
		text, err := os.ReadFile("/proc/self/statm")
		require.NoError(t, err)
		_, err = fmt.Sscan(string(text), new(int), &resident)
		require.NoError(t, err)
		return resident * os.Getpagesize()
	}
	before := residentAfter(100)
	require.Less(t, residentAfter(400)-before, 8<<20, "one tree lost in each round would be more")
}
