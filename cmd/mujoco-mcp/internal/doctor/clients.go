package doctor

import (
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
)

const clientSetup = `
Claude Code:
  claude mcp add mujoco -- %[1]s

Claude Desktop (in claude_desktop_config.json), and other clients that start a stdio server:
  %[2]s

HTTP clients: keep this running,
  %[1]s --transport streamable-http --port 8000
and give them http://127.0.0.1:8000/mcp, as in
  claude mcp add --transport http mujoco http://127.0.0.1:8000/mcp
`

// printClientSetup names this program by its full path, since a desktop client does not have the shell's PATH.
func printClientSetup(w io.Writer) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	config := ownserver.Object{"mcpServers": ownserver.Object{"mujoco": ownserver.Object{"command": program}}}
	stdio, err := json.Marshal(config, jsontext.SpaceAfterColon(true))
	if err == nil {
		cli.Printf(w, clientSetup, cli.ShellWord(program), stdio)
	}
	return err
}
