package testkit

import (
	"encoding/json"
	"errors"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Peer is a process that answers each line of JSON on its input with one on its output.
type Peer struct {
	requests *json.Encoder
	answers  *json.Decoder
}

// StartPeer starts cmd, which must exit cleanly when its input is closed at the test's end.
func StartPeer(t testing.TB, cmd *exec.Cmd) *Peer {
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { require.NoError(t, errors.Join(in.Close(), cmd.Wait())) })
	return &Peer{json.NewEncoder(in), json.NewDecoder(out)}
}

// Ask decodes the answer to request into answer.
func (p *Peer) Ask(t testing.TB, request, answer any) {
	require.NoError(t, p.requests.Encode(request))
	require.NoError(t, p.answers.Decode(answer))
}
