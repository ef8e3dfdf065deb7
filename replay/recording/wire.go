package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"syscall"
)

// Each process of the script connects to a Unix socket, and is sent the number of its buffer, as 4 bytes. It gathers frames
// in that file, and sends them whenever it is full. What is left in the file when the socket closes is the stream's end.
//
// A frame is four numbers of 4 bytes, which are its kind, its simulation, a count and the length of its payload, and then the payload.
// All is little-endian. A state is the doubles of mjSTATE_INTEGRATION.
const (
	helloFrame      = iota + 1 // JSON of an interpreter
	modelFrame                 // JSON of a modelFiles, a zero, and their contents. It is answered with the model's number, or 0
	beginFrame                 // JSON of a beginning. The simulation's earlier episode is over, and its model has no edits
	editFrame                  // a field's name, a zero, and a mujoco.FieldEdit. The count is 1 if it came between the two halves
	stepsFrame                 // the states before and after count steps
	secondHalfFrame            // those two, and engine.RawCall's Inner
	controlledFrame            // likewise
	endFrame                   // the simulation has been freed
	markFrame                  // a label
	metricFrame                // a name, a zero, and a double
	outcomeFrame               // a text
	rewardFrame                // a double. The count is 0, or 1 for a failure so far, or 2 for a success, plus terminatedBit
	rolloutFrame               // the simulation goes on unrecorded, from the state of the one in the count
	returnFrame                // the qpos and qvel to which it has jumped. The count is 1 if it takes single steps from here on
	caveatFrame                // why the episode may not reproduce
	failureFrame               // why the simulation cannot be recorded
	truncatedFrame             // its Gymnasium environment or a TimeLimit has ended the episode
)

const (
	headerBytes = 16
	// A buffer starts with two counters of 8 bytes: the bytes that were sent before it, and those that it holds.
	counterBytes    = 16
	bufferBytes     = 128 << 10
	maxPayloadBytes = math.MaxInt32
	terminatedBit   = 4
	// maxDrainedBytes is more than any socket holds.
	maxDrainedBytes = 16 << 20
)

type frame struct {
	kind, simulation, count uint32
	payload                 []byte
}

// stream reads one process's frames.
type stream struct {
	socket *net.UnixConn
	buffer *os.File
	// received counts the bytes from the socket. rest is nil until that has closed.
	received int64
	rest     io.Reader

	reader *bufio.Reader
	frame  frame
}

// openStream makes the buffer. It is written out, since a full disk would otherwise kill the script at a later write to its memory.
func openStream(socket *net.UnixConn, path string, number uint32) (*stream, error) {
	if err := os.WriteFile(path, make([]byte, counterBytes+bufferBytes), 0o600); err != nil {
		return nil, err
	}
	buffer, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &stream{socket: socket, buffer: buffer}
	s.reader = bufio.NewReaderSize(s, 64<<10)
	s.answer(number)
	return s, nil
}

func (s *stream) close() error { return errors.Join(s.buffer.Close(), os.Remove(s.buffer.Name())) }

// answer cannot fail but by the process's death, which the next read finds.
func (s *stream) answer(number uint32) { _ = binary.Write(s.socket, binary.LittleEndian, number) }

// Read gives the socket's bytes, and then those of the buffer that were not sent. A deadline on the socket cuts the process off.
func (s *stream) Read(into []byte) (int, error) {
	if s.rest != nil {
		return s.rest.Read(into)
	}
	n, err := s.socket.Read(into)
	if s.received += int64(n); err == nil || n > 0 {
		return n, nil
	}
	var drained []byte
	if errors.Is(err, os.ErrDeadlineExceeded) {
		drained = s.cutOff()
	}
	var counters struct{ Sent, Waiting int64 }
	if err := binary.Read(s.buffer, binary.LittleEndian, &counters); err != nil {
		return 0, err
	}
	s.rest = bytes.NewReader(drained)
	if done := s.received + int64(len(drained)) - counters.Sent; done >= 0 && done < counters.Waiting {
		s.rest = io.MultiReader(s.rest, io.NewSectionReader(s.buffer, counterBytes+done, counters.Waiting-done))
	}
	return s.rest.Read(into)
}

// cutOff stops the process from sending, and so from reusing its buffer. It first takes what the socket holds, which macOS would discard.
func (s *stream) cutOff() (drained []byte) {
	raw, _ := s.socket.SyscallConn() // the socket is open
	_ = raw.Control(func(descriptor uintptr) {
		for chunk := make([]byte, bufferBytes); len(drained) < maxDrainedBytes; {
			n, _ := syscall.Read(int(descriptor), chunk) // it does not wait
			if n <= 0 {
				return
			}
			drained = append(drained, chunk[:n]...)
		}
	})
	_ = s.socket.CloseRead() // it fails if the process has gone
	return drained
}

// next returns a frame that is valid until the next call. The error is io.EOF at the end, also if a kill cut the last frame short.
func (s *stream) next() (*frame, error) {
	header, err := s.reader.Peek(headerBytes)
	if err != nil {
		return nil, err
	}
	number := func(place int) uint32 { return binary.LittleEndian.Uint32(header[4*place:]) }
	length := int(number(3))
	if length > maxPayloadBytes {
		return nil, fmt.Errorf("the script sent %d bytes at once, and the limit is %d", length, maxPayloadBytes)
	}
	if cap(s.frame.payload) > bufferBytes { // as after a model's files
		s.frame.payload = nil
	}
	s.frame = frame{number(0), number(1), number(2), slices.Grow(s.frame.payload[:0], length)[:length]}
	_, _ = s.reader.Discard(headerBytes) // Peek has read them
	if _, err = io.ReadFull(s.reader, s.frame.payload); errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return &s.frame, err
}

func appendDoubles(values []float64, data []byte) []float64 {
	for ; len(data) >= 8; data = data[8:] {
		values = append(values, math.Float64frombits(binary.LittleEndian.Uint64(data)))
	}
	return values
}

// named splits a payload of a name, a zero and doubles.
func (f *frame) named() (name string, values []float64) {
	end := max(bytes.IndexByte(f.payload, 0), 0)
	return string(f.payload[:end]), appendDoubles(nil, f.payload[min(end+1, len(f.payload)):])
}
