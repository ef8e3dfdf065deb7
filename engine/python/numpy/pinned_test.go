package numpy_test

import (
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
)

// Recorded programs replay only while these digests hold. The other tests allow for rounding, and would not notice
// another order of operations.
func TestBitsArePinned(t *testing.T) {
	assert.Equal(t, "dafb079bac0cf7a573f07607a57fcf04c133c8bd221f31964e152ac478a1e57f", digest(t,
		"x = noise(7, 9); x @ x.T, x.sum(), x.std(0), x.cumsum(), x.prod(1), la.norm(x), np.cross(x[:, :3], v)",
		"x = noise(40); np.sin(x) ** 2, x % 0.3, x.round(2), np.interp(x, [-1, 0, 2], v), np.convolve(x, v)",
		"x = noise(40); np.percentile(x, 95), np.gradient(x, x.cumsum()), np.trapezoid(x), np.unwrap(4 * x)",
		"np.arange(0.3, 9, 0.7), np.linspace(0, 1, 9), np.polyval(v, 0.3), np.corrcoef(noise(3, 9)), np.logaddexp(v, 1)",
		"np.einsum('ij,jk', noise(3, 9), noise(9, 2)), la.cholesky(np.cov(noise(4, 9))), np.random.RandomState(1).randn(9)",
	))
	// These are large enough for the kernels that take several sums at once, the radix sort and every path of a transform.
	assert.Equal(t, "b4f53fabbfacd1c54bb62060c42be35341edd253c7fdc171f62cd6f649eb3d5a", digest(t,
		"x = noise(23, 19); x @ x.T, x.T @ x, x[::-2, ::3] @ x[:7, ::-1], noise(2, 3, 19) @ x.T, x[:, :0] @ x[:0]",
		"x = noise(45); [np.convolve(x[:m], x[-k:]) for m in (1, 4, 7, 45) for k in (1, 3, 6, 44)], np.convolve(x, odd)",
		"x = np.r_[noise(200).round(1), odd, -odd]; [(np.sort(y), np.signbit(np.sort(y))) for y in (x, x[-30:])]",
		"x = np.r_[noise(200).round(1), odd, -odd]; [np.argsort(y, kind='stable') for y in (x, x[-30:], x > 0)]",
		"np.sort((noise(2, 150) * 1e17).astype(int)), np.argsort(noise(150, 2), 0), np.tanh(4 * noise(300))",
		"[(z.real, z.imag) for z in [np.fft.fft(noise(k)) for k in range(1, 70)] + [np.fft.rfft(noise(10000))]]",
		"x = noise(12, 3); [(z.real, z.imag, z.real.sum()) for k in (8, 12, 20) for z in [np.fft.rfft(x, k, 0), np.fft.fft(-0.0 * x, k)]]",
	))
	assert.Equal(t, "ad9951c1ea39c5645de30d44aa98faf4e816cfb19473afefe58c956c89dd4bc1", digest(t,
		"z = np.fft.rfft(noise(50)); z.real, np.angle(z), np.polynomial.polynomial.polyval(0.3, noise(5))",
	))
	// gonum's bits vary with the architecture, which ndarray.Digest shows.
	if fmt.Sprintf("%x", ndarray.Digest()) == "eea3bd9fee1aefc9502ecd7e44dfeb8d5ee8398ef6f35eaf9f05f7483fd72966" {
		assert.Equal(t, "71794fd5f4ce1922a4c263784362aeb1acbae360b9d462e2b2482ae3a850a203", digest(t,
			"x = noise(6, 7); la.svd(x), la.svd(x[:3]), la.svd(x.T[:, :3]), la.pinv(x), la.qr(x), la.lstsq(x.T, x[0])",
			"x = noise(6, 6); la.solve(x, n), la.inv(x), la.det(x), la.eigh(x), np.polyfit(x[0], n, 2)",
		))
		assert.Equal(t, "155435404499f53c7ee6ea7a80af963aa8360efa1741382519dfdbc6cbbf9e6b", digest(t,
			"abs(la.eigvals(noise(7, 7))), np.roots(noise(6)).real",
		))
	} else {
		assert.False(t, baselineAMD64(), "gonum gives other bits than it did")
	}
}

func digest(t *testing.T, cases ...string) string {
	answers := strings.Join(ourAnswers(t, cases, python.DefaultLimits), "\n")
	assert.NotContains(t, answers, "raises")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(answers)))
}

func baselineAMD64() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "GOAMD64", Value: "v1"})
}
