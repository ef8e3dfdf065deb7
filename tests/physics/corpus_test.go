package physics

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestThePandaSurvivesAKillAndOutlivesItsFiles(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	source, home := harness.Model(t, "franka_emika_panda"), harness.NewHome(t)
	require.NoError(t, os.CopyFS(home.Path("panda"), os.DirFS(source)))
	home.Env = append(home.Env, "XDG_CACHE_HOME="+home.Path("cache"))
	server := home.Start()
	drive := func(s session, move int) *harness.Reply {
		target := object{"actuator1": 0.2 * float64(move), "actuator4": -1.5 + 0.1*float64(move), "actuator8": 255 * (move % 2)}
		return s.do("step", object{"segments": []object{{"nsteps": 150, "ctrl": target, "ramp": true}, {"nsteps": 50}}, "precision": 17})
	}
	var uninterrupted []*harness.Reply
	for _, id := range []string{"twin", "robot"} {
		s := open(server, id, object{"file_path": "panda/panda.xml"})
		s.do("reset", object{"keyframe": "home"})
		for move := range map[string]int{"twin": 6, "robot": 3}[id] {
			uninterrupted = append(uninterrupted, drive(s, move))
		}
	}
	require.InDelta(t, 1.0, uninterrupted[5].Number("qpos", 0), 0.1, "the arm follows its commands")
	server.Kill()
	require.NoError(t, os.RemoveAll(home.Path("panda")))

	server = home.Start()
	for move := 3; move < 6; move++ {
		reply := drive(session{server, "robot"}, move)
		require.Equal(t, uninterrupted[move].StateHash, reply.StateHash)
		require.Equal(t, strings.Replace(uninterrupted[move].Text, "twin", "robot", 1), reply.Text)
	}
	server.Kill()
	require.DirExists(t, home.Path("cache"))
	require.NoError(t, os.RemoveAll(home.Path("cache")))
	home.MustRun("verify", home.Store)
	require.EqualValues(t, 2*6*200, home.Replays())
}

func TestOurOwnModelsMatchPlainStepping(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	var paths []string
	for _, pattern := range []string{"../../samples/*.xml", "../../engine/testdata/*.xml"} {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found)
		for _, path := range found {
			path, err = filepath.Abs(path)
			require.NoError(t, err)
			paths = append(paths, path)
		}
	}
	driveAndCompare(t, paths, 100)
}

func TestPublicModelsMatchPlainStepping(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	paths := strings.Fields(`franka_emika_panda/scene.xml franka_emika_panda/panda.xml wonik_allegro/scene_right.xml so_arm100/so100.urdf
		mujoco/humanoid/humanoid.xml dm_control/quadruped.xml dm_control/ball_in_cup.xml gymnasium/ant.xml gymnasium/inverted_double_pendulum.xml
		mujoco/tendon_arm/arm26.xml mujoco/sleep/dominos.xml mujoco/flex/flag.xml mujoco/flex/trilinear.xml mujoco/plugin/actuator/pid.xml
		mujoco/plugin/elasticity/cable.xml mujoco/adhesion/active_adhesion.xml mujoco/car/car.xml mujoco/balloons/balloons.xml
		mujoco/replicate/newton_cradle.xml peg/peg.xml`)
	for i, path := range paths {
		paths[i] = harness.Model(t, path)
	}
	driveAndCompare(t, paths, harness.Scale(70, 1500))
}

// drive is one model's calls, and the state after each.
type drive struct {
	Path   string
	Calls  [][]object
	states [][]float64
	body   string // one that can be guarded, if there is any
	ranges [][2]float64
	hash   string
}

// driveAndCompare steps each model under changing controls, plain and guarded by turns, with reads and a kill between.
func driveAndCompare(t *testing.T, paths []string, stepsPerCall int) {
	const seed = 1
	t.Log("seed", seed)
	random, home := rand.New(rand.NewPCG(seed, 0)), harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_MAX_SESSIONS=64")
	server, drives := home.Start(), make([]*drive, len(paths))
	for i, path := range paths {
		drives[i] = newDrive(server, open(server, fmt.Sprint(i), object{"file_path": path, "plain_urdf": true}), path)
	}
	const calls = 6
	for call := range calls {
		if call == calls/2 {
			server.Kill()
			server = home.Start()
		}
		for i, d := range drives {
			s := session{server, fmt.Sprint(i)}
			read := s.do("get_state", object{"include": []string{"sensors", "bodies", "contacts"}})
			if call > 0 {
				require.Equal(t, d.hash, read.StateHash, d.Path)
			}
			segments := []object{d.segment(random, 9, false), d.segment(random, stepsPerCall-9, call%3 > 0)}
			if call%2 == 1 && d.body != "" {
				d.hash = s.do("step_guarded", object{"body_name": d.body, "force_limit": 1e12, "segments": segments}).StateHash
			} else {
				d.hash = s.do("step", object{"segments": segments}).StateHash
			}
			if d.Calls = append(d.Calls, segments); call%3 == 1 || call == calls-1 { // a snapshot is a checkpoint, so not just before the kill
				d.states = append(d.states, s.state())
			} else {
				d.states = append(d.states, nil)
			}
		}
	}
	server.Kill()
	require.EqualValues(t, len(paths)*calls*stepsPerCall, home.Replays())

	expected := plainStates(t, drives)
	for i, d := range drives {
		for call, state := range d.states {
			if state != nil {
				requireSameBits(t, expected[i][call], state, fmt.Sprint(d.Path, " after call ", call))
			}
		}
	}
}

func newDrive(server *harness.Server, s session, path string) *drive {
	var info struct {
		Bodies    []string
		Actuators []struct {
			CtrlRange   *[2]float64
			InputRanges []*[2]float64 `json:"input_ranges"`
		}
	}
	s.do("model_info", nil).Into(&info)
	d := &drive{Path: path}
	for _, actuator := range info.Actuators {
		if actuator.InputRanges == nil {
			actuator.InputRanges = []*[2]float64{actuator.CtrlRange}
		}
		for _, limits := range actuator.InputRanges {
			if limits == nil {
				limits = &[2]float64{-0.03, 0.03}
			}
			d.ranges = append(d.ranges, *limits)
		}
	}
	for _, body := range info.Bodies[1:min(5, len(info.Bodies))] {
		if d.body == "" && !server.Send("get_wrench", s.with(object{"body_name": body}), nil).IsError {
			d.body = body
		}
	}
	return d
}

func (d *drive) segment(random *rand.Rand, steps int, ramp bool) object {
	ctrl := make([]float64, len(d.ranges))
	for i, limits := range d.ranges {
		ctrl[i] = limits[0] + random.Float64()*(limits[1]-limits[0])
	}
	return object{"nsteps": steps, "ctrl": ctrl, "ramp": ramp}
}
