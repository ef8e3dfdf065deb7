package isaac

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// A Dialect is one of the two protocols that Isaac's executor speaks. Its value
// is the name of the extension that speaks it.
type Dialect string

const (
	// VSCode is the dialect up to Isaac Sim 5.1. It runs each TCP chunk as a
	// program, and loses its reply if the client half-closes.
	VSCode Dialect = "isaacsim.code_editor.vscode"
	// PythonServer is the dialect from Isaac Sim 6.0. It runs the request once
	// the client half-closes, and may require a token.
	PythonServer Dialect = "isaacsim.code_editor.python_server"
)

const (
	tokenHeader = "# isaacsim-python-server-token: "
	// maxReplyBytes is several times the largest report that the runner prints.
	maxReplyBytes = 8 << 20
)

var (
	errTokenRefused = errors.New("the token was refused")
	errNoReply      = errors.New("the connection closed with no reply")
	errForeignReply = errors.New("the reply is not in Isaac's format")
)

// An undeliveredError is a failure that proves that the request did not run.
type undeliveredError struct{ error }

func (e undeliveredError) Unwrap() error { return e.error }

// A reply is what Isaac's executor answers on either dialect.
type reply struct {
	Status     string          `json:"status"`
	Output     string          `json:"output"`
	Result     json.RawMessage `json:"result"`
	ErrorName  string          `json:"ename"`
	ErrorValue string          `json:"evalue"`
}

// A client makes requests to Isaac's executor, one to a connection. It never
// repeats one.
type client struct {
	address string
	token   string
}

// exchange sends source as the dialect requires and waits for the reply until
// ctx ends, in which case the error wraps ctx's.
func (c client) exchange(ctx context.Context, dialect Dialect, source string) (reply, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return reply{}, undeliveredError{err}
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	if dialect == PythonServer && c.token != "" {
		source = tokenHeader + c.token + "\n" + source
	}
	if _, err := io.WriteString(conn, source); err != nil {
		// The end was not written, and no part of a request runs without it.
		return reply{}, undeliveredError{errors.Join(ctx.Err(), err)}
	}
	if dialect == PythonServer {
		// This fails only if the peer has gone, which the read reports.
		_ = conn.(*net.TCPConn).CloseWrite()
	}
	answer, err := parseReply(conn)
	switch {
	case err != nil && ctx.Err() != nil:
		return reply{}, ctx.Err()
	case answer.ErrorName == "AuthenticationError":
		return reply{}, errTokenRefused
	}
	return answer, err
}

// parseReply reads one JSON object and no further, since a reset may follow it.
func parseReply(stream io.Reader) (reply, error) {
	limited := &io.LimitedReader{R: stream, N: maxReplyBytes}
	var answer reply
	err := json.NewDecoder(limited).Decode(&answer)
	switch {
	case limited.N == maxReplyBytes:
		return reply{}, errNoReply
	case err != nil:
		return reply{}, fmt.Errorf("%w: %w", errForeignReply, err)
	case answer.Status != "ok" && answer.Status != "error":
		return reply{}, fmt.Errorf(`%w: its status is neither "ok" nor "error"`, errForeignReply)
	}
	return answer, nil
}
