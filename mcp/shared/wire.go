// Package shared lets one detached process, the host, serve all the stdio clients of a working directory.
//
// The program that a client starts calls Join. It starts the host if there is none, hands it its
// stdin and stdout, and then only waits, so a call costs what it would in a process of its own. The
// host calls NewHost and Run, and exits when its last client has gone.
//
// They meet in a private folder. A host inherits its listening socket and a lock from the process
// that starts it, and has the lock until it exits. So there is never more than one, and a client that
// finds it leaving has only to try again.
package shared

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The files in the folder.
const (
	socketName = "host.sock"
	// LockName is the file that the host keeps locked.
	LockName = "host.lock"
	// stderrName holds the last host's stderr, which says why if it crashed.
	stderrName = "host.stderr"
)

// The descriptors that a host inherits.
const (
	listenerDescriptor = 3
	lockDescriptor     = 4
)

// Each message is a line of JSON. A client says hello and is greeted; every release must keep those
// two as they are, since they tell a client that the host is another's. Then it sends its stdin and
// stdout and a request, and gets reports. After that it sends pings, each of which gets a report.
type (
	hello struct {
		Stamp string `json:"stamp"`
	}
	greeting struct {
		PID     int    `json:"pid"`
		UID     int    `json:"uid"`
		Version string `json:"version"`
		// Code is the hash of the host's program. It and Engine are left out if the stamp shows them to be the client's.
		Code   content.Hash       `json:"code,omitzero"`
		Engine engine.Fingerprint `json:"engine,omitzero"`
	}
	request struct {
		Settings []byte
	}
	ping struct {
		// Stop asks for a clean stop.
		Stop bool `json:",omitzero"`
	}
	report struct {
		// Stderr is text for the client's.
		Stderr string `json:",omitempty"`
		// Exit is set in the last report.
		Exit *Exit `json:",omitempty"`
	}
)

// Exit is how a client's service ended.
type Exit struct {
	Status  int
	Problem string
}

// ownStamp identifies this program and its engine without reading their files. The C library's
// maths is sampled, since the environment can choose among its variants.
var ownStamp = sync.OnceValues(func() (string, error) {
	files, err := compiler.CodeStamp()
	samples, _ := binary.Append(nil, binary.NativeEndian, mujoco.LibmSamples()) // floats have a fixed size
	return files + "," + content.Sum(samples).String(), err
})

// wire is either end of a connection. One goroutine may send while another receives.
type wire struct {
	*net.UnixConn
	lines *bufio.Reader
}

func newWire(connection *net.UnixConn) *wire { return &wire{connection, bufio.NewReader(connection)} }

func (w *wire) send(message any) error {
	line, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

func (w *wire) receive(message any) error {
	line, err := w.lines.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, message)
}

func (w *wire) sendStreams(in, out int) error {
	_, _, err := w.WriteMsgUnix([]byte{0}, syscall.UnixRights(in, out), nil)
	return err
}

// receiveStreams must come straight after the greeting, when no line has been read ahead.
func (w *wire) receiveStreams() (in, out *os.File, err error) {
	const descriptorBytes = 4
	control := make([]byte, syscall.CmsgSpace(2*descriptorBytes))
	_, size, _, _, err := w.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, nil, err
	}
	var descriptors []int
	if messages, _ := syscall.ParseSocketControlMessage(control[:size]); len(messages) == 1 {
		descriptors, _ = syscall.ParseUnixRights(&messages[0]) // a failure gives none
	}
	if len(descriptors) != 2 {
		for _, descriptor := range descriptors {
			_ = syscall.Close(descriptor)
		}
		return nil, nil, errors.New("the client's stdin and stdout did not arrive")
	}
	return os.NewFile(uintptr(descriptors[0]), "stdin"), os.NewFile(uintptr(descriptors[1]), "stdout"), nil
}
