package isaac

import (
	"bufio"
	"bytes"
	"errors"
	"hash/maphash"
	"io"
)

const (
	scanBufferBytes = 64 << 10
	// maxEntryBytes is how much of one entry is shown.
	maxEntryBytes = 6000
)

var errNotKitLog = errors.New("no line is in the format of Kit's log")

// An entry is a warning or an error with all its lines.
type entry struct {
	severity severity
	text     excerptBuffer
	// identity hashes the text without its times, so repeats share it.
	identity maphash.Hash
}

func (e *entry) write(text []byte) {
	e.text.write(text)
	_, _ = e.identity.Write(text) // never fails
}

// A logScanner groups lines into entries.
type logScanner struct {
	emit    func(*entry)
	current entry
	// isNew says that some of the current entry lies after the mark.
	isNew bool
	// inTraceback says that the current entry is a traceback from stderr, each
	// line of which has a header, and that its exception line is yet to come.
	inTraceback bool
	blankLines  int // held back, since they count only inside an entry
	sawHeader   bool
}

// scanLog calls emit for each warning and error that ends after the first
// oldBytes of log. The entry is valid only during the call.
func scanLog(log io.Reader, oldBytes int64, emit func(*entry)) error {
	scanner := logScanner{emit: emit, current: entry{text: excerptBuffer{sideBytes: maxEntryBytes / 2}}}
	reader := bufio.NewReaderSize(log, scanBufferBytes)
	var offset int64
	for atLineStart := true; ; {
		piece, err := reader.ReadSlice('\n')
		if err != nil && err != io.EOF && err != bufio.ErrBufferFull {
			return err
		}
		text := bytes.TrimRight(piece, "\r\n")
		isNew := offset+int64(len(text)) > oldBytes
		if atLineStart {
			scanner.addLine(text, isNew, err == io.EOF)
		} else {
			scanner.extend(text, isNew)
		}
		if err == io.EOF {
			break
		}
		offset += int64(len(piece))
		atLineStart = err == nil
	}
	if scanner.isNew && !scanner.sawHeader {
		return errNotKitLog
	}
	scanner.finishEntry()
	return nil
}

func (s *logScanner) addLine(line []byte, isNew, isUnterminated bool) {
	head, isHeader := parseHeader(line)
	switch {
	case len(line) == 0:
		s.blankLines++
	case isHeader:
		s.addHeaderLine(line, head, isNew)
	case isUnterminated && startsLikeHeader(line):
		// Kit is half-way through the next entry's header.
	default:
		s.continueEntry(line, isNew)
	}
}

func (s *logScanner) addHeaderLine(line []byte, head header, isNew bool) {
	s.sawHeader = true
	if head.severity == severityNone {
		s.finishEntry()
		return
	}
	text, isStderr := stderrText(line)
	switch {
	case isStderr && s.inTraceback:
		s.continueEntry(text, isNew)
		s.inTraceback = len(text) == 0 || text[0] == ' '
	case isStderr && len(text) == 0:
		s.blankLines++
	default:
		s.finishEntry()
		s.inTraceback = bytes.HasPrefix(text, []byte("Traceback (most recent call last)"))
		s.current.severity = head.severity
		s.current.text.write(line[:head.stampBytes])
		s.extend(line[head.stampBytes:], isNew)
	}
}

func (s *logScanner) continueEntry(line []byte, isNew bool) {
	for range s.blankLines + 1 {
		s.extend([]byte("\n"), false)
	}
	s.blankLines = 0
	s.extend(line, isNew)
}

func (s *logScanner) extend(text []byte, isNew bool) {
	s.isNew = s.isNew || isNew && len(text) > 0
	if s.current.severity != severityNone {
		s.current.write(text)
	}
}

func (s *logScanner) finishEntry() {
	if s.current.severity != severityNone && s.isNew {
		s.emit(&s.current)
	}
	s.current.severity = severityNone
	s.current.text.reset()
	s.current.identity.Reset()
	s.isNew, s.inTraceback, s.blankLines = false, false, 0
}
