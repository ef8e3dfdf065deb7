package reply_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

func TestRoundedWritesTheShortestDigitsOfTheRoundedNumber(t *testing.T) {
	for want, value := range map[string]float64{
		"0.0": -4e-6, "0.00001": 1e-5, "-2.5": -2.5, "10.0": 10, "0.33333": 1.0 / 3, "9999999999.99999": 9999999999.99999,
		"1e+16": 1e16, "null": math.NaN(),
	} {
		assert.Equal(t, want, reply.New(5).Rounded(value).String())
	}
}
