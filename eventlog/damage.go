package eventlog

import (
	"errors"
	"fmt"
)

// Damage reports that stored data is not what was written.
type Damage struct {
	// Seq is the first event concerned, or 0 if the damage is elsewhere.
	Seq     uint64
	Problem string
}

func (d *Damage) Error() string {
	if d.Seq == 0 {
		return "damaged: " + d.Problem
	}
	return fmt.Sprintf("damaged at event %d: %s", d.Seq, d.Problem)
}

func damage(seq uint64, format string, values ...any) error {
	return &Damage{seq, fmt.Sprintf(format, values...)}
}

// atEvent puts damage that names no event at the given one.
func atEvent(seq uint64, err error) error {
	if found, is := errors.AsType[*Damage](err); is && found.Seq == 0 {
		return &Damage{seq, found.Problem}
	}
	return err
}

func isDamage(err error) bool {
	_, is := errors.AsType[*Damage](err)
	return is
}
