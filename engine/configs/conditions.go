package configs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
)

// Conditions is a Config checked against a model, with ids for names. It is immutable once a simulation has it.
type Conditions struct {
	Config Config
	// Drawn is what the config's template drew, if that is known. The caller of Resolve fills it in.
	Drawn []Drawn
	// Model is the one that it was checked against.
	Model *variant.Model

	Keyframe     int // or -1
	JointOffsets map[int]float64
	JointNoise   map[int]float64
	Mocap        map[int]lookup.Pose // by index among the mocap bodies

	// Changes is what friction, pair_friction and set do to the model, and Edits is the same for MuJoCo.
	Changes *set.Changes
	Edits   []variant.Edit

	CtrlBias    []float64
	SensorBias  map[int][]float64
	SensorNoise map[int]float64
}

// Resolve checks every key of the config against a model, and reports all that do not fit.
func (c Config) Resolve(m *variant.Model) (*Conditions, error) {
	resolved := &Conditions{Config: c, Model: m, Keyframe: -1, Changes: set.NewChanges(m), CtrlBias: make([]float64, m.NU)}
	var errs []error
	for _, key := range configKeys {
		if value := key.in(&resolved.Config); !value.IsZero() {
			if err := resolved.bind(value.Interface()); err != nil {
				errs = append(errs, fmt.Errorf("config.%s: %w", key.name, err))
			}
		}
	}
	if size := len(c.Params); size > MaxParamsBytes {
		errs = append(errs, fmt.Errorf("config.params: is %d bytes, and the limit is %d", size, MaxParamsBytes))
	}
	if size := len(c.Metadata); size > MaxMetadataBytes {
		errs = append(errs, fmt.Errorf("config.metadata: is %d bytes, and the limit is %d; keep tags here and data elsewhere",
			size, MaxMetadataBytes))
	}
	resolved.Edits = resolved.Changes.Edits()
	return resolved, errors.Join(errs...)
}

// bind takes in the value of one key, if it names things in the model.
func (c *Conditions) bind(value any) (err error) {
	switch value := value.(type) {
	case *lookup.Keyframe:
		c.Keyframe, err = value.Find(&c.Model.Layout)
	case set.Settings:
		err = c.Changes.AddSettings(value)
	case binder:
		err = value.bind(&c.Model.Layout, c)
	}
	return err
}

// SameModelAs reports whether both give the same variant of the model.
func (c *Conditions) SameModelAs(other *Conditions) bool {
	sameEdits := slices.EqualFunc(c.Edits, other.Edits, variant.Edit.Equal)
	return sameEdits && (len(c.Edits) == 0 || c.Model.FollowsRules2() == other.Model.FollowsRules2())
}

// Variant makes the model with the edits, which the caller closes. It is nil if there are none.
func (c *Conditions) Variant() (*variant.Model, error) {
	if len(c.Edits) == 0 {
		return nil, nil
	}
	return c.Model.Variant(c.Edits)
}

// Warnings says where the config cannot take effect in the model that has its edits, or not as it seems to.
func (c *Conditions) Warnings(actual *variant.Model) []string {
	return c.Changes.Warnings(actual, func(start set.Start) string {
		switch {
		case gives(c.Mocap[c.Model.Bodies.Items[start.Body].Mocap], start.Part):
			return "has no effect: the config's mocap places the body"
		case c.Keyframe >= 0 && c.Model.KeyframePlaces(c.Keyframe, start.Body, start.Part):
			return fmt.Sprintf("has no effect on the start: keyframe %q places the body; use mujoco_set_state",
				c.Model.Keyframes.Names[c.Keyframe])
		}
		return ""
	})
}

// gives reports whether a pose has its "pos" or its "quat".
func gives(pose lookup.Pose, part string) bool {
	return part == "pos" && pose.Pos != nil || part == "quat" && pose.Quat != nil
}
