//go:build !linux

package streamable

import (
	"log"
	"net"
	"os"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/transport/streamable/internal/lsof"
)

// isOwnersConnection reports whether the other end of a loopback connection belongs to this process's user.
func isOwnersConnection(connection net.Conn) bool {
	held, err := lsof.HoldsOtherEnd(os.Geteuid(), connection)
	if err != nil {
		log.Printf("refused a client, since its user cannot be found out: %v. Set MUJOCO_MCP_TOKEN instead", err)
	}
	return held
}
