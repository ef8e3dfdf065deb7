// Package damage has the error for stored data that is not what was written.
package damage

import (
	"errors"
	"fmt"
)

// Error reports that stored data is not what was written.
type Error struct {
	// Seq is the first event concerned, or 0 if the damage is elsewhere.
	Seq     uint64
	Problem string
}

func (d *Error) Error() string {
	if d.Seq == 0 {
		return "damaged: " + d.Problem
	}
	return fmt.Sprintf("damaged at event %d: %s", d.Seq, d.Problem)
}

// At returns the error for a problem with one event, or with seq 0, for a problem elsewhere.
func At(seq uint64, format string, values ...any) error {
	return &Error{seq, fmt.Sprintf(format, values...)}
}

// Locate gives an event's number to damage that has none. It returns any other error as it is.
func Locate(seq uint64, err error) error {
	if found, is := errors.AsType[*Error](err); is && found.Seq == 0 {
		return &Error{seq, found.Problem}
	}
	return err
}

// Is reports whether err is damage, as against a failure to read or a later format.
func Is(err error) bool {
	_, is := errors.AsType[*Error](err)
	return is
}
