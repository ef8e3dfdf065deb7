package child

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
)

// exitExplained is the status of a child that has written the cause to stderr.
const exitExplained = 1

// Parent is the child's end.
type Parent struct {
	mjb     []byte
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// Serve is the whole life of a child: it reads the model, calls run and exits.
func Serve(run func(*Parent) error) {
	parent, err := connect()
	if err == nil {
		err = run(parent)
	}
	exit(err)
}

func connect() (*Parent, error) {
	var size uint64
	if err := binary.Read(os.Stdin, binary.LittleEndian, &size); err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	parent := &Parent{make([]byte, size), gob.NewEncoder(os.NewFile(3, "parent")), gob.NewDecoder(os.Stdin)}
	if _, err := io.ReadFull(os.Stdin, parent.mjb); err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	return parent, nil
}

func exit(err error) {
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(exitExplained)
}

// TakeModel returns the compiled model, once, so that its memory can be freed.
func (p *Parent) TakeModel() (mjb []byte) {
	mjb, p.mjb = p.mjb, nil
	return mjb
}

// Send sends a message, or exits if the parent is gone. Calls must not overlap.
func (p *Parent) Send(message any) {
	if err := p.encoder.Encode(message); err != nil {
		exit(err)
	}
}

// Receive returns the next message, or exits if the parent is gone. So that a child notices this
// even when its drawing hangs, it keeps one goroutine here.
func Receive[Message any](p *Parent) (message Message) {
	if err := p.decoder.Decode(&message); errors.Is(err, io.EOF) {
		exit(nil)
	} else if err != nil {
		exit(fmt.Errorf("unreadable message; are both programs from one release? %w", err))
	}
	return message
}
