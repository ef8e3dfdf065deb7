package engine_test

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// memoryBytes gives the address space too, which shows a lost arena whose pages were never touched.
func memoryBytes(t *testing.T) (mapped, resident int) {
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	_, err = fmt.Sscan(string(text), &mapped, &resident)
	require.NoError(t, err)
	return mapped * os.Getpagesize(), resident * os.Getpagesize()
}

// This test is not parallel, so it has the process to itself.
func TestLoadingAndClosingLeavesNoCMemory(t *testing.T) {
	settings := compiler.DefaultSettings()
	settings.CacheDir = t.TempDir()
	library := compiler.NewLibrary(settings)
	models := []string{fixtureXML(t, "sleep"), fixtureXML(t, "delays"), crowd("200K")}
	cycle := func(times int) {
		for i := range times {
			input := compiler.Input{Path: "m.xml", Text: []byte(models[i%len(models)])}
			loaded, err := library.Load(t.Context(), input, func(content.Hash) bool { return true })
			require.NoError(t, err)
			sim, err := engine.NewSim(loaded.Model, configs.Config{})
			require.NoError(t, err)
			apply(t, sim, setting(t, `"body:*.ipos":{"add":1e-3}`))
			_, err = sim.Apply(steps(30), nil)
			require.Equal(t, i%len(models) == 2, err != nil, "only the crowd runs out of memory")
			sensors(t, sim) // makes the woken copy
			sim.Close()
			sim.Close()
			loaded.Release()
			library.Close() // the next load is from the disk cache
		}
	}
	cycle(60)
	mappedBefore, residentBefore := memoryBytes(t)
	cycle(240)
	mapped, resident := memoryBytes(t)
	require.Less(t, resident-residentBefore, 8<<20, "one mjData lost in each cycle would be more")
	require.Less(t, mapped-mappedBefore, 1<<30)
}
