package configs_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

func parseTemplate(text string) (configs.Template, error) {
	var call struct {
		Config configs.Template `json:"config"`
	}
	err := args.Decode([]byte(`{"config":`+text+`}`), &call)
	return call.Config, err
}

func template(t testing.TB, text string) configs.Template {
	t.Helper()
	parsed, err := parseTemplate(text)
	require.NoError(t, err)
	return parsed
}

func draw(t testing.TB, r configs.Template) (configs.Config, []configs.Drawn) {
	t.Helper()
	config, drawn, err := r.Draw()
	require.NoError(t, err)
	return config, drawn
}

func TestDrawsHaveTheStatedDistributions(t *testing.T) {
	t.Parallel()
	r := template(t, `{"params":{"a":{"uniform":[2,6]},"b":{"log_uniform":[0.01,100]},"c":{"normal":[3,2]},"d":{"choice":[0,1,2,3]}}}`)
	const count = 4000
	var samples [4][]float64
	for seed := range int64(count) {
		_, drawn := draw(t, r.WithSeed(seed))
		for i := range samples {
			value, err := strconv.ParseFloat(string(drawn[i].Value), 64)
			require.NoError(t, err)
			samples[i] = append(samples[i], value)
		}
	}
	covariance := 0.0
	for i := range count {
		covariance += (samples[0][i] - 4) * (samples[2][i] - 3) / count
	}
	require.InDelta(t, 0, covariance, 0.15)
	for i, cumulative := range []func(float64) float64{
		func(x float64) float64 { return (x - 2) / 4 },
		func(x float64) float64 { return (math.Log10(x) + 2) / 4 },
		func(x float64) float64 { return math.Erfc((3-x)/2/math.Sqrt2) / 2 },
	} {
		slices.Sort(samples[i])
		for rank, x := range samples[i] {
			require.InDelta(t, float64(rank)/count, cumulative(x), 1.95/math.Sqrt(count), "Kolmogorov-Smirnov at 0.1%%, sample %d", i)
		}
	}
	slices.Sort(samples[3])
	for option := range 4 {
		require.InDelta(t, option*count/4, slices.Index(samples[3], float64(option)), 100)
	}
}

func TestADrawDependsOnlyOnItsSeedAndPlace(t *testing.T) {
	t.Parallel()
	alone, _ := draw(t, template(t, `{"seed":5,"friction":{"b":[{"uniform":[0,1]},0,0]}}`))
	among, drawn := draw(t, template(t, `{"force_noise_std":{"uniform":[0,1]},
		"friction":"{\"b\":[{\"uniform\":[\"0\",1]},0,0],\"a\":[{\"uniform\":[0,1]},0,0]}"}`).WithSeed(5))
	require.Equal(t, alone.Friction["b"], among.Friction["b"])
	require.NotEqual(t, among.Friction["a"], among.Friction["b"])
	places := []string{drawn[0].Place, drawn[1].Place, drawn[2].Place}
	require.Equal(t, []string{"friction.a[0]", "friction.b[0]", "force_noise_std"}, places)
}

func TestWhatIsNoDistributionIsKept(t *testing.T) {
	t.Parallel()
	config, _ := draw(t, template(t, `{"joint_offsets":{"normal":1},"keyframe":{"choice":["home"]},"metadata":{"a":{"uniform":[0,1]}},
		"params":{"n":{"choice":[3]},"s":{"choice":["[1]"]},"l":{"choice":[[1,2.0]]},"plane":{"normal":[0,0,1]},
		"f":{"choice":[{"uniform":[2,2]}]}}}`))
	const expected = `{"keyframe":"home","joint_offsets":{"normal":1},` +
		`"params":{"n":3,"s":"[1]","l":[1,2.0],"plane":{"normal":[0,0,1]},"f":2.0},"metadata":{"a":{"uniform":[0,1]}}}`
	require.Equal(t, expected, string(config.JSON()))
	again, drawn := draw(t, template(t, expected))
	require.Empty(t, drawn, "a trial records its config as arguments, which replay reads as a template")
	require.Equal(t, expected, string(again.JSON()))
}

