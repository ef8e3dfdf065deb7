package isaac

import "bytes"

// A severity is what the reader makes of one of Kit's levels.
type severity int

const (
	severityNone    severity = iota // Verbose and Info
	severityWarning                 // Warning
	severityError                   // Error and Fatal
)

// timeShape is how a header starts: 0 is a digit, and T may also be a space.
const timeShape = "0000-00-00T00:00:00"

// A header is the first line of an entry, as in
//
//	2026-03-01T10:00:01Z [1,812ms] [Error] [channel] message
type header struct {
	severity severity
	// stampBytes is the length of the times before the level. They are all that
	// differs between repeats of an entry.
	stampBytes int
}

// parseHeader is written by hand because it sees every line of a large log.
func parseHeader(line []byte) (header, bool) {
	if len(line) < len(timeShape) || !startsLikeHeader(line) {
		return header{}, false
	}
	rest := line[len(timeShape):]
	for range 2 { // the elapsed time, which a log's first line lacks, and the level
		opening := bytes.IndexByte(rest, '[')
		closing := bytes.IndexByte(rest, ']')
		if opening < 0 || closing < opening {
			break
		}
		stampBytes := len(line) - len(rest) + opening
		switch string(rest[opening+1 : closing]) {
		case "Verbose", "Info":
			return header{severityNone, stampBytes}, true
		case "Warning":
			return header{severityWarning, stampBytes}, true
		case "Error", "Fatal":
			return header{severityError, stampBytes}, true
		}
		rest = rest[closing+1:]
	}
	return header{}, false
}

// startsLikeHeader reports whether line fits timeShape for as long as both last.
func startsLikeHeader(line []byte) bool {
	for i, c := range line[:min(len(line), len(timeShape))] {
		switch want := timeShape[i]; {
		case c == want, want == '0' && '0' <= c && c <= '9', want == 'T' && c == ' ':
		default:
			return false
		}
	}
	return true
}

// stderrText returns what Python wrote, if line is Kit's copy of its stderr.
func stderrText(line []byte) (text []byte, isStderr bool) {
	_, text, isStderr = bytes.Cut(line, []byte("] [py stderr]:"))
	return bytes.TrimPrefix(text, []byte(" ")), isStderr
}
