package errata

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

const (
	fromtoHost = `<mujoco><worldbody><body name="l"><joint/><geom size=".05"/>` +
		`<frame pos="0 .1 0" euler="0 0 30"><site name="fl" type="capsule" size=".01" fromto="0 0 0 .2 0 0"/></frame></body></worldbody></mujoco>`
	radianHost  = `<mujoco><compiler angle="radian"/><worldbody><body name="l"><joint/><geom size=".05"/></body></worldbody></mujoco>`
	weighedHost = `<mujoco><compiler settotalmass="5"/><worldbody><body name="l"><joint/><geom size=".05"/></body></worldbody></mujoco>`
	offsetPart  = `<mujoco><worldbody><site name="origin"/><body name="p" pos="0 0 .1"><geom size=".02" mass="1"/></body></worldbody></mujoco>`
)

// throughAdapter puts a part on a site whose file has other units and another order of angles than radianHost.
var throughAdapter = []object{
	{"to": "l", "xml_string": `<mujoco><compiler eulerseq="zyx"/><worldbody><site name="fl" pos=".1 0 0" euler="90 90 0"/></worldbody></mujoco>`},
	{"to": "fl", "prefix": "g_", "xml_string": offsetPart},
}

func attaching(to, part string) object {
	return object{"attach": []object{{"to": to, "prefix": "g_", "xml_string": part}}}
}

func TestAPartsOriginIsOnItsSite(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	fromto, _ := load(server, "fromto", fromtoHost, attaching("fl", offsetPart))
	adapted, _ := load(server, "adapter", radianHost, object{"attach": throughAdapter})
	for _, s := range []session{fromto, adapted} {
		require.InDeltaSlice(t, s.read("site:fl"), s.read("site:g_origin"), 1e-12, s.id)
	}
	require.InDeltaSlice(t, []float64{0, 0.1, 0}, fromto.read("body:g_p.pos"), 1e-12)
	require.InDeltaSlice(t, []float64{0.1, 0.1, 0}, adapted.read("body:g_p.pos"), 1e-12)
}

func TestATotalMassIsThatOfItsOwnFile(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start()
	e := exampleNamed(t, "attach_total_mass.json")
	s, _ := load(server, "parts", e.XML, attaching("fl", e.Part))
	require.InDelta(t, 2, s.parameter("body:g_p.mass"), 1e-9)

	s, _ = load(server, "hosts", weighedHost, attaching("l", offsetPart))
	require.InDelta(t, 5, s.parameter("body:l.mass"), 1e-9)
	require.InDelta(t, 1, s.parameter("body:g_p.mass"), 1e-9)

	const everyKindOfMass = `<mujoco><compiler settotalmass="7" boundmass=".2" boundinertia=".0001"/><worldbody>
<body><joint/><geom size=".05" pos=".1 0 0"/><geom size=".01" mass="2" pos="0 .1 0"/><body pos="0 .3 0"/>
<body><joint axis="1 0 0"/><inertial pos="0 .1 0" mass="1" diaginertia=".1 .2 .2"/>
<body><joint axis="0 1 0"/><inertial pos=".2 0 0" mass="3" fullinertia=".3 .2 .2 .01 0 .02"/></body></body></body></worldbody></mujoco>`
	alone, _ := load(server, "alone", everyKindOfMass, nil)
	s, _ = load(server, "attached", `<mujoco/>`, attaching("world", everyKindOfMass))
	require.InDeltaSlice(t, alone.read("mass_matrix"), s.read("mass_matrix"), 1e-9)
}

func TestAPartThatWouldBeFittedOtherwiseIsRefused(t *testing.T) {
	t.Parallel()
	const fitted = `<mujoco><compiler fitaabb="true"/><asset><mesh name="m" vertex="0 0 0 .1 0 0 0 .2 0 0 0 .3"/></asset>` +
		`<worldbody><body><geom type="box" mesh="m"/></body></worldbody></mujoco>`
	server := harness.NewHome(t).Start()
	arguments := attaching("l", fitted)
	arguments["xml_string"] = radianHost
	server.Fail("load_model", arguments, "attach[0]", "fitaabb")
	load(server, "same", strings.Replace(radianHost, `angle="radian"`, `fitaabb="true"`, 1), attaching("l", fitted))
}
