package eventlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A store's writer holds a lock file that says who it is, and answers other processes on a Unix
// socket that only its owner can reach: bbolt's lock shuts them out of the file itself.

const (
	lockName   = "server.lock"
	socketName = "store.sock"
	// A writer that has just been killed may take this long to let go.
	lockPatience = 300 * time.Millisecond
	// requestTimeout bounds each wait for the other end of the socket.
	requestTimeout = 30 * time.Second
)

// HeldError says that another process is writing the store.
type HeldError struct {
	Dir string
	Holder
}

// Holder describes a store's writer.
type Holder struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	Socket  string `json:"socket"`
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("the store %s is held by process %d (%s); stop it, or choose another store", e.Dir, e.PID, e.Command)
}

func readHolder(dir string) (h Holder) {
	data, _ := os.ReadFile(filepath.Join(dir, lockName)) // an absent or half-written file describes nobody
	_ = json.Unmarshal(data, &h)
	return h
}

// IsHeld reports whether a writer has the store now.
func IsHeld(dir string) bool {
	connection, err := net.Dial("unix", readHolder(dir).Socket)
	return err == nil && connection.Close() == nil
}

type holder struct {
	lock      *os.File
	info      Holder
	listener  net.Listener
	requests  sync.WaitGroup
	onRequest atomic.Pointer[func(string) error]
}

func hold(dir string) (*holder, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(5 * time.Millisecond) {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != syscall.EWOULDBLOCK || time.Now().After(deadline) || IsHeld(dir) {
			break
		}
	}
	if err == syscall.EWOULDBLOCK {
		err = &HeldError{dir, readHolder(dir)}
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	removeSocket(readHolder(dir).Socket)
	h := &holder{lock: lock, info: Holder{PID: os.Getpid(), Command: strings.Join(os.Args, " ")}}
	if err := h.publish(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return h, nil
}

// removeSocket clears away a dead writer's socket. A copied store may name a live writer's, which stays.
func removeSocket(path string) {
	connection, err := net.Dial("unix", path)
	if err == nil {
		_ = connection.Close()
	} else if filepath.Base(path) == socketName {
		_ = os.Remove(path)
		_ = os.Remove(filepath.Dir(path))
	}
}

func (h *holder) publish() error {
	data, err := json.Marshal(h.info, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = h.lock.WriteAt(data, 0)
	}
	return errors.Join(err, h.lock.Truncate(int64(len(data))))
}

// listen puts the socket in a private temporary folder, since a store's path may be too long for one.
func (h *holder) listen(s *Store) error {
	dir, err := os.MkdirTemp("", "mujoco-mcp-")
	if err != nil {
		return err
	}
	h.info.Socket = filepath.Join(dir, socketName)
	if h.listener, err = net.Listen("unix", h.info.Socket); err != nil {
		return fmt.Errorf("opening the store's socket (a shorter TMPDIR may help): %w", err)
	}
	h.requests.Go(func() {
		for {
			connection, err := h.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				time.Sleep(lockPatience) // out of descriptors, perhaps
				continue
			}
			h.requests.Go(func() { h.answer(patientConn{connection}, s) })
		}
	})
	return h.publish()
}

// answer serves one request, a line. An empty one asks for a copy of the database. The reply is a line
// with an error or nothing, and then the copy.
func (h *holder) answer(connection patientConn, s *Store) {
	defer connection.Close()
	request, err := bufio.NewReader(io.LimitReader(connection, 4096)).ReadString('\n')
	if err != nil {
		return
	}
	if request = strings.TrimSpace(request); request == "" {
		err = s.drain()
	} else if handle := h.onRequest.Load(); handle != nil {
		err = (*handle)(request)
	} else {
		err = errors.New("the store's writer takes no requests")
	}
	if err != nil {
		_, _ = fmt.Fprintln(connection, strings.ReplaceAll(err.Error(), "\n", " "))
	} else if _, err = fmt.Fprintln(connection); err == nil && request == "" {
		_ = s.log.db.copyTo(connection) // the reader sees a cut copy
	}
}

// OnRequest sets the function that answers Request from other processes.
func (s *Store) OnRequest(handle func(request string) error) { s.holder.onRequest.Store(&handle) }

// Request sends a line of text to the process that holds the store, and returns its verdict.
func Request(dir, request string) error { return ask(dir, request, io.Discard) }

var errNoHolder = errors.New("the store's writer does not answer")

func ask(dir, request string, reply io.Writer) error {
	raw, err := net.Dial("unix", readHolder(dir).Socket)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoHolder, err)
	}
	connection := patientConn{raw}
	defer connection.Close()
	_, _ = fmt.Fprintln(connection, request) // a failure shows in the read
	reader := bufio.NewReaderSize(connection, 256<<10)
	verdict, err := reader.ReadString('\n')
	if err != nil {
		return fmt.Errorf("%w: %w", errNoHolder, err)
	}
	if verdict != "\n" {
		return errors.New(strings.TrimSpace(verdict))
	}
	_, err = reader.WriteTo(reply)
	return err
}

func (h *holder) stopListening() {
	if h.listener != nil {
		_ = h.listener.Close()
	}
	h.requests.Wait()
}

func (h *holder) close() error {
	h.stopListening()
	removeSocket(h.info.Socket)
	return errors.Join(h.lock.Truncate(0), h.lock.Close())
}

// patientConn gives each read and write its own deadline.
type patientConn struct{ net.Conn }

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(requestTimeout))
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(requestTimeout))
	return c.Conn.Write(p)
}