func TestBadDistributionsAreRefused(t *testing.T) {
	t.Parallel()
	for text, phrase := range map[string]string{
		`{"seed":{"choice":[1,2]}}`:                      "config.seed: cannot be drawn",
		`{"friction":{"a":[{"uniform":[-1,1]},0,0]}}`:    "config.friction.a[0]: must be at least 0",
		`{"friction":{"a":{"uniform":[0,1]}}}`:           "config.friction.a: expected a list",
		`{"joint_offsets":{"a":{"uniform":[2,1]}}}`:      "2 is above 1",
		`{"joint_offsets":{"a":{"normal":[0,-1]}}}`:      "at least 0",
		`{"joint_offsets":{"a":{"normal":[0,1,2]}}}`:     "two numbers",
		`{"joint_offsets":{"a":{"choice":[1,"x"]}}}`:     "expected a number",
		`{"params":{"a":{"log_uniform":[0,1]}}}`:         "above 0",
		`{"params":{"a":{"choice":[]}}}`:                 "at least one",
		`{"params":{"a":{"normal":{"choice":[[0,1]]}}}}`: "two numbers",
	} {
		_, err := parseTemplate(text)
		require.ErrorContains(t, err, phrase, text)
	}
	wide := template(t, `{"friction":{"a":[{"normal":[0.1,1]},0,0]}}`)
	for seed := int64(0); ; seed++ {
		if _, _, err := wide.WithSeed(seed).Draw(); err != nil {
			require.ErrorContains(t, err, "config.friction.a[0]: must be at least 0")
			require.ErrorContains(t, err, fmt.Sprint("drawn under seed ", seed))
			break
		}
	}
}

func TestATemplateMergesNameByName(t *testing.T) {
	t.Parallel()
	base, _ := draw(t, template(t, `{"seed":4,"force_noise_std":1,"joint_offsets":{"a":1,"b":2},"params":{"z":1,"y":2}}`))
	changes := template(t, `{"force_noise_std":0,"joint_offsets":{"b":3},"params":{"x":{"uniform":[0,1]},"z":5}}`)
	config, drawn, err := changes.Over(base)
	require.NoError(t, err)
	_, underBaseSeed := draw(t, changes.WithSeed(4))
	require.Equal(t, underBaseSeed, drawn)
	expected := `{"seed":4,"joint_offsets":{"a":1,"b":3},"params":{"z":5,"y":2,"x":` + string(drawn[0].Value) + `}}`
	require.Equal(t, expected, string(config.JSON()))
	require.Equal(t, 2.0, base.JointOffsets["b"])

	config, _, err = template(t, `{"seed":0}`).Over(base)
	require.NoError(t, err)
	require.Zero(t, config.Seed)
	require.Equal(t, "joint_offsets", changes.StartKey())
}

func BenchmarkDraw(b *testing.B) {
	r := template(b, `{"mocap":{"s":{"pos":[{"normal":[0.5,0.001]},{"normal":[0,0.001]},0.15]}},
		"friction":{"plug":[{"uniform":[0.15,0.8]},0.005,0.0001]},"params":{"latency":{"choice":[0,1,2]}}}`)
	for seed := int64(0); b.Loop(); seed++ {
		_, _, _ = r.WithSeed(seed).Draw()
	}
}

func TestAConfigsHashIgnoresSpellingAndMetadata(t *testing.T) {
	t.Parallel()
	hash := func(text string) string {
		config, err := configs.Parse([]byte(text))
		require.NoError(t, err)
		return config.Hash().String()
	}
	plain := hash(`{"ctrl_bias":{"a":1,"b":0}}`)
	require.Equal(t, plain, hash(`{"seed":0,"friction":{},"force_noise_std":0,"metadata":{"x":1},"ctrl_bias":{"b":-0.0,"a":["1.0"]}}`))
	require.NotEqual(t, hash(`{"seed":9007199254740992}`), hash(`{"seed":9007199254740993}`))
}
