package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// MaxMetadataBytes bounds a config's metadata, which the log indexes.
const MaxMetadataBytes = 8 << 10

// Config is an experiment's conditions. What it omits is as the model has it.
type Config struct {
	Seed           int64                 `json:"seed,omitzero" doc:"Seeds all noise. Default 0."`
	Friction       map[string][3]float64 `json:"friction,omitempty" min:"0" brief:"true" doc:"{geom: [sliding, torsional, rolling]}"`
	PairFriction   map[string][5]float64 `json:"pair_friction,omitempty" min:"0" brief:"true" doc:"{contact pair: [5 values]}"`
	JointOffsets   map[string]float64    `json:"joint_offsets,omitempty" brief:"true" doc:"{hinge or slide joint: number}, added to the start position"`
	JointNoiseStd  map[string]float64    `json:"joint_noise_std,omitempty" min:"0" brief:"true" doc:"{hinge or slide joint: std of the start position}"`
	Mocap          map[string]Pose       `json:"mocap,omitempty" brief:"true" doc:"{mocap body: {pos, quat (wxyz)}}"`
	CtrlBias       map[string]Inputs     `json:"ctrl_bias,omitempty" min:"-1e10" max:"1e10" brief:"true" doc:"{actuator: number}, added to the command"`
	SensorNoiseStd map[string]float64    `json:"sensor_noise_std,omitempty" min:"0" max:"1e10" brief:"true" doc:"{sensor: std}. Observations only."`
	ForceNoiseStd  *float64              `json:"force_noise_std,omitzero" min:"0" max:"1e10" doc:"Std of observed_force_xyz_N."`
	Metadata       args.Object           `json:"metadata,omitempty" doc:"Your tags, such as trial_id. History can filter by them."`
}

// Pose places a mocap body. Either part may be left as it is.
type Pose struct {
	Pos  *[3]float64 `json:"pos,omitzero" min:"-1e10" max:"1e10"`
	Quat *[4]float64 `json:"quat,omitzero" min:"-1e10" max:"1e10"`
}

// JSON is the config with its keys sorted and its defaults left out.
func (c Config) JSON() []byte {
	if c.ForceNoiseStd != nil && *c.ForceNoiseStd == 0 {
		c.ForceNoiseStd = nil
	}
	text, err := json.Marshal(&c, json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("engine: writing a config: %v", err))
	}
	return text
}

// ParseConfig reads what JSON wrote.
func ParseConfig(text []byte) (config Config, err error) {
	err = args.Decode(text, &config)
	return config, err
}

// Hash identifies the physical conditions. Metadata does not count.
func (c Config) Hash() content.Hash {
	c.Metadata = nil
	text := jsontext.Value(c.JSON())
	_ = text.Format(jsontext.CanonicalizeRawFloats(true)) // -0 becomes 0; the text is valid
	return content.Sum(text)
}

// ConfigChange is one setting in which two configs differ. An absent setting is null.
type ConfigChange struct {
	Key string         `json:"key"`
	A   jsontext.Value `json:"a"`
	B   jsontext.Value `json:"b"`
}

// ConfigChanges lists how two configs differ, by keys such as "friction.peg".
func ConfigChanges(a, b Config) []ConfigChange {
	settingsA, settingsB := a.settings(), b.settings()
	all := maps.Clone(settingsA)
	maps.Copy(all, settingsB)
	changes := []ConfigChange{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(settingsA[key], settingsB[key]) {
			changes = append(changes, ConfigChange{key, settingsA[key], settingsB[key]})
		}
	}
	return changes
}

func (c Config) settings() map[string]jsontext.Value {
	settings := members(c.JSON())
	for key, value := range maps.Clone(settings) {
		if value.Kind() == '{' {
			delete(settings, key)
			for name, item := range members(value) {
				settings[key+"."+name] = item
			}
		}
	}
	return settings
}

// members splits a JSON object that is known to be valid, or empty.
func members(object []byte) map[string]jsontext.Value {
	split := map[string]jsontext.Value{}
	_ = json.Unmarshal(object, &split)
	return split
}

// Amendment changes a running experiment. Unlike in a Config, an omitted seed is not 0.
type Amendment struct {
	Config
	Seed *int64 `json:"seed"`
}

// Amend merges changes over c, name by name. Start positions cannot be amended.
func (c Config) Amend(changes *Amendment) (Config, error) {
	if changes.JointOffsets != nil || changes.JointNoiseStd != nil || changes.Mocap != nil {
		return c, errors.New("config: joint_offsets, joint_noise_std and mocap set a start position, and a fork keeps its origin's state; " +
			"fork first, then use mujoco_set_state")
	}
	if changes.Seed != nil {
		c.Seed = *changes.Seed
	}
	if changes.ForceNoiseStd != nil {
		c.ForceNoiseStd = changes.ForceNoiseStd
	}
	c.Friction, c.PairFriction = merged(c.Friction, changes.Friction), merged(c.PairFriction, changes.PairFriction)
	c.CtrlBias, c.SensorNoiseStd = merged(c.CtrlBias, changes.CtrlBias), merged(c.SensorNoiseStd, changes.SensorNoiseStd)
	if len(changes.Metadata) == 0 {
		return c, nil
	}
	metadata, err := json.Marshal(merged(members(c.Metadata), members(changes.Metadata)), json.Deterministic(true))
	c.Metadata = metadata
	return c, err
}

func merged[K comparable, V any](base, over map[K]V) map[K]V {
	all := make(map[K]V, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
