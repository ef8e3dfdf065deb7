package cpython

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The server and a worker take turns to send frames over pipes. A frame is a header, some float64s and a text, which
// is JSON unless said otherwise. The header is four uint32s: the kind, the count of numbers, the bytes of text, and 0,
// or 1 if the worker is to poll for the next frame.
// Both ends are on one machine, so numbers are in its byte order.

type frameKind uint32

// worker.py has the same list.
const (
	// The server's orders. The worker ends each with done, and sends one unasked when it has started.
	surveyOrder frameKind = iota + 1
	loadOrder
	runOrder // its numbers are the time and the timestep

	// The server's answers to the calls below. An answer's first number is the time. The others have a plain text.
	answer
	valueError
	runtimeError
	stop

	done

	// The worker's calls of sim's methods, during a runOrder.
	stepCall
	readCall
	acknowledgeCall
	setStateCall
	ikCall
	markCall
	metricCall
	recordCall

	// needsNoAnswer is added to the kind of a call that cannot be refused, since its like has been accepted.
	needsNoAnswer frameKind = 0x100
)

const (
	headerBytes = 16
	// mostNumbers is the size of a worker's inbox. It has room for any signal.
	mostNumbers  = 1 << 18
	maxTextBytes = 64 << 20
	// tick is the longest that a wait for a pipe blocks.
	tick = 50 * time.Millisecond
)

type frame struct {
	kind    frameKind
	numbers []float64
	text    []byte
}

var errGarbled = errors.New("the Python process sent something that is no call of sim; only one thread may use sim")

// wire is the server's end of the pipes. It blocks its thread and does not use Go's poller, so that the kernel
// hands a core straight from one end to the other.
type wire struct {
	// Neither blocks. Sockets would add 3 µs to a round trip.
	toWorker, fromWorker unix.PollFd
	// waited is called after each tick in which nothing could be read or written. Its error ends the wait.
	waited func() error
	poller poller

	// in[taken:] has been read from the pipe, and is not part of a received frame yet.
	in, out []byte
	taken   int
	last    frame
}

// newWire also returns the worker's ends, which the caller must close: the one that it reads, and the one that it writes.
func newWire() (w *wire, reads, writes *os.File, err error) {
	w = &wire{toWorker: unix.PollFd{Events: unix.POLLOUT}, fromWorker: unix.PollFd{Events: unix.POLLIN}}
	if reads, err = newPipe(&w.toWorker); err != nil {
		return nil, nil, nil, err
	}
	if writes, err = newPipe(&w.fromWorker); err != nil {
		return nil, nil, nil, errors.Join(err, unix.Close(int(w.toWorker.Fd)), reads.Close())
	}
	return w, reads, writes, nil
}

func (w *wire) close() { _, _ = unix.Close(int(w.toWorker.Fd)), unix.Close(int(w.fromWorker.Fd)) }

// newPipe gives us the end that suits our events, and returns the other.
func newPipe(ours *unix.PollFd) (theirs *os.File, err error) {
	var ends [2]int
	syscall.ForkLock.RLock() // macOS cannot make a pipe close on exec in one step
	if err = unix.Pipe(ends[:]); err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	if ours.Events == unix.POLLOUT {
		slices.Reverse(ends[:])
	}
	if err := unix.SetNonblock(ends[0], true); err != nil {
		return nil, errors.Join(err, unix.Close(ends[0]), unix.Close(ends[1]))
	}
	ours.Fd = int32(ends[0])
	return os.NewFile(uintptr(ends[1]), "pipe"), nil
}

// send returns io.EOF if the worker has gone.
func (w *wire) send(f frame) error {
	out, polls := w.out[:0], 0
	if f.kind == answer && w.poller.decide() {
		polls = 1
	}
	for _, field := range [...]int{int(f.kind), len(f.numbers), len(f.text), polls} {
		out = binary.NativeEndian.AppendUint32(out, uint32(field))
	}
	for _, number := range f.numbers {
		out = binary.NativeEndian.AppendUint64(out, math.Float64bits(number))
	}
	w.out = append(out, f.text...)
	for rest := w.out; len(rest) > 0; {
		count, err := w.transfer(unix.Write, w.toWorker, true, rest)
		if err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

// receive returns a frame that is valid until the next, or io.EOF if the worker has gone.
func (w *wire) receive() (*frame, error) {
	header, err := w.take(headerBytes)
	if err != nil {
		return nil, err
	}
	field := func(i int) int { return int(binary.NativeEndian.Uint32(header[4*i:])) }
	kind, count, textBytes := frameKind(field(0)), field(1), field(2)
	if 8*count+textBytes > maxTextBytes || field(3) != 0 {
		return nil, errGarbled
	}
	body, err := w.take(8*count + textBytes)
	if err != nil {
		return nil, err
	}
	w.last = frame{kind, w.last.numbers[:0], body[8*count:]}
	for i := range count {
		w.last.numbers = append(w.last.numbers, math.Float64frombits(binary.NativeEndian.Uint64(body[8*i:])))
	}
	return &w.last, nil
}

// take returns the next bytes from the worker. They are valid until it is called again.
func (w *wire) take(size int) ([]byte, error) {
	const leastRoom = 4096
	if len(w.in)-w.taken < size {
		w.in, w.taken = slices.Grow(append(w.in[:0], w.in[w.taken:]...), max(size, leastRoom)), 0
	}
	for len(w.in)-w.taken < size {
		count, err := w.transfer(unix.Read, w.fromWorker, w.poller.poll(w.fromWorker), w.in[len(w.in):cap(w.in)])
		if err != nil {
			return nil, err
		}
		w.in = w.in[:len(w.in)+count]
	}
	w.taken += size
	return w.in[w.taken-size : w.taken], nil
}

// transfer reads or writes at least one byte. It waits first, unless the pipe is likely to be ready.
func (w *wire) transfer(call func(int, []byte) (int, error), pipe unix.PollFd, isReady bool, data []byte) (int, error) {
	for wait := waitBriefly; ; isReady = false {
		if !isReady && !wait(pipe) {
			if err := w.waited(); err != nil {
				return 0, err
			}
			wait = waitFor
			continue
		}
		count, err := call(int(pipe.Fd), data)
		if count > 0 {
			return count, nil
		}
		if !errors.Is(err, unix.EAGAIN) {
			return 0, io.EOF
		}
	}
}

// waitFor reports whether a pipe became ready within a tick, and before any signal.
func waitFor(pipe unix.PollFd) bool { return isReadyWithin(tick, pipe) }

func isReadyWithin(wait time.Duration, pipe unix.PollFd) bool {
	ready, err := unix.Poll([]unix.PollFd{pipe}, int(wait.Milliseconds()))
	return err == nil && ready > 0
}
