package lookup

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Pose places a mocap body. Either part may be left as it is.
type Pose struct {
	Pos  *[3]float64 `json:"pos,omitzero" min:"-1e10" max:"1e10"`
	Quat *[4]float64 `json:"quat,omitzero" min:"-1e10" max:"1e10"`
}

// ByMocapBody gives each pose by its body's index among the mocap bodies.
func ByMocapBody(m *mujoco.Layout, poses map[string]Pose) (map[int]Pose, error) {
	resolved := make(map[int]Pose, len(poses))
	return resolved, InOrder(poses, func(name string, pose Pose) error {
		id, found := m.Bodies.ID(name)
		switch {
		case !found || m.Bodies.Items[id].Mocap < 0:
			return fmt.Errorf("%q is not a mocap body%s", args.Clip(name), args.Suggest(name, m.MocapBodies()))
		case pose.Quat != nil && IsZeroQuaternion(*pose.Quat):
			return fmt.Errorf("the quat of %q cannot be zero; [1,0,0,0] is no rotation", name)
		}
		resolved[m.Bodies.Items[id].Mocap] = pose
		return nil
	})
}

// IsZeroQuaternion reports whether MuJoCo would quietly replace q by the identity.
func IsZeroQuaternion(q [4]float64) bool { return q[0]*q[0]+q[1]*q[1]+q[2]*q[2]+q[3]*q[3] < 1e-28 }
