package args_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

type bounded struct {
	Few     []struct{}     `json:"few" most:"3"`
	Named   map[string]int `json:"named" most:"2"`
	Words   []string       `json:"words"`
	Numbers []float64      `json:"numbers"`
}

func listOf(name, item string, count int) []byte {
	return fmt.Appendf(nil, `{%q:[%s%s]}`, name, strings.Repeat(item+",", count-1), item)
}

func TestListsAndMapsAreRefusedAtTheirLimit(t *testing.T) {
	for _, c := range []struct {
		name, item string
		most       int
	}{{"few", "{}", 3}, {"words", `""`, args.MostItems}, {"numbers", "0", args.MostNumbers}} {
		require.NoError(t, args.Decode(listOf(c.name, c.item, c.most), new(bounded)))
		tooLong := listOf(c.name, c.item, c.most+1)
		require.EqualError(t, args.Decode(tooLong, new(bounded)), fmt.Sprintf("%s: has more than the limit of %d items", c.name, c.most))
		require.NoError(t, args.DecodeRecorded(tooLong, new(bounded)))
	}
	require.NoError(t, args.Decode([]byte(`{"named":{"a":1,"b":2}}`), new(bounded)))
	// What follows the item too many is never read, so here it need not be JSON.
	for _, text := range []string{`{"few":[{},{},{},{} ?`, `{"named":{"a":1,"b":2,"c":3 ?`, `{"few":"[{},{},{},{}]"}`} {
		require.ErrorContains(t, args.Decode([]byte(text), new(bounded)), "more than the limit", text)
	}
	require.NoError(t, args.DecodeRecorded([]byte(`{"named":"{\"a\":1,\"b\":2,\"c\":3}"}`), new(bounded)))
}

func TestAHintIsGivenOnlyWhereItIsSafe(t *testing.T) {
	valid := strings.Fields(`force_limit body_name session_id max_points nsteps qpos qvel run_a run_b wall_xp ax
		joint1 left_finger mujoco_step mujoco_step_guarded peg`)
	for unknown, want := range map[string]string{
		"forceLimit": "force_limit", "force-limit": "force_limit", "froce_limit": "force_limit", "forcelimt": "force_limit",
		"body": "body_name", "n_steps": "nsteps", "steps": "nsteps", "step": "mujoco_step", "Joint_1": "joint1",
		"torque_limit": "", "min_points": "", "geom_name": "", "qacc": "", "run": "", "run_c": "", "wall_zp": "", "az": "",
		"joint8": "", "joint12": "", "right_finger": "", "peg_tip": "", "mujoco_step_until": "", "": "", "_": "",
	} {
		if hint := args.Suggest(unknown, valid); want == "" {
			assert.NotContains(t, hint, "did you mean", unknown)
		} else {
			assert.Contains(t, hint, `did you mean "`+want+`"`, unknown)
		}
	}
	var many []string
	for i := range 500 {
		many = append(many, fmt.Sprint("link", i))
	}
	assert.Contains(t, args.Suggest("gripper_l", append(many, "gripper_r")), ". Valid: gripper_r, link")
}
