package streamable

import (
	"net"
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestASocketHasAUserOnlyWhileItIsOpen(t *testing.T) {
	for name, find := range map[string]func(from, to netip.AddrPort) (int, bool){"sock_diag": askSocketUser, "tables": searchSocketUser} {
		for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
			t.Run(name+" "+address, func(t *testing.T) {
				listener, err := net.Listen("tcp", address)
				if err != nil {
					testkit.Missing(t, "IPv6 on loopback", "enable it")
				}
				defer listener.Close()
				client := testkit.Must(net.Dial("tcp", listener.Addr().String()))
				from, to := client.LocalAddr().(*net.TCPAddr).AddrPort(), client.RemoteAddr().(*net.TCPAddr).AddrPort()
				user, found := find(from, to)
				require.True(t, found)
				require.Equal(t, os.Geteuid(), user)

				_, found = find(to, netip.AddrPortFrom(from.Addr(), 1))
				require.False(t, found, "a listener is not a connection")
				require.NoError(t, client.Close())
				_, found = find(from, to)
				require.False(t, found)
			})
		}
	}
}
