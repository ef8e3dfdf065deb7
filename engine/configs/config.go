// Package configs has an experiment's conditions in their three forms. A Template is what a caller writes,
// and may have distributions in place of numbers. Drawing it under a seed gives a Config, which is stored and hashed.
// Resolving that against a model gives the Conditions that a simulation runs under.
package configs

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	// MaxMetadataBytes bounds a config's metadata, which the log indexes.
	MaxMetadataBytes = 8 << 10
	// MaxParamsBytes bounds a config's params, which every run under that config stores.
	MaxParamsBytes = 256 << 10
)

// Config is an experiment's conditions, with every distribution drawn. What it omits is as the model has it.
//
// Each field is the whole declaration of a key. Its tags give the schema and the ranges, and start:"true"
// forbids it in a fork. Its type gives the rest: maps and objects are merged and compared name by name,
// and a type that is a binder is checked against the model. The fields' order is part of the config's hash.
type Config struct {
	Seed           int64            `json:"seed,omitzero" doc:"Seeds all noise and draws. Default 0."`
	Keyframe       *lookup.Keyframe `json:"keyframe,omitzero" start:"true" doc:"The start. Offsets, noise and mocap apply on top."`
	Friction       geomFrictions    `json:"friction,omitempty" min:"0" brief:"true" doc:"{geom: [sliding, torsional, rolling]}"`
	PairFriction   pairFrictions    `json:"pair_friction,omitempty" min:"0" brief:"true" doc:"{contact pair: [5 values]}"`
	Set            set.Settings     `json:"set,omitempty" brief:"true" doc:"{path: value, {scale: x} or {add: x}}, as if in the XML. Paths such as option.gravity, body:NAME.mass or actuator:*.kp; mujoco_model_info with names lists them."`
	JointOffsets   jointOffsets     `json:"joint_offsets,omitempty" start:"true" brief:"true" doc:"{hinge or slide joint: number}, added to the start"`
	JointNoiseStd  jointStds        `json:"joint_noise_std,omitempty" start:"true" min:"0" brief:"true" doc:"{hinge or slide joint: std of the start}"`
	Mocap          mocapPoses       `json:"mocap,omitempty" start:"true" brief:"true" doc:"{mocap body: {pos, quat (wxyz)}}"`
	CtrlBias       ctrlBiases       `json:"ctrl_bias,omitempty" min:"-1e10" max:"1e10" brief:"true" doc:"{actuator: number}, added to the command"`
	SensorBias     sensorBiases     `json:"sensor_bias,omitempty" min:"-1e10" max:"1e10" brief:"true" doc:"{sensor: number or list}. Observations only."`
	SensorNoiseStd sensorStds       `json:"sensor_noise_std,omitempty" min:"0" max:"1e10" brief:"true" doc:"{sensor: std}. Observations only."`
	ForceNoiseStd  float64          `json:"force_noise_std,omitzero" min:"0" max:"1e10" doc:"Std of observed_force_xyz_N."`
	Params         args.Object      `json:"params,omitempty" doc:"Any JSON, for a program."`
	Metadata       args.Object      `json:"metadata,omitempty" doc:"Your tags, such as trial_id. History can filter by them."`
}

// configKey is a field of Config.
type configKey struct {
	name  string
	index int
	// start means that the key only says where a run starts.
	start bool
	// named means that its value is an object, whose members have names of the user's choice.
	named bool
}

var configKeys = func() (keys []configKey) {
	for field := range reflect.TypeFor[Config]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		named := field.Type.Kind() == reflect.Map || field.Type == reflect.TypeFor[args.Object]()
		keys = append(keys, configKey{name, len(keys), field.Tag.Get("start") == "true", named})
	}
	return keys
}()

func (k configKey) in(config *Config) reflect.Value {
	return reflect.ValueOf(config).Elem().Field(k.index)
}

// JSON is the config with its names sorted and its defaults left out.
func (c Config) JSON() []byte {
	if c.ForceNoiseStd == 0 {
		c.ForceNoiseStd = 0 // -0 is the default too
	}
	text, err := json.Marshal(&c, json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("configs: writing a config: %v", err))
	}
	return text
}

// Parse reads what JSON wrote.
func Parse(text []byte) (config Config, err error) {
	err = args.DecodeRecorded(text, &config)
	return config, err
}

// Hash identifies the conditions. Metadata does not count, nor does the spelling of params.
func (c Config) Hash() content.Hash {
	params := jsontext.Value(bytes.Clone(c.Params))
	_ = params.Format(jsontext.ReorderRawObjects(true)) // it is valid, or empty
	c.Params, c.Metadata = args.Object(params), nil
	text := jsontext.Value(c.JSON())
	_ = text.Format(jsontext.CanonicalizeRawFloats(true)) // -0 becomes 0; the text is valid
	return content.Sum(text)
}

// merge puts one key of changes over c: name by name if it has names, and otherwise whole.
func (c *Config) merge(changes *Config, key configKey) {
	base, over := key.in(c), key.in(changes)
	switch {
	case !key.named:
		base.Set(over)
	case base.Kind() == reflect.Map:
		all := reflect.MakeMap(base.Type())
		for _, source := range []reflect.Value{base, over} {
			for name, item := range source.Seq2() {
				all.SetMapIndex(name, item)
			}
		}
		base.Set(all)
	default:
		base.SetBytes(MergeObjects(base.Bytes(), over.Bytes()))
	}
}
