package args_test

import (
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

type call struct {
	Count  *int                  `json:"count,omitzero" min:"1" max:"10"`
	Seed   int64                 `json:"seed,omitzero"`
	Flag   bool                  `json:"flag,omitzero"`
	Name   string                `json:"name,omitzero"`
	Values []float64             `json:"values,omitzero"`
	Blocks []string              `json:"blocks,omitzero" enum:"qpos,qvel"`
	Poses  map[string][2]float64 `json:"poses,omitzero" min:"0"`
	Parts  []part                `json:"parts,omitzero"`
	Tags   args.Object           `json:"tags,omitzero"`
}

type part struct {
	Steps int `json:"steps" required:"true" doc:"How many."`
}

var accepted = map[string]string{
	``:                                     `{}`,
	`{"count":"5"}`:                        `{"count":5}`,
	`{"count":5.0,"flag":"true"}`:          `{"count":5,"flag":true}`,
	`{"count":" 1e1 ","flag":"True"}`:      `{"count":10,"flag":true}`,
	`{"count":null,"values":"null"}`:       `{}`,
	`{"seed":9223372036854775807}`:         `{"seed":9223372036854775807}`,
	`{"name":7}`:                           `{"name":"7"}`,
	`{"name":"[1]"}`:                       `{"name":"[1]"}`,
	`{"values":"[1, \"2.5\", -0.0]"}`:      `{"values":[1,2.5,-0]}`,
	`{"values":3,"blocks":"qpos"}`:         `{"values":[3],"blocks":["qpos"]}`,
	`{"blocks":[]}`:                        `{"blocks":[]}`,
	`{"poses":"{\"a\":[1,2],\"b\":null}"}`: `{"poses":{"a":[1,2]}}`,
	`{"parts":["{\"steps\":\"2\"}"]}`:      `{"parts":[{"steps":2}]}`,
	`{"tags":"{ \"a\": [1.0] }"}`:          `{"tags":{"a":[1.0]}}`,
}

var refused = map[string]string{
	`{} {}`:                        "text after",
	`[1]`:                          "expected an object",
	`{"cuont":1}`:                  `cuont: unknown argument; did you mean "count"?`,
	`{"zzzzzzzz":1}`:               "unknown argument. Valid: ",
	`{"values":{"a":1}}`:           "values: expected a list",
	`{"count":1,"count":2}`:        "duplicate",
	`{"count":1.5}`:                "count: expected an integer",
	`{"count":11}`:                 "from 1 to 10",
	`{"count":true}`:               "expected a number",
	`{"seed":9223372036854775808}`: "at most 63 bits",
	`{"flag":"perhaps"}`:           "true or false",
	`{"values":["NaN"]}`:           "values[0]: NaN is not a finite",
	`{"values":[1,1e999]}`:         "values[1]: 1e999 is not a finite",
	`{"values":"-Infinity"}`:       "not a finite",
	`{"values":[null]}`:            "expected a number, got null",
	`{"values":"1,5"}`:             "expected a number",
	`{"values":"[1,"}`:             "expected a list",
	`{"blocks":["qvell"]}`:         `did you mean "qvel"`,
	`{"poses":{"a":[1]}}`:          "poses.a: expected 2 numbers, got 1",
	`{"poses":{"a":[1,2,3]}}`:      "got more",
	`{"poses":{"a":[1,-2]}}`:       "poses.a[1]: must be at least 0",
	`{"parts":[{"steps":1},{}]}`:   "parts[1].steps: is required. How many.",
	`{"tags":{"a":` + strings.Repeat("[", 20) + strings.Repeat("]", 20) + `}}`: "nested more than 16",
}

func canonical(t *testing.T, text []byte) string {
	var decoded call
	require.NoError(t, args.Decode(text, &decoded), string(text))
	written, err := json.Marshal(&decoded, json.Deterministic(true))
	require.NoError(t, err)
	return string(written)
}

func TestArgumentsAreReadAsModelsSendThem(t *testing.T) {
	for text, expected := range accepted {
		require.Equal(t, expected, canonical(t, []byte(text)))
	}
}

func TestBadArgumentsAreLocatedAndExplained(t *testing.T) {
	for text, phrase := range refused {
		require.ErrorContains(t, args.Decode([]byte(text), new(call)), phrase, text)
	}
}

func TestTheNearestNameIsSuggested(t *testing.T) {
	valid := []string{"x", "joint10", "joint1", "nsteps", "body_name", "ctrl"}
	for unknown, nearest := range map[string]string{"Joint1": "joint1", "body": "body_name", "n_steps": "nsteps", "ctrx": "ctrl"} {
		require.Contains(t, args.Suggest(unknown, valid), `did you mean "`+nearest+`"`)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seeds := range []map[string]string{accepted, refused} {
		for text := range seeds {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var decoded call
		if err := args.Decode(text, &decoded); err != nil {
			require.Less(t, len(err.Error()), 2000)
			return
		}
		require.True(t, len(text) == 0 || jsontext.Value(text).IsValid())
		require.True(t, decoded.Count == nil || *decoded.Count >= 1 && *decoded.Count <= 10)
		for _, value := range decoded.Values {
			require.False(t, math.IsNaN(value) || math.IsInf(value, 0))
		}
		once := canonical(t, text)
		require.Equal(t, once, canonical(t, []byte(once)))
	})
}
