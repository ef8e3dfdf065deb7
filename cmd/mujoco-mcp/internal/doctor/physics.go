package doctor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

// This file compares the server with MuJoCo's own stepping and sensors, which a later version may have changed.

// motion is a sample under a constant control. Its body is guarded and measured.
type motion struct {
	sample, body string
	ctrl         []float64
	// addition is an element that is added to the sample's XML, or empty.
	addition string
}

// stepsEachSide is taken before a motion's snapshot is restored, and again after. By then the box is asleep.
const stepsEachSide = 500

func motions() []motion {
	all := []motion{
		{sample: "pendulum", body: "pole", ctrl: []float64{1}},
		{sample: "cartpole", body: "pole", ctrl: []float64{2}, addition: `<contact><pair geom1="floor" geom2="pole"/></contact>`},
		{sample: "arm2", body: "forearm", ctrl: []float64{1, -0.3}},
		{sample: "box_drop", body: "box", addition: `<option><flag sleep="enable"/></option>`},
	}
	for _, integrator := range mujoco.Integrators() {
		// The peg slides over the chamfer, and presses on a wall and on the floor.
		all = append(all, motion{
			sample: "peg", body: "peg", ctrl: []float64{0.001, 0, -0.027}, addition: `<option integrator="` + integrator + `"/>`,
		})
	}
	return all
}

// readings pairs signals of a body with the sensors by which MuJoCo measures the same. %s is the body.
var readings = []struct{ signal, sensor string }{
	{"body:%s.pos", `<framepos objtype="xbody" objname="%s"/>`},
	{"body:%s.quat", `<framequat objtype="xbody" objname="%s"/>`},
	{"body:%s.linvel", `<framelinvel objtype="xbody" objname="%s"/>`},
	{"body:%s.angvel", `<frameangvel objtype="xbody" objname="%s"/>`},
	{"body:%s.com", `<subtreecom body="%s"/>`},
	{"wrench:%s", `<contact subtree2="%s" reduce="netforce" data="force"/>`},
}

func (d *doctor) physics(ctx context.Context) (string, error) {
	for _, m := range motions() {
		if err := d.compare(ctx, m); err != nil {
			return "", fmt.Errorf("on the sample %s: %w. Do not rely on this build; one with MuJoCo %s is tested",
				strings.TrimSpace(m.sample+" "+m.addition), err, mujoco.TestedVersion)
		}
	}
	return fmt.Sprintf("the samples step as under mj_step, bit for bit, and read as MuJoCo's sensors do (%s)",
		strings.Join(mujoco.Integrators(), ", ")), nil
}

func (d *doctor) compare(ctx context.Context, m motion) error {
	sample, err := samples.XML(m.sample)
	if err != nil {
		return err
	}
	var sensors string
	var signals []string
	for _, r := range readings {
		sensors, signals = sensors+fmt.Sprintf(r.sensor, m.body), append(signals, fmt.Sprintf(r.signal, m.body))
	}
	xml := strings.Replace(string(sample), "</mujoco>", m.addition+"<sensor>"+sensors+"</sensor></mujoco>", 1)
	ours, err := d.serverResult(ctx, xml, m, signals)
	if err != nil {
		return err
	}
	theirs, err := plainResult(xml, m.ctrl)
	if err != nil {
		return err
	}
	if !slices.Equal(ours.Qpos, theirs.qpos) || !slices.Equal(ours.Qvel, theirs.qvel) {
		return fmt.Errorf("the server steps to qpos %v and qvel %v, and mj_step to %v and %v",
			ours.Qpos, ours.Qvel, theirs.qpos, theirs.qvel)
	}
	for i, signal := range signals {
		want, got := theirs.sensors[len(theirs.sensors)-len(signals)+i], ours.Signals[signal]
		if got = got[:min(len(got), len(want))]; !slices.EqualFunc(got, want, isClose) { // a wrench begins with its force
			return fmt.Errorf("%s reads %v, and MuJoCo's sensor %v", signal, got, want)
		}
	}
	return nil
}

// isClose allows for sums that were taken in another order.
func isClose(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) }

type serverState struct {
	Qpos    []float64            `json:"qpos"`
	Qvel    []float64            `json:"qvel"`
	Signals map[string][]float64 `json:"signals"`
}

// serverResult makes the motion under the guard, with a snapshot restored halfway.
func (d *doctor) serverResult(ctx context.Context, xml string, m motion, signals []string) (state serverState, err error) {
	call := func(tool string, arguments ownserver.Object, reply any) {
		if arguments["session_id"] = "physics"; err == nil {
			_, err = d.server.Call(ctx, tool, arguments, reply)
		}
	}
	steps := ownserver.Object{
		"body_name": m.body, "force_limit": 1e9, "ctrl": m.ctrl, "nsteps": stepsEachSide,
		"include": append([]string{"qpos", "qvel"}, signals...), "precision": 17,
	}
	var snapshot jsontext.Value
	call(calls.LoadName, ownserver.Object{"xml_string": xml, "replace": true}, nil)
	call(calls.StepGuarded.Name, steps, nil)
	call(calls.GetSnapshot.Name, ownserver.Object{}, &snapshot)
	call(calls.Restore.Name, ownserver.Object{"snapshot": snapshot}, nil)
	call(calls.StepGuarded.Name, steps, &state)
	return state, err
}

type plainState struct {
	qpos, qvel []float64
	sensors    [][]float64
}

// plainResult makes the motion in this process, by mj_step alone.
func plainResult(xml string, ctrl []float64) (*plainState, error) {
	const path = "/sample.xml"
	model, err := mjspec.Compile(path, []string{path}, func(string) ([]byte, bool) { return []byte(xml), true })
	if err != nil {
		return nil, err
	}
	defer model.Close()
	sim, err := mujoco.NewSim(model)
	if err != nil {
		return nil, err
	}
	defer sim.Close()
	sim.SetCtrl(ctrl)
	if err := sim.Call(mujoco.WholeStep, 2*stepsEachSide, mujoco.ControlWrites{}); err != nil {
		return nil, err
	}
	view, err := sim.Observe()
	if err != nil {
		return nil, err
	}
	state := &plainState{qpos: slices.Clone(sim.Qpos()), qvel: slices.Clone(sim.Qvel())}
	for _, sensor := range model.Sensors.Items {
		state.sensors = append(state.sensors, slices.Clone(view.SensorData()[sensor.Adr:][:sensor.Dim]))
	}
	return state, nil
}
