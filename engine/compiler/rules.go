package compiler

import "github.com/mujoco-mcp/mujoco-mcp/eventlog/content"

// A recipe records the versions of the rules by which its model is built, and a recorded recipe must
// always give the same model. So to change a model, add a version here, and keep what the lower ones do.

// The versions of what is done to a URDF. Version 0 is to do nothing, as format 1 did.
const (
	// urdfAsInROS couples mimic joints, keeps fixed links and visuals, and can add actuators and a floating base.
	urdfAsInROS = 1
	// urdfMassesAndLimits also reads masses, inertias and limits as ROS does, and drives planar joints.
	urdfMassesAndLimits = 2
	urdfRules           = urdfMassesAndLimits
)

// The versions of how a part is attached. Version 0 leaves it to MuJoCo.
const (
	// attachAsWritten keeps a site's pose, and each file's total mass, as they are in that file alone.
	attachAsWritten = 1
	attachRules     = attachAsWritten
)

// WithCurrentRules returns the recipe that a load with the same arguments has in this release.
func WithCurrentRules(recipe content.Recipe) content.Recipe {
	if recipe.URDFRules != 0 {
		recipe.URDFRules = urdfRules
	}
	if len(recipe.Attachments) > 0 {
		recipe.AttachRules = attachRules
	}
	return recipe
}
