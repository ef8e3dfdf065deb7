package python_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// BenchmarkControllers times one tick of each. Running the file itself times them under CPython.
func BenchmarkControllers(b *testing.B) {
	source, err := os.ReadFile("testdata/bench/controllers.py")
	require.NoError(b, err)
	program, err := python.At(object.Latest).Compile(string(source), python.Entry)
	require.NoError(b, err)
	limits := python.DefaultLimits
	limits.Work *= 1000
	for _, name := range []string{"cascade", "arithmetic", "objects", "lists", "machine", "generators"} {
		b.Run(name, func(b *testing.B) {
			start := processorTime(b)
			_, err := program.Run(python.Options{Limits: limits}, func(t *object.Thread, run object.Value) {
				t.Call(run, object.Text(name), object.Int(int64(b.N)))
				b.ReportMetric(float64(t.WorkDone())/float64(b.N), "work/op")
			})
			require.NoError(b, err)
			b.ReportMetric(float64(processorTime(b)-start)/float64(b.N), "cpu-ns/op")
		})
	}
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			_, err := program.Run(python.Options{}, nil)
			require.NoError(b, err)
		}
	})
}
