package reply_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

func TestRoundedWritesTheShortestDigitsOfTheRoundedNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, math.Copysign(0, -1), 1e-5, -4e-6, 5e-6, 0.5, -2.5, 10, 1e10, 9999999999.99999, 1e16, math.NaN(), math.Inf(1)}
	for range 5000 {
		values = append(values, random.NormFloat64()*math.Pow10(random.IntN(22)-8))
	}
	for precision := range 8 {
		for _, value := range values {
			want := string(reply.AppendFloat(nil, engine.Round(value, precision)))
			if got := reply.New(precision).Rounded(value).String(); got != want {
				require.Equal(t, want, got, "%v at precision %d", value, precision)
			}
		}
	}
}
