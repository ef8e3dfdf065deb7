package streamable

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// isOwnersConnection reports whether the other end of a loopback connection belongs to this process's user, or to root.
func isOwnersConnection(connection net.Conn) bool {
	client, isTCP := connection.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return false
	}
	from, to := client.AddrPort(), connection.LocalAddr().(*net.TCPAddr).AddrPort()
	user, found := askSocketUser(from, to)
	if !found {
		user, found = searchSocketUser(from, to)
	}
	return found && (user == 0 || user == os.Geteuid())
}

// searchSocketUser is for a kernel or sandbox without sock_diag.
// It takes milliseconds, and longer the more sockets there are.
func searchSocketUser(from, to netip.AddrPort) (user int, found bool) {
	const attempts = 3 // the kernel can skip a line of a table that changes while it is read
	for range attempts {
		// An IPv6 socket may connect to an IPv4 address.
		for _, table := range []string{"tcp", "tcp6"} {
			if user, found := searchTable(table, from, to); found {
				return user, true
			}
		}
	}
	return 0, false
}

// searchTable finds a socket in one of the kernel's tables, which proc_net(5) describes.
func searchTable(table string, from, to netip.AddrPort) (user int, found bool) {
	file, err := os.Open("/proc/net/" + table)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	const userColumn, inodeColumn = 7, 9
	ends := ": " + tableAddress(table, from) + " " + tableAddress(table, to) + " "
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if !strings.Contains(lines.Text(), ends) {
			continue
		}
		// A socket that its process has closed has no inode, and is listed as root's whoever made it.
		if columns := strings.Fields(lines.Text()); len(columns) > inodeColumn && columns[inodeColumn] != "0" {
			user, err = strconv.Atoi(columns[userColumn])
			return user, err == nil
		}
	}
	return 0, false
}

func tableAddress(table string, address netip.AddrPort) string {
	octets := address.Addr().Unmap().AsSlice()
	if table == "tcp6" {
		octets = netip.AddrFrom16(address.Addr().As16()).AsSlice()
	}
	var text []byte
	for word := range slices.Chunk(octets, 4) {
		text = fmt.Appendf(text, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", text, address.Port())
}
