package protocol

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// pastKeepAlive is long enough for the server to have broken its silence on a plain call.
const pastKeepAlive = 4500 * time.Millisecond

func TestOfficialClientsSeeHowALongCallEnds(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for ending, want := range map[string]map[string]string{
		"kill": {"plain": "raised a transport error", "progress": "the connection broke before the reply"},
		"stop": {"plain": "shutting down", "progress": "shutting down"},
	} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			server := home.StartHTTP()
			server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
			ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
			defer cancel()
			outputs := map[[2]string]*json.Decoder{}
			for name, client := range officialClients {
				for mode := range want {
					cmd := client(ctx, t, home, "long_call", server.URL(), mode)
					outputs[[2]string{name, mode}] = startClient(t, cmd)
					t.Cleanup(func() { _ = cmd.Wait() })
				}
			}
			var said string
			for _, output := range outputs {
				require.NoError(t, output.Decode(&said))
			}
			time.Sleep(pastKeepAlive)
			if ending == "stop" {
				server.Stop()
			} else {
				server.Kill()
				spawnHTTP(home, "--port", testkit.Must(url.Parse(server.URL())).Port())
			}
			for client, output := range outputs {
				require.NoError(t, output.Decode(&said), "%v waited for ever", client)
				require.Contains(t, said, want[client[1]], client)
			}
		})
	}
}

func TestOnlyADirectPythonClientGetsInterimResponses(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	server := home.StartHTTP()
	server.Call("load_model", args{"session_id": "a", "xml_string": slowModel()})
	cases := []struct {
		agent, forwardedFor string
		first               int
	}{
		{"python-httpx/0.28.1", "", http.StatusProcessing},
		{"python-httpx/0.28.1", "127.0.0.1", http.StatusOK},
		{"python-requests/2.32", "", http.StatusOK},
	}
	firsts := make([]chan int, len(cases))
	for i, c := range cases {
		first := make(chan int, 1)
		firsts[i] = first
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
				first <- status
				return context.Canceled
			},
		})
		r := testkit.Must(http.NewRequestWithContext(ctx, http.MethodPost, server.URL(), strings.NewReader(longStep)))
		r.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"User-Agent": {c.agent}, "X-Forwarded-For": {c.forwardedFor},
		}
		go func() {
			defer close(first)
			if response, err := http.DefaultClient.Do(r); err == nil {
				first <- response.StatusCode
				_ = response.Body.Close()
			}
		}()
	}
	for i, c := range cases {
		require.Equal(t, c.first, <-firsts[i], c)
	}
}
