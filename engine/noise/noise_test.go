package noise_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const sampledSeeds = 10_000

// noiseSamples has, for each seed, a noise value and a draw from each kind of distribution.
func noiseSamples(t *testing.T) (samples []float64) {
	var r configs.Template
	require.NoError(t, r.ReadObject([]byte(
		`{"params":{"a/b":[{"uniform":[-1,3]},{"log_uniform":[1e-9,70]},{"normal":[0.5,0.1]},{"choice":[4,5,6]}]}}`)))
	for seed := range int64(sampledSeeds) {
		samples = append(samples, noise.At(seed-5, 7, noise.Sensors, 3, "").Gaussian())
		_, drawn, err := r.WithSeed(seed - 5).Draw()
		require.NoError(t, err)
		for _, d := range drawn {
			samples = append(samples, testkit.Must(strconv.ParseFloat(string(d.Value), 64)))
		}
	}
	return samples
}

func TestNoiseHasTheSameBitsEverywhere(t *testing.T) {
	t.Parallel()
	require.Equal(t, "54417bf62d5731206448d42854841b40571894ee78545856f95752324a3bfb7b", content.Sum(testkit.Must(binary.Append(nil, binary.LittleEndian, noiseSamples(t)))).String())
}

func TestNoiseIsWhatTheManualSays(t *testing.T) {
	t.Parallel()
	formulas := testkit.Must(os.ReadFile("../../docs/noise.py"))
	printed, err := exec.Command(testkit.Python(t), "-c", string(formulas)+fmt.Sprintf(`
for seed in range(-5, %d - 5):
    print(noise(1.0, 2, seed, 7, 3, ""))
    for i, (kind, values) in enumerate(dict(uniform=[-1, 3], log_uniform=[1e-9, 70], normal=[0.5, 0.1], choice=[4, 5, 6]).items()):
        print(draw(kind, values, seed, f"/params/a~1b/{i}"))`, sampledSeeds)).CombinedOutput()
	require.NoError(t, err, string(printed))
	samples, lines := noiseSamples(t), strings.Fields(string(printed))
	require.Len(t, lines, len(samples))
	for i, line := range lines {
		require.Equal(t, testkit.Must(strconv.ParseFloat(line, 64)), samples[i], "sample %d", i)
	}
}

func TestNoiseIsWithinRoundingOfTheFirstFormats(t *testing.T) {
	t.Parallel()
	for seed := range int64(sampledSeeds) {
		random := noise.At(seed, 0, noise.Joints, 0, "")
		require.InDelta(t, random.UnportableGaussian(), random.Gaussian(), 5e-15)
	}
}
