//go:build !linux

package streamable

import "net"

// isOwnersConnection admits everyone, since only Linux says whose a TCP socket is. A token keeps others out.
func isOwnersConnection(net.Conn) bool { return true }
