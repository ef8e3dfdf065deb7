package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryColumnsNameIsASignal(t *testing.T) {
	t.Parallel()
	const arm = `<body name="a.b" pos="1 2 3"><joint name="a.b:c" type="ball"/><geom size=".1" pos=".1 0 0"/></body>`
	for model, names := range map[string][]string{
		world(restingBox + arm): {"qpos", "qvel", "mass_matrix", "body:a.b", "body:a.b.pos", "geom:box.jacobian", "wrench:subject"},
		fixtureXML(t, "inputs"): {"ctrl"},
	} {
		sim := start(t, compile(t, model))
		apply(t, sim, steps(20))
		read := func(name string) []float64 {
			signal, err := sim.Signal(name)
			require.NoError(t, err)
			values, err := sim.Read(signal)
			require.NoError(t, err)
			return slices.Clone(values)
		}
		for _, name := range names {
			whole := read(name)
			signal, _ := sim.Signal(name)
			for i, column := range slices.Concat(signal.Columns(), signal.Labels()) {
				require.Equal(t, []float64{whole[i%len(whole)]}, read(column), column)
			}
		}
	}
}

func TestAWrongElementOfASignalIsNamed(t *testing.T) {
	t.Parallel()
	sim := start(t, compile(t, world(restingBox)))
	for name, phrase := range map[string]string{
		"body:subject.pos.w":    `has no part "w". Valid: x, y, z`,
		"body:subject.w":        `has no field "w"`,
		"body:subject.mat.x":    "as in body:subject.mat[0]",
		"body:subject.mat[0,3]": "from 0 to 2",
		"body:object.pos.z":     `unknown body "object`,
		"ctrl[0]":               "no numbers",
	} {
		_, err := sim.Signal(name)
		require.ErrorContains(t, err, phrase)
	}
}
