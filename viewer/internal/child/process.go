// Package child joins the server to a process that draws one model.
//
// The parent writes to the child's stdin: the compiled model, after its length, and then gob messages.
// The child answers in gob on descriptor 3. Its stdout goes nowhere, and its stderr explains its exit.
// It exits when its stdin ends, which also happens when the parent is killed.
package child

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	maxStderrBytes = 2000
	// exitGrace is how long a child that has broken off may take to exit, and to say why.
	exitGrace = 2 * time.Second
)

// Process is the parent's end. One goroutine may send while another receives.
type Process struct {
	command   *exec.Cmd
	toChild   io.Writer
	fromChild *os.File
	encoder   *gob.Encoder
	decoder   *gob.Decoder
	stderr    head
	waitOnce  sync.Once
	failure   error
}

// Start runs a child in env, or for nil in this process's environment. Send it its model first, and always Wait for it.
func Start(env []string, program string, args ...string) (*Process, error) {
	fromChild, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()
	p := &Process{command: exec.Command(program, args...), fromChild: fromChild}
	p.command.Env = env
	p.command.ExtraFiles, p.command.Stderr, p.command.WaitDelay = []*os.File{childEnd}, &p.stderr, exitGrace
	if p.toChild, err = p.command.StdinPipe(); err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, fromChild.Close())
	}
	p.encoder, p.decoder = gob.NewEncoder(p.toChild), gob.NewDecoder(fromChild)
	return p, nil
}

// SendModel sends a compiled model. It goes outside gob, which would keep a buffer of its size.
func (p *Process) SendModel(mjb []byte) error {
	if err := binary.Write(p.toChild, binary.LittleEndian, uint64(len(mjb))); err != nil {
		return err
	}
	_, err := p.toChild.Write(mjb)
	return err
}

// Send sends a message. After an error, Wait gives the cause.
func (p *Process) Send(message any) error { return p.encoder.Encode(message) }

// Receive reads a message into a zero value. After an error, Wait gives the cause.
func (p *Process) Receive(message any) error { return p.decoder.Decode(message) }

// Within runs talk, and kills the child if ctx ends first. After an error the child has been waited for.
func (p *Process) Within(ctx context.Context, talk func() error) error {
	spare := context.AfterFunc(ctx, p.Kill)
	err := talk()
	if !spare() {
		_ = p.Wait() // it can only say that the child was killed
		return context.Cause(ctx)
	}
	if err != nil {
		if cause := p.Wait(); cause != nil {
			return cause
		}
	}
	return err
}

// Kill ends the child, and with it any Send or Receive.
func (p *Process) Kill() { _ = p.command.Process.Kill() } // it may have exited already

// Wait reaps a child that is ending, and says why if it failed. It is safe to call twice.
func (p *Process) Wait() error {
	p.waitOnce.Do(func() {
		defer time.AfterFunc(exitGrace, p.Kill).Stop()
		err := p.command.Wait()
		_ = p.fromChild.Close()
		said := string(bytes.TrimSpace(p.stderr))
		switch {
		case err == nil:
		case said == "":
			p.failure = fmt.Errorf("the process ended (%w)", err)
		case p.command.ProcessState.ExitCode() == exitExplained:
			p.failure = errors.New(said)
		default:
			firstParagraph, _, _ := bytes.Cut([]byte(said), []byte("\n\n")) // a stack dump follows it
			p.failure = fmt.Errorf("the process ended (%w): %s", err, firstParagraph)
		}
	})
	return p.failure
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxStderrBytes-len(*h))]...)
	return len(data), nil
}
