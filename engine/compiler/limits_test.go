package compiler_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
)

const replicas = `<mujoco><worldbody><replicate count="100"><replicate count="100"><replicate count="100">
<geom size="1" contype="0" conaffinity="0"/></replicate></replicate></replicate></worldbody></mujoco>`

func TestEachLimitIsNamed(t *testing.T) {
	t.Parallel()
	texture := func(side string) string {
		return `<mujoco><asset><texture name="t" type="2d" builtin="flat" width="` + side + `" height="` + side + `"/></asset></mujoco>`
	}
	// With no tolerance, the solver takes all its iterations.
	const slowStep = `<mujoco><option solver="PGS" iterations="100000" tolerance="0"/><worldbody><geom type="plane" size="99 99 1"/>
<replicate count="300" offset=".19 0 0"><body pos="0 0 .09"><freejoint/><geom type="box" size=".1 .1 .1" condim="6"/></body></replicate></worldbody></mujoco>`
	for name, c := range map[string]struct {
		xml, phrase string
		set         func(*compiler.Settings)
	}{
		"memory":        {texture("20000"), "200 MB of memory (" + compiler.MemorySetting, nil},
		"compiled size": {texture("1000"), "the limit is 1 MB (" + compiler.ModelSizeSetting, func(s *compiler.Settings) { s.MaxCompiledBytes = 1 << 20 }},
		"compile time":  {replicas, "200ms (" + compiler.CompileTimeSetting, func(s *compiler.Settings) { s.MaxCompileTime, s.MaxMemoryBytes = 200*time.Millisecond, 1<<30 }},
		"step time":     {slowStep, "20ms (" + compiler.StepTimeSetting, func(s *compiler.Settings) { s.MaxStepTime = 20 * time.Millisecond }},
		"iterations":    {`<mujoco><option iterations="2000000000"/></mujoco>`, "the limit is 100000", nil},
		"zero timestep": {`<mujoco><option timestep="0"/></mujoco>`, "timestep", nil},
		"backward time": {`<mujoco><option timestep="-1"/></mujoco>`, "timestep", nil},
		"NaN timestep":  {`<mujoco><option timestep="nan"/></mujoco>`, "timestep", nil},
	} {
		t.Run(name, func(t *testing.T) {
			settings := compiler.DefaultSettings()
			if settings.MaxMemoryBytes = 200 << 20; c.set != nil {
				c.set(&settings)
			}
			require.ErrorContains(t, loadText(t, settings, c.xml), c.phrase)
		})
	}
}

func TestTheSizeOfTheSourcesIsLimitedCachedOrNot(t *testing.T) {
	t.Parallel()
	padding := "<!--" + strings.Repeat(" ", 600<<10) + "-->"
	top, settings := filepath.Join(files{"a.xml": including("b.xml") + padding, "b.xml": part + padding}.write(t), "a.xml"), cached(t)
	mustLoad(t, settings, top)
	settings.MaxSourceBytes = 1 << 20
	_, err := load(t, settings, compiler.Input{Path: top})
	require.ErrorContains(t, err, "1 MB ("+compiler.SourceSizeSetting)
}

func TestAModelThatCrashesMuJoCoCostsOnlyTheCompiler(t *testing.T) {
	t.Parallel()
	dir := files{
		"self.xml":   `<mujoco><asset><model name="m" file="self.xml"/></asset></mujoco>`,
		"ground.xml": `<mujoco><asset><hfield name="h" nrow="50000" ncol="50000" size="1 1 1 1"/></asset></mujoco>`,
	}.write(t)
	settings := compiler.DefaultSettings()
	settings.MaxMemoryBytes = 200 << 20
	for _, name := range []string{"self.xml", "ground.xml"} {
		_, err := load(t, settings, compiler.Input{Path: filepath.Join(dir, name)})
		require.Error(t, err)
		require.Regexp(t, "MuJoCo crashed on this model|"+compiler.MemorySetting, err.Error())
	}
	require.NoError(t, loadText(t, settings, part))
}

// MuJoCo checks little of an MJB file, and some flipped bits crash it.
func TestADamagedMJBLoadsOrIsRefused(t *testing.T) {
	t.Parallel()
	const seed, flips, headerBytes = 1, 12, 1000
	t.Log("seed", seed)
	random, settings, refused := rand.New(rand.NewPCG(seed, 0)), compiler.DefaultSettings(), 0
	settings.MaxMemoryBytes = 200 << 20
	whole := mustLoad(t, settings, "../testdata/delays.xml").MJB()
	for i := range flips {
		mjb := slices.Clone(whole)
		mjb[random.IntN([]int{headerBytes, len(mjb)}[i%2])] ^= 1 << random.IntN(8)
		if _, err := load(t, settings, compiler.Input{Path: "a.mjb", Text: mjb}); err != nil {
			require.NotEmpty(t, err.Error())
			refused++
		}
	}
	require.Positive(t, refused)
}

func TestAModelThatWouldCrashAtItsFirstContactIsRefused(t *testing.T) {
	t.Parallel()
	const cloth = `<mujoco><option integrator="implicitfast" solver="CG" jacobian="auto"/><worldbody><geom type="plane" size="1 1 .1"/>
<flexcomp name="f" type="grid" pos="0 0 1" count="3 3 1" spacing=".05 .05 .05" dim="2" radius=".01">
<elasticity young="1e4" thickness=".01" elastic2d="both"/><contact passive="true" selfcollide="none"/></flexcomp></worldbody></mujoco>`
	require.ErrorContains(t, loadText(t, compiler.DefaultSettings(), cloth), `jacobian="sparse"`)
	require.NoError(t, loadText(t, compiler.DefaultSettings(), strings.Replace(cloth, "auto", "sparse", 1)))
}

func TestCompilingCanBeCancelled(t *testing.T) {
	t.Parallel()
	reason := errors.New("the caller left")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, reason)
	defer cancel()
	_, err := compiler.NewLibrary(compiler.DefaultSettings()).Load(ctx, compiler.Input{Path: "a.xml", Text: []byte(replicas)}, nil)
	require.Equal(t, reason, err)
}
