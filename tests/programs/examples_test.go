package programs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
)

// armBesideAWall has the names that the tool's example uses. The wall stands at about 0.8 rad.
const armBesideAWall = `<mujoco><option gravity="0 0 0"/><worldbody>
<geom type="sphere" pos=".05 .14 0" size=".03"/>
<body name="forearm"><joint name="elbow" damping="2"/><geom type="capsule" fromto="0 0 0 .07 0 0" size=".02"/>
<body name="hand" pos=".15 0 0"><geom size=".03"/></body></body>
</worldbody><actuator><motor name="elbow" joint="elbow"/></actuator></mujoco>`

func TestTheExampleInTheToolsDescriptionRuns(t *testing.T) {
	t.Parallel()
	_, example, _ := strings.Cut(calls.RunProgram.Description, "\n")
	example, _, found := strings.Cut(example, "\nrun returns")
	require.True(t, found)
	home, server := start(t, "arm2")
	server.Call("load_model", object{"session_id": "arm", "file_path": home.Write("arm.xml", armBesideAWall)})
	for goal, outcome := range map[float64]string{0.5: "success", 2: "collision"} {
		server.Call("reset", object{"session_id": "arm"})
		reply := server.Call("run_program", object{"session_id": "arm", "program": example, "params": object{"goal": goal}})
		require.Equal(t, outcome, reply.Get("outcome"))
	}
}
