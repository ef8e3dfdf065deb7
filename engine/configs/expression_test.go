package configs_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

func withExpression(t *testing.T, source string) configs.Template {
	return template(t, fmt.Sprintf(`{"force_noise_std":{"expr":%q},
		"params":{"radius":2,"e":3,"gains":{"k":[1,4]},"twice":{"expr":"2 * radius"},"kind":"soft"}}`, source))
}

func TestAnExpressionIsPythonOverTheParams(t *testing.T) {
	for source, want := range map[string]float64{
		"radius * cos(pi / 3)": 1, " math.sqrt(twice) ** 3": 8, "e": 3, `gains.k[1] + gains["k"][0]`: 5,
		"max(7 // 2, abs(-1))": 3, "0.5 if kind == 'soft' and radius > 1 else 9": 0.5,
	} {
		config, drawn := draw(t, withExpression(t, source))
		require.InDelta(t, want, config.ForceNoiseStd, 1e-15, source)
		require.Contains(t, string(config.Params), `"twice":4,`)
		require.Equal(t, []string{"force_noise_std", "params.twice"}, []string{drawn[0].Place, drawn[1].Place})
	}
}

func TestAnExpressionSeesTheDrawsAndTheParamsThatItIsMergedOver(t *testing.T) {
	base, _ := draw(t, template(t, `{"seed":3,"params":{"r":2}}`))
	config, drawn, err := template(t, `{"params":{"a":{"uniform":[0,1]}},"joint_offsets":{"x":{"expr":"r*cos(a)"}}}`).Over(base)
	require.NoError(t, err)
	angle, err := strconv.ParseFloat(string(drawn[1].Value), 64)
	require.NoError(t, err)
	require.InDelta(t, 2*math.Cos(angle), config.JointOffsets["x"], 1e-15)
}

func TestAWrongExpressionIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"raduis":                   `did you mean "radius"? Valid: radius, e, gains, twice, kind. The functions and constants are acos,`,
		"radius *":                 "syntax",
		"x = 1":                    "must be one expression",
		"radius ^ 2":               "write **",
		"sum(x for x in gains)":    "may have only numbers",
		"open('f')":                `"open" is not defined`,
		"kind.upper()":             "TypeError",
		"1 / (radius - 2)":         "ZeroDivisionError",
		"radius > 1":               "must be a number, not bool",
		"inf":                      "must be finite",
		"-radius":                  "must be from 0",
		"len([0] * 10**10)":        "emory",
		"10 ** 10 ** 10":           "past 64 bits",
		strings.Repeat("1+", 9999): "the limit is 1000",
	} {
		_, _, err := withExpression(t, source).Draw()
		require.ErrorContains(t, err, "config.force_noise_std: ")
		require.ErrorContains(t, err, want)
	}
	for text, want := range map[string]string{
		`{"params":{"a":{"expr":"b"},"b":{"expr":"1"}}}`: "must be written before",
		`{"params":{"a":{"choice":[{"expr":"1"},2]}}}`:   "cannot be an option of a choice",
		`{"force_noise_std":{"expr":1}}`:                 "takes a text",
	} {
		_, _, err := template(t, text).Draw()
		require.ErrorContains(t, err, want)
	}
}

func TestUnderOlderRulesAnExpressionInParamsIsData(t *testing.T) {
	config, drawn := draw(t, template(t, `{"params":{"a":{"expr":"not ( Python"}}}`).WithoutExpressions())
	require.Equal(t, `{"a":{"expr":"not ( Python"}}`, string(config.Params))
	require.Empty(t, drawn)
}
