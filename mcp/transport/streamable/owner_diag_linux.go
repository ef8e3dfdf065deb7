package streamable

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// These are the messages of sock_diag(7). Ports and addresses are in network order, and all else in the machine's.
type (
	diagSocketID struct {
		FromPort, ToPort [2]byte
		From, To         [16]byte
		Interface        uint32
		Cookie           uint64
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               diagSocketID
	}
	diagReply struct {
		Header      unix.NlMsghdr
		_           [4]byte // family, state and timers
		ID          diagSocketID
		_           [3]uint32 // expiry and queues
		User, Inode uint32
	}
)

// askSocketUser has the kernel look up one TCP socket that a process has open.
func askSocketUser(from, to netip.AddrPort) (user int, found bool) {
	const anyCookie, anyState = 1<<64 - 1, 1<<32 - 1
	request := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: anyState}
	request.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST,
	}
	if from.Addr().Unmap().Is4() {
		request.Family = unix.AF_INET
	}
	request.ID.Cookie = anyCookie
	copy(request.ID.From[:], from.Addr().Unmap().AsSlice())
	copy(request.ID.To[:], to.Addr().Unmap().AsSlice())
	binary.BigEndian.PutUint16(request.ID.FromPort[:], from.Port())
	binary.BigEndian.PutUint16(request.ID.ToPort[:], to.Port())

	var reply diagReply
	if askKernel(request, &reply) != nil || reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
		return 0, false
	}
	// If the connection has gone, the kernel answers with any socket that listens on its port.
	return int(reply.User), reply.Inode != 0 && reply.ID.ToPort == request.ID.ToPort
}

func askKernel(request diagRequest, reply *diagReply) error {
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK,
		unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if _, err := unix.Write(socket, message); err != nil {
		return err
	}
	answer := make([]byte, binary.Size(reply))
	length, err := unix.Read(socket, answer) // the kernel answered during the write
	if err == nil {
		_, err = binary.Decode(answer[:length], binary.NativeEndian, reply)
	}
	return err
}
