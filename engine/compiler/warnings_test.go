package compiler_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// pipe is a mesh asset: an upright tube whose bore is 20 mm.
func pipe() string {
	const sides = 24
	var vertices, faces strings.Builder
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / sides)
		for k, corner := range [][2]float64{{0.01, 0}, {0.02, 0}, {0.02, 0.03}, {0.01, 0.03}} {
			fmt.Fprintln(&vertices, corner[0]*cos, corner[0]*sin, corner[1])
			here, next := 4*i, 4*((i+1)%sides)
			fmt.Fprintln(&faces, here+k, next+k, next+(k+1)%4, here+k, next+(k+1)%4, here+(k+1)%4)
		}
	}
	return `<asset><mesh name="pipe" vertex="` + vertices.String() + `" face="` + faces.String() + `"/></asset>`
}

func TestEachFaultIsWarnedOfAndItsCureIsNot(t *testing.T) {
	t.Parallel()
	const (
		floor = `<worldbody><geom type="plane" size="1 1 1"/><body name="box" pos="0 0 %s"><freejoint/><geom type="box" size=".1 .1 .1"/></body></worldbody>`
		peg   = `<worldbody><geom type="mesh" mesh="pipe"/><body pos="0 0 .2"><freejoint/><geom name="peg" type="cylinder" size="%s .05"/></body></worldbody>`
		servo = `<option timestep=".005" %s/><worldbody><body><joint name="j"/><geom size=".02"/></body></worldbody><actuator><position name="a" joint="j" %s/></actuator>`
		key   = `<worldbody><body><joint/><geom size=".1"/></body><body name="cube" pos="1 0 0"><freejoint/><geom size=".1"/></body></worldbody>
<keyframe><key name="home" qpos="1 %s 0 0 1 0 0 0"/></keyframe>`
	)
	for phrase, c := range map[string]struct{ faulty, sound string }{
		`"world" and "box" by 20.0 mm`: {fmt.Sprintf(floor, ".08"), fmt.Sprintf(floor, ".0995")},
		`mesh "pipe" has one about 2`:  {pipe() + fmt.Sprintf(peg, ".0098"), pipe() + fmt.Sprintf(peg, ".013")},
		`actuator "a" on joint "j"`:    {fmt.Sprintf(servo, "", `kp="1"`), fmt.Sprintf(servo, "", `kp=".8"`)},
		"too stiff":                    {fmt.Sprintf(servo, "", `kp="500" kv="5"`), fmt.Sprintf(servo, `integrator="implicitfast"`, `kp="500" kv="5"`)},
		`origin: "cube"`:               {fmt.Sprintf(key, "0"), fmt.Sprintf(key, "2")},
	} {
		settings := cached(t)
		for range 2 { // the second comes from the cache
			loaded, err := load(t, settings, text("<mujoco>"+c.faulty+"</mujoco>"))
			require.NoError(t, err)
			require.Len(t, loaded.Warnings, 1, phrase)
			require.Contains(t, loaded.Warnings[0], phrase)
		}
		require.Empty(t, build(t, text("<mujoco>"+c.sound+"</mujoco>")).Warnings, phrase)
	}
}

func TestActuatorsThatMuJoCoIgnoresAreReported(t *testing.T) {
	t.Parallel()
	loaded := build(t, text(robot(`<mujoco><actuator><motor joint="b"/></actuator></mujoco>`,
		link("a", 1), link("b", 1), joint("revolute", "a", "b", "0 0 1"))))
	require.Regexp(t, `ignores <actuator>.*actuators: "position"`, loaded.Warnings[0])
}

func TestAKeyframeThatAnAddedBodyShiftsIsWarnedOf(t *testing.T) {
	t.Parallel()
	const (
		arm  = `<worldbody><body pos="0 0 1"><joint/><geom size=".1"/></body></worldbody><keyframe><key name="home" qpos="%s"/></keyframe>`
		cube = `<worldbody><body name="cube" pos="1 0 .5"><freejoint/><geom size=".05"/></body></worldbody>`
	)
	scene := func(qpos string) []string {
		return build(t, text("<mujoco>"+cube+fmt.Sprintf(arm, qpos)+"</mujoco>")).Warnings
	}
	for _, qpos := range []string{".5", "0"} {
		warnings := scene(qpos)
		require.Len(t, warnings, 1)
		require.Regexp(t, `\(home\).*"cube".*after the robot`, warnings[0])
	}
	require.Empty(t, scene("1 0 .5 1 0 0 0 .5"))
	require.Empty(t, scene("2 0 .5 1 0 0 0"), "a keyframe may place the cube alone")
}
