package object

import (
	"fmt"
	"slices"
	"strings"
)

// Cause is why a program stopped early.
type Cause uint8

// The causes. A program can catch only the first.
const (
	// Raised is an exception that nothing caught.
	Raised Cause = iota
	// Refused is Python outside the subset, or text that is not Python.
	Refused
	// OverLimit is a limit that was reached.
	OverLimit
	// Aborted is a cancellation, or another error of the host.
	Aborted
	// Internal is a fault in the interpreter.
	Internal
)

// Place is a position in the source. Both numbers count from 1.
type Place struct{ Line, Column int32 }

// TraceEntry is one line of a traceback.
type TraceEntry struct {
	Function string
	Place
}

// Stop is what ended a program early.
type Stop struct {
	Cause Cause
	// Name is the exception's class, or a word such as "Unsupported".
	Name    string
	Message string
	// Limit names the limit that was reached.
	Limit string
	// Trace has the program's own frames, outermost first.
	Trace []TraceEntry
	// Lines is the program's source, for the traceback.
	Lines []string
	// Earlier is the exception that this one was raised from, if Explicit, or while handling.
	Earlier  *Stop
	Explicit bool
	// Err is the host's error.
	Err error
}

const limitExceeded, unsupported = "LimitExceeded", "Unsupported"

// realPythonAdvice ends the last line of every refusal. No program can see it, since none can catch one.
const realPythonAdvice = ". Or run the program under real Python, with --python PATH (see docs/programs.md)"

// Bounds on the text of a traceback.
const (
	maxChainedExceptions = 4
	maxMessageBytes      = 2000
	maxSourceLineBytes   = 240
	tracebackEndFrames   = 10
)

func (t *Thread) stop(cause Cause, name, message string) *Stop {
	return &Stop{Cause: cause, Name: name, Message: message, Trace: t.trace()}
}

// Refusal returns the Stop for Python that the subset lacks. Every refusal is made here, whether by the compiler or
// at run time. The message should say what to write instead.
func Refusal(message string) *Stop {
	return &Stop{Cause: Refused, Name: unsupported, Message: message}
}

// Refusef returns a Refusal at the place where the program is.
func (t *Thread) Refusef(format string, args ...any) *Stop {
	stop := Refusal(fmt.Sprintf(format, args...))
	stop.Trace = t.trace()
	return stop
}

// Limitf returns the Stop for the named limit.
func (t *Thread) Limitf(limit, format string, args ...any) *Stop {
	stop := t.stop(OverLimit, limitExceeded, limit+" limit: "+fmt.Sprintf(format, args...))
	stop.Limit = limit
	return stop
}

// Abort returns the Stop for a cancellation or another error of the host.
func (t *Thread) Abort(err error) *Stop {
	stop := t.stop(Aborted, "Stopped", err.Error())
	stop.Err = err
	return stop
}

// Overflow returns the refusal of an integer past 64 bits.
func (t *Thread) Overflow() *Stop {
	return t.Refusef("integers past 64 bits are not supported; use a float, or keep the value smaller")
}

func (t *Thread) trace() []TraceEntry {
	var trace []TraceEntry
	for frame := t.frame; frame != nil; frame = frame.caller {
		if code := frame.Function.Code; !code.Hidden {
			trace = append(trace, TraceEntry{code.Name, frame.Place})
		}
	}
	slices.Reverse(trace)
	return trace
}

func (t *Thread) uncaught(e *Exception) *Stop {
	var first *Stop
	link := &first
	for range maxChainedExceptions {
		stop := &Stop{Cause: Raised, Name: e.Self.Type().tracebackName(), Trace: e.trace, Explicit: e.Cause != nil}
		if t.Try(func() { stop.Message = t.Display(e.Self) }) != nil {
			stop.Message = "<exception str() failed>"
		}
		*link, link = stop, &stop.Earlier
		switch {
		case e.Cause != nil:
			e = e.Cause
		case e.Context != nil && !e.SuppressContext:
			e = e.Context
		default:
			return first
		}
	}
	return first
}

// Unwrap returns the host's error, if that stopped the program.
func (s *Stop) Unwrap() error { return s.Err }

// Place returns the innermost place in the program, which is zero if no line of it was running.
func (s *Stop) Place() Place {
	if len(s.Trace) == 0 {
		return Place{}
	}
	return s.Trace[len(s.Trace)-1].Place
}

// Summary returns the last line of the traceback. That of a refusal has the line and the column.
func (s *Stop) Summary() string {
	message := shorten(s.Message, maxMessageBytes)
	if s.Name == unsupported {
		message += realPythonAdvice
	}
	if place := s.Place(); s.Cause == Refused && place.Line > 0 {
		return fmt.Sprintf("%s: line %d, column %d: %s", s.Name, place.Line, place.Column, message)
	}
	if message == "" {
		return s.Name
	}
	return s.Name + ": " + message
}

// Error returns the traceback, laid out as Python's.
func (s *Stop) Error() string {
	var text strings.Builder
	s.write(&text, s.Lines)
	return text.String()
}

func (s *Stop) write(text *strings.Builder, lines []string) {
	if s.Earlier != nil {
		s.Earlier.write(text, lines)
		if s.Explicit {
			text.WriteString("\n\nThe above exception was the direct cause of the following exception:\n\n")
		} else {
			text.WriteString("\n\nDuring handling of the above exception, another exception occurred:\n\n")
		}
	}
	if len(s.Trace) > 0 && s.Trace[0].Function != "" {
		text.WriteString("Traceback (most recent call last):\n")
	}
	for i, entry := range s.Trace {
		if i < tracebackEndFrames || i >= len(s.Trace)-tracebackEndFrames {
			entry.write(text, lines)
		} else if i == tracebackEndFrames {
			fmt.Fprintf(text, "  [%d more calls]\n", len(s.Trace)-2*tracebackEndFrames)
		}
	}
	text.WriteString(s.Summary())
}

func (e TraceEntry) write(text *strings.Builder, lines []string) {
	fmt.Fprintf(text, "  File \"<program>\", line %d", e.Line)
	if e.Function != "" {
		text.WriteString(", in " + shorten(e.Function, maxSourceLineBytes))
	}
	text.WriteString("\n")
	if e.Line >= 1 && int(e.Line) <= len(lines) {
		text.WriteString("    " + shorten(strings.TrimSpace(lines[e.Line-1]), maxSourceLineBytes) + "\n")
	}
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
