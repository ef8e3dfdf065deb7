package event

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/damage"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Entry is an event as it is stored: its bytes with their leaf hash, or a hash alone. A hash alone stands for
// all the events since the entry before: one pruned event, or in a bundle, a subtree.
type Entry struct {
	Seq    uint64
	Hash   content.Hash
	Stored []byte
	Event  *Event // nil until Open, and for a hash alone
}

// Open checks and decodes the entry's event, if it has one.
func (e *Entry) Open() error { return e.open(string(e.Stored)) }

// OpenInPlace is Open for stored bytes that will never change. The event's texts may share them.
func (e *Entry) OpenInPlace() error {
	return e.open(unsafe.String(unsafe.SliceData(e.Stored), len(e.Stored)))
}

func (e *Entry) open(text string) error {
	if len(e.Stored) == 0 {
		return nil
	}
	event, err := unpack(e.Stored, text)
	unknown, newer := errors.AsType[*content.UnknownFieldError](err)
	switch {
	case event.Hash != e.Hash:
		return damage.At(e.Seq, "its bytes do not match its hash")
	case newer:
		return fmt.Errorf("event %d has the field %.80s, which this release does not know; %w",
			e.Seq, unknown.Quoted, format.ErrUpgrade)
	case err != nil:
		return damage.At(e.Seq, "it cannot be decoded: %v", err)
	case event.Seq != e.Seq:
		return damage.At(e.Seq, "event %d is stored in its place", event.Seq)
	}
	e.Event = event
	return nil
}

// unpack decodes an event's stored bytes, of which text is a lasting copy. The event has their Hash, also after an error.
func unpack(stored []byte, text string) (*Event, error) {
	e := &Event{Hash: merkle.LeafHash(stored)}
	if unpackPlain(text, e) {
		return e, nil
	}
	return e, content.UnpackKnown(stored, e)
}

// NewEntries makes entries of events that are to follow a log of the given size. It fills in their numbers, times,
// hashes and links.
func NewEntries(events []*Event, size uint64) ([]Entry, error) {
	entries, now := make([]Entry, len(events)), time.Now().UnixMicro()
	for i, e := range events {
		e.Seq, e.Micros = size+uint64(i+1), now
		if e.Start != nil {
			e.Run = e.Seq
		} else if i > 0 {
			e.Run, e.Prev = events[i-1].Run, events[i-1].Hash
		}
		stored := content.Pack(e)
		if len(stored) > format.MaxFrameBytes {
			return nil, fmt.Errorf("the event has %d bytes, and the limit is %d", len(stored), format.MaxFrameBytes)
		}
		e.Hash = merkle.LeafHash(stored)
		entries[i] = Entry{e.Seq, e.Hash, stored, e}
	}
	return entries, nil
}
