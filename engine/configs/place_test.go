package configs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

const withPlaces = `{"mocap":{"a.b":{"pos":[{"normal":[0,1]},0,0]}},"friction":{"peg":"[1,0,0]"},"set":{"body:x.mass":2},
	"params":{"z":1,"v1.5":{"k":1},"noise":{"uniform":[0,1]},"rows":[[1,2]]}}`

func TestAValueGoesToItsPlaceAndMovesNoDraw(t *testing.T) {
	base := template(t, withPlaces).WithSeed(7)
	_, drawn := draw(t, base)
	for name, want := range map[string]string{
		"params.gains.press_N":    `"rows":[[1,2]],"gains":{"press_N":5}}`,
		"params.z":                `"params":{"z":5,`,
		"params.v1.5.k":           `"v1.5":{"k":5}`,
		"params.rows[0][1]":       `"rows":[[1,5]]`,
		"mocap.a.b.pos[2]":        `,0,5]}}`,
		"friction.peg[1]":         `"peg":[1,5,0]`,
		"set.body:tool.mass":      `"body:tool.mass":5`,
		"set.actuator:*.kp.scale": `"actuator:*.kp":{"scale":5}`,
		"force_noise_std":         `"force_noise_std":5`,
	} {
		place, err := base.Place(name)
		require.NoError(t, err)
		edited, err := base.With(place, []byte("5"))
		require.NoError(t, err)
		require.Equal(t, "5", string(edited.At(place)))
		config, again := draw(t, edited)
		require.Contains(t, string(config.JSON()), want)
		require.Equal(t, drawn, again)
	}
}

func TestAWrongPlaceIsRefused(t *testing.T) {
	base := template(t, withPlaces)
	set := func(name string) (configs.Template, error) {
		place, err := base.Place(name)
		if err != nil {
			return base, err
		}
		return base.With(place, []byte("-1"))
	}
	for name, want := range map[string]string{
		"z":                       "The config has: mocap.a.b.pos[0], ",
		"seed":                    "it must start with one of keyframe, friction,",
		"params":                  "a name must follow params",
		"params.a..b":             "a name must follow params.a",
		"friction.peg[01]":        "an index is written as in pos[0]",
		"friction.peg[3]":         "friction.peg is [1,0,0], which has no [3]",
		"friction.peg[0]":         "at least 0",
		"friction.hole[0]":        "the config has no list at friction.hole",
		"set.body:x.mass.scale":   "set.body:x.mass is 2, which has no scale",
		"params.noise.uniform[1]": "can only be replaced whole",
	} {
		_, err := set(name)
		require.ErrorContains(t, err, want, name)
	}
}
