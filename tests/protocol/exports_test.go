package protocol

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAClientReadsItsExportsThroughTheirLinks(t *testing.T) {
	testkit.Slow(t)
	onEachTransport(t, func(t *testing.T, home *harness.Home, start func(...string) *harness.Server) {
		server := start("--sample", "pendulum")
		server.Call("step", args{"session_id": "main"})
		export := func(format string) *sdk.ResourceLink {
			call := &sdk.CallToolParams{Name: "mujoco_export", Arguments: args{"format": format, "session_id": "main"}}
			return testkit.Must(server.Session.CallTool(t.Context(), call)).Content[1].(*sdk.ResourceLink)
		}
		read := func(uri string) (*sdk.ReadResourceResult, error) {
			return server.Session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
		}
		bundle, table, model := export("bundle"), export("csv"), export("model")
		server.Stop()
		server = start()

		copied := testkit.Must(read(bundle.URI)).Contents[0].Blob
		require.Len(t, copied, int(*bundle.Size))
		home.MustRun("replay", home.Write("copy.bundle", string(copied)))
		folder := filepath.Join(home.Store, "exports")
		text := testkit.Must(os.ReadFile(filepath.Join(folder, table.Name)))
		require.Equal(t, &sdk.ResourceContents{URI: table.URI, MIMEType: "text/csv", Text: string(text)}, testkit.Must(read(table.URI)).Contents[0])
		require.Len(t, testkit.Must(read(model.URI)).Contents, len(testkit.Must(os.ReadDir(filepath.Join(folder, model.Name)))))

		require.NoError(t, os.WriteFile(filepath.Join(folder, "notes.csv"), text, 0o600))
		for _, name := range []string{"notes.csv", "..", "../log.db", "..%2Flog.db"} {
			_, err := read(strings.Replace(table.URI, table.Name, name, 1))
			require.ErrorContains(t, err, "not found", name)
		}
		text[0]++
		require.NoError(t, os.WriteFile(filepath.Join(folder, table.Name), text, 0o600))
		_, err := read(table.URI)
		require.ErrorContains(t, err, "has been changed")
		require.Contains(t, home.MustRun("log", home.Store), "resources/read")
	})
}

func TestALinkNeedsTheTokenAndAProtocolThatHasLinks(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_TOKEN=a-secret-for-the-test")
	endpoint := spawnHTTP(home, "--sample", "pendulum").URL()
	send := func(version, body string) string {
		status, text := post(t, endpoint, strings.NewReader(body), headers{"Authorization": "Bearer a-secret-for-the-test", "MCP-Protocol-Version": version})
		require.Equal(t, http.StatusOK, status, text)
		return text
	}
	export := toolCall(1, "export", args{"format": "bundle", "session_id": "main"})
	require.Contains(t, send("2025-06-18", export), "resource_link")
	require.NotContains(t, send("2025-03-26", export), "resource_link")

	read := request(2, "resources/read", args{"uri": "mujoco-mcp://exports/run-2.bundle"})
	require.Contains(t, send("2025-03-26", read), `"blob"`)
	status, _ := post(t, endpoint, strings.NewReader(read), nil)
	require.Equal(t, http.StatusUnauthorized, status)
}
