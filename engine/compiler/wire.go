package compiler

import (
	"bufio"
	"encoding/gob"
	"io"
)

// message is what the parent and the child exchange after the job. The child asks for a File, and the
// parent answers whether it is Found. The child ends with an Error, or with the MJB and its Warnings.
type message struct {
	File fileName
	// Probe asks only whether the file exists.
	Probe, Found bool
	Error        string
	Warnings     []string
	// Size bytes follow as they are. Inside the message, gob would copy them several times.
	Size int
}

// wire is one end of the conversation.
type wire struct {
	in       *bufio.Reader
	out      io.Writer
	messages *gob.Decoder
	encoder  *gob.Encoder
}

func newWire(in io.Reader, out io.Writer) *wire {
	buffered := bufio.NewReader(in) // given this, gob reads no further than a message
	return &wire{buffered, out, gob.NewDecoder(buffered), gob.NewEncoder(out)}
}

func (w *wire) send(m message, data []byte) error {
	m.Size = len(data)
	if err := w.encoder.Encode(m); err != nil || len(data) == 0 {
		return err
	}
	_, err := w.out.Write(data)
	return err
}

// receive reads a message. The caller then reads its Size bytes from in.
func (w *wire) receive() (m message, err error) {
	err = w.messages.Decode(&m)
	return m, err
}
