package numpy_test

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

const timedLoop = `
import numpy as np
def loop(count):
    v, w, q, t = np.array([1.0, 2, 3]), np.array([0.5, 0.1, 2]), np.linspace(0, 1, 7), np.ones(6)
    J, R, window = np.random.default_rng(0).random((6, 7)), np.eye(3), list(np.linspace(0, 1, 50))
    A, s = J @ J.T, q[3]
    for _ in range(count):
        %s
`

const timeInCPython = `
import time
loop(1)
start = time.process_time_ns()
loop(%[1]d)
print((time.process_time_ns() - start) / %[1]d)
`

// BenchmarkControllerOperations times what controllers do at every step, beside numpy's time for the same.
// Run it with -benchtime 100000x, which stays within the limit on work.
func BenchmarkControllerOperations(b *testing.B) {
	for _, statement := range []string{
		"v + w", "0.2 * q", "v += w", "v[2]", "v[:2]", "J[:, :7]", "v[:2] += w[:2]", "R @ v", "J @ J.T", "v.tolist()",
		"np.array([s, 0.5, 2])", "np.zeros(3)", "np.eye(6)", "np.concatenate([v, w])", "np.cross(v, w)", "np.cos(s)",
		"np.clip(s, -1, 1)", "np.clip(q, -q, q)", "np.maximum(np.abs(v), 0.1)", "np.linalg.norm(v)", "np.ptp(window)",
		"np.polyval(t, s)", "np.split(q, [3])", "np.linalg.solve(A, t)", "np.linalg.svd(J, full_matrices=False)",
		"np.linalg.pinv(J)",
	} {
		b.Run(statement, func(b *testing.B) {
			source := fmt.Sprintf(timedLoop, statement)
			_, err := pytest.Run(source + "loop(1)") // compiles the libraries
			require.NoError(b, err)
			b.ReportAllocs()
			b.ResetTimer()
			start := processorTime(b)
			_, err = pytest.Run(fmt.Sprintf("%sloop(%d)", source, b.N))
			b.ReportMetric(float64(processorTime(b)-start)/float64(b.N), "cpu-ns/op")
			b.StopTimer()
			require.NoError(b, err)
			if pytest.HasCPython() {
				printed := pytest.CPython(b, source+fmt.Sprintf(timeInCPython, b.N))
				nanoseconds, err := strconv.ParseFloat(strings.TrimSpace(printed), 64)
				require.NoError(b, err)
				b.ReportMetric(nanoseconds, "numpy-ns/op")
			}
		})
	}
}

func processorTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
