// Package protocol tests the server as a peer and as a process: transports, limits, signals and leaks.
package protocol

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

type args = harness.Args

func TestMain(m *testing.M) { harness.Main(m) }

// transports starts a server in each of the two ways.
var transports = map[string]func(*harness.Home, ...string) *harness.Server{
	"stdio": (*harness.Home).Start,
	"http":  (*harness.Home).StartHTTP,
}

func onEachTransport(t *testing.T, test func(t *testing.T, home *harness.Home, start func(...string) *harness.Server)) {
	t.Parallel()
	for name, start := range transports {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			test(t, home, func(flags ...string) *harness.Server { return start(home, flags...) })
		})
	}
}

// slowModel is a chain of which 100,000 steps take minutes, so a test can act while that call runs.
func slowModel() string {
	const links = 150
	link := `<body pos=".1 0 0"><joint type="ball" damping="1" armature="1"/><geom size=".02" contype="0" conaffinity="0"/>`
	return fmt.Sprintf(`<mujoco><worldbody>%s%s</worldbody></mujoco>`, strings.Repeat(link, links), strings.Repeat("</body>", links))
}
