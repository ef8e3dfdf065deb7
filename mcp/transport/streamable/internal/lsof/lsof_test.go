package lsof

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func listen(t *testing.T, address string) net.Listener {
	if _, err := exec.LookPath("lsof"); err != nil {
		testkit.Missing(t, "lsof", "install it")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		testkit.Missing(t, "IPv6 on loopback", "enable it")
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestAConnectionIsItsUsersOnlyWhileItIsOpen(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener := listen(t, address)
		client := testkit.Must(net.Dial("tcp", listener.Addr().String()))
		accepted := testkit.Must(listener.Accept())
		require.True(t, testkit.Must(HoldsOtherEnd(os.Geteuid(), accepted)), address)
		require.NoError(t, client.Close())
		require.False(t, testkit.Must(HoldsOtherEnd(os.Geteuid(), accepted)), "the server's own end does not count")
		require.NoError(t, accepted.Close())
	}
}

func TestAnotherUsersConnectionIsNotOurs(t *testing.T) {
	const anotherUser = 65534
	if os.Geteuid() != 0 {
		testkit.Missing(t, "the right to act as another user", "run it as root")
	}
	listener := listen(t, "127.0.0.1:0")
	// The second is an IPv6 socket, as Java makes.
	for _, host := range []string{"127.0.0.1", "::ffff:127.0.0.1"} {
		client := exec.Command("bash", "-c", fmt.Sprintf("exec 3<>/dev/tcp/%s/%d && read <&3", host, listener.Addr().(*net.TCPAddr).Port))
		client.Dir, client.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: anotherUser, Gid: anotherUser}}
		require.NoError(t, client.Start())
		accepted := testkit.Must(listener.Accept())
		require.False(t, testkit.Must(HoldsOtherEnd(os.Geteuid(), accepted)), host)
		require.True(t, testkit.Must(HoldsOtherEnd(anotherUser, accepted)), host)
		testkit.Must(fmt.Fprintln(accepted))
		require.NoError(t, client.Wait())
		require.NoError(t, accepted.Close())
	}
}
