package engine

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
)

// ErrNewer is in the error for something recorded that only a later release can have written.
var ErrNewer = tape.ErrNewer

// Rules holds every way in which the meaning of a call has changed between releases.
// A run follows the rules that it started under, when it is replayed and when it is resumed.
type Rules struct {
	// Version is what a run's first event records.
	Version int
	// GuardSeesHeldParts counts a free body as one of the bodies to which a weld or a connect holds it.
	GuardSeesHeldParts bool
	// PeakCoversEveryStep keeps measuring a body for the rest of the run once it has been guarded.
	PeakCoversEveryStep bool
	// KeyframeKeepsShifts applies the config's joint offsets and noise on top of a keyframe.
	KeyframeKeepsShifts bool
	// PortableNoise draws noise with the same bits on every CPU.
	PortableNoise bool
	// MasslessCenterIsOrigin takes the origin of a body without mass for its centre of mass, in a push and in a signal.
	MasslessCenterIsOrigin bool
	// SetIsAsInXML has MuJoCo compile what a config's set changes, and keeps its patterns off free joints and made-up names.
	SetIsAsInXML bool
	// ConfigsHaveExpressions evaluates {"expr": ...} in a config. In params it used to be plain data.
	ConfigsHaveExpressions bool
	// NoiseByName keys noise by the name of its joint, sensor or body, so that an edit of the model moves no draw.
	NoiseByName bool
	// IKArrives solves inverse kinematics for where the servos bring the frame to rest, and not for geometry alone.
	IKArrives bool
	// SetKeepsDelays refuses a timestep under which a delay or a sensor's interval would have another length.
	SetKeepsDelays bool
	// CallsDrawParams fills the distributions and expressions in a program's own params, which used to be plain data.
	CallsDrawParams bool
	// BatchesUseAllGiven has a batch heed config.seed beside trials, draw the distributions in a call's params,
	// and put a rerun's params before those of its calls.
	BatchesUseAllGiven bool
	// BatchesShowForces gives a batch's reply its peak force and its drawn conditions, counts identical trials once
	// in its interval, and has a rerun take a higher peak for a change.
	BatchesShowForces bool
}

// latestRules is the version of the rules that new runs follow.
const latestRules = 3

// CurrentRules are those of new runs.
var CurrentRules = rulesAt(latestRules)

// rulesAt says with which version each change came.
func rulesAt(version int) Rules {
	return Rules{
		Version: version,

		GuardSeesHeldParts:  version >= 2,
		PeakCoversEveryStep: version >= 2,
		KeyframeKeepsShifts: version >= 2,
		PortableNoise:       version >= 2,

		MasslessCenterIsOrigin: version >= 3,
		SetIsAsInXML:           version >= 3,
		ConfigsHaveExpressions: version >= 3,

		NoiseByName: version >= 3,
		IKArrives:   version >= 3,

		SetKeepsDelays: version >= 3,

		CallsDrawParams:    version >= 3,
		BatchesUseAllGiven: version >= 3,
		BatchesShowForces:  version >= 3,
	}
}

// RulesOf returns the rules of a recorded version. Format 1 recorded none, which reads as 0.
func RulesOf(version int) (Rules, error) {
	if version < 0 || version == 1 || version > latestRules {
		return Rules{}, fmt.Errorf("it follows version %d of the engine's rules, %w", version, ErrNewer)
	}
	return rulesAt(version), nil
}
