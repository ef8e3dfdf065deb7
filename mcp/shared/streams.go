package shared

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// streams are this process's stdin and stdout, as the host gets them: descriptors that never block,
// so that it can give up on them when the client is killed. A pipe or a socket goes as it is.
// A terminal or a file is copied to or from a pipe, since the shell still needs a terminal as it was.
type streams struct {
	in, out int
	// hostEnds are the host's ends of the pipes made here, and lent the descriptors that go as they are.
	hostEnds []*os.File
	lent     []int
	// relayed is this end of the pipe to stdout, if there is one. written is closed when all of it has been copied.
	relayed *os.File
	written chan struct{}
}

// IsPipe reports whether a file is a pipe or a socket.
func IsPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

func lendStreams() (*streams, error) {
	s := &streams{in: syscall.Stdin, out: syscall.Stdout}
	if IsPipe(os.Stdin) {
		s.lent = append(s.lent, s.in)
	} else if err := s.relayStdin(); err != nil {
		return nil, err
	}
	if IsPipe(os.Stdout) {
		s.lent = append(s.lent, s.out)
	} else if err := s.relayStdout(); err != nil {
		return nil, err
	}
	return s, errors.Join(syscall.SetNonblock(s.in, true), syscall.SetNonblock(s.out, true))
}

func (s *streams) relayStdin() error {
	hostEnd, ownEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	s.in = int(hostEnd.Fd())
	s.hostEnds = append(s.hostEnds, hostEnd)
	go func() {
		_, _ = io.Copy(ownEnd, os.Stdin) // a failure ends the input
		_ = ownEnd.Close()
	}()
	return nil
}

func (s *streams) relayStdout() error {
	ownEnd, hostEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	s.out = int(hostEnd.Fd())
	s.hostEnds = append(s.hostEnds, hostEnd)
	s.relayed, s.written = ownEnd, make(chan struct{})
	go func() {
		defer close(s.written)
		_, _ = io.Copy(os.Stdout, ownEnd) // after a failure, the host's next write fails too
		_ = ownEnd.Close()
	}()
	return nil
}

// handedOver closes this process's copies of the host's ends, so that each pipe ends when the host closes it.
func (s *streams) handedOver() {
	for _, end := range s.hostEnds {
		_ = end.Close()
	}
}

// abandon stops waiting for more output.
func (s *streams) abandon() {
	if s.relayed != nil {
		_ = s.relayed.Close()
	}
}

// takeBack finishes the output, and leaves the descriptors blocking for whatever program has them next.
func (s *streams) takeBack() {
	if s.relayed != nil {
		<-s.written
	}
	for _, descriptor := range s.lent {
		_ = syscall.SetNonblock(descriptor, false)
	}
}
