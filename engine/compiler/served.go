package compiler

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// served is the child's view of the model's files, which all come from the parent.
type served struct {
	turn   sync.Mutex
	parent *wire
	// tops is what MuJoCo is shown for each part's top file, by its staged path.
	tops map[string][]byte
	// kept, if not nil, gains each file that is found. Without a parent, it is where the files come from.
	kept map[fileName][]byte
}

// Has implements mjspec.Files.
func (s *served) Has(path string) bool {
	if s.tops[path] != nil {
		return true
	}
	// Any other path would start from the working directory, on which no model may depend.
	if !filepath.IsAbs(path) && !isURL(path) {
		return false
	}
	_, found := s.ask(message{File: unstaged(path), Probe: true})
	return found
}

// Read implements mjspec.Files.
func (s *served) Read(path string) []byte {
	if text := s.tops[path]; text != nil {
		return text
	}
	data, _ := s.ask(message{File: unstaged(path)})
	data, err := forMuJoCo(path, data)
	if err != nil {
		s.finish(message{Error: err.Error()}, nil)
	}
	return data
}

func (s *served) ask(request message) (data []byte, found bool) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.parent == nil {
		data, found = s.kept[request.File]
		return data, found
	}
	sendErr := s.parent.send(request, nil)
	answer, receiveErr := s.parent.receive()
	data = make([]byte, answer.Size)
	if _, err := io.ReadFull(s.parent.in, data); errors.Join(sendErr, receiveErr, err) != nil {
		os.Exit(1)
	}
	if s.kept != nil && answer.Found && len(s.kept[request.File]) == 0 {
		s.kept[request.File] = data
	}
	return data, answer.Found
}

// finish sends the child's last message, and ends it.
func (s *served) finish(result message, mjb []byte) {
	s.turn.Lock()
	if s.parent.send(result, mjb) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}
