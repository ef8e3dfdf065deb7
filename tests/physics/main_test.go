// Package physics holds the real binary to what it promises about simulation: the same bits as
// mj_step, forces that agree with statics and with a plain Python server, and studies.
package physics

import (
	"math"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type object = harness.Args

// caller is a client of our server or of the reference.
type caller interface {
	Call(tool string, arguments any) *harness.Reply
}

// session makes calls in one session.
type session struct {
	caller
	id string
}

func (s session) with(arguments object) object {
	all := object{"session_id": s.id}
	for name, value := range arguments {
		all[name] = value
	}
	return all
}

func (s session) do(tool string, arguments object) *harness.Reply {
	return s.Call(tool, s.with(arguments))
}

func (s session) state() []float64 { return s.do("get_snapshot", nil).Vector("state") }

func open(on caller, id string, source object) session {
	s := session{on, id}
	s.do("load_model", source)
	return s
}

func sample(name string) object { return object{"sample": name} }

// reference is the plain Python server, whose replies have no receipts.
type reference struct {
	*harness.Client
	t *testing.T
}

func startReference(t *testing.T) reference {
	command := exec.Command(harness.Setting(t, harness.PythonSetting), "../bench/reference.py")
	return reference{harness.Connect(t, &sdk.CommandTransport{Command: command}), t}
}

func (r reference) Call(tool string, arguments any) *harness.Reply {
	reply, err := r.Try(r.t.Context(), tool, arguments, nil)
	require.NoError(r.t, err)
	require.False(r.t, reply.IsError, reply.Text)
	return reply
}

// filter passes text through a program.
func filter(t *testing.T, text string, program string, arguments ...string) string {
	var stderr strings.Builder
	command := exec.Command(program, arguments...)
	command.Dir, command.Stdin, command.Stderr = t.TempDir(), strings.NewReader(text), &stderr
	output, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(output)
}

func requireSameBits(t *testing.T, expected, actual []float64, what string) {
	t.Helper()
	require.Len(t, actual, len(expected), what)
	for i := range expected {
		if math.Float64bits(expected[i]) != math.Float64bits(actual[i]) {
			t.Fatalf("%s: number %d is %v, not %v", what, i, actual[i], expected[i])
		}
	}
}
