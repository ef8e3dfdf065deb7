// Package ownserver starts this program as a server and calls it as a client would, for demo and doctor.
package ownserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mujoco-mcp/mujoco-mcp/mcp"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Object is a JSON object that a client sends.
type Object = map[string]any

// Server is this same program, serving over stdio in another process, with an MCP client connected to it.
type Server struct {
	process *exec.Cmd
	session *sdk.ClientSession
	// progressed gets a value when a call that asked for progress reports some.
	progressed chan struct{}
}

// Receipt is the part of a reply's receipt that the client checks.
type Receipt struct {
	Seq       uint64 `json:"seq"`
	StateHash string `json:"state_hash"`
}

// Start starts a server on a store. The caller closes it.
func Start(ctx context.Context, clientName, store string, flags ...string) (*Server, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	process := exec.Command(program, append([]string{"--store", store}, flags...)...)
	process.Stderr = &said
	progressed := make(chan struct{}, 1)
	onProgress := func(_ context.Context, notification *sdk.ProgressNotificationClientRequest) {
		if notification.Params.Progress < 1 {
			return // only a heartbeat
		}
		select {
		case progressed <- struct{}{}:
		default:
		}
	}
	options := &sdk.ClientOptions{ProgressNotificationHandler: onProgress}
	client := sdk.NewClient(&sdk.Implementation{Name: clientName, Version: record.Version}, options)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: process}, nil)
	if err != nil {
		// Connect has closed the transport, which waits for the process.
		return nil, fmt.Errorf("the server did not start (%w): %s", err, strings.TrimSpace(said.String()))
	}
	return &Server{process, session, progressed}, nil
}

// Call runs a tool and decodes its text into reply, unless that is nil. A failed tool's text is the error.
func (s *Server) Call(ctx context.Context, tool string, arguments Object, reply any) (r Receipt, err error) {
	result, err := s.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return r, fmt.Errorf("%s: %w", tool, err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return r, errors.New(text)
	}
	meta, err := json.Marshal(result.Meta[mcp.ReceiptKey])
	if err == nil {
		err = json.Unmarshal(meta, &r)
	}
	if err == nil && reply != nil {
		err = json.Unmarshal([]byte(text), reply)
	}
	return r, err
}

// PID identifies the server's process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Close ends the server's input and waits for it. It is safe to call twice.
func (s *Server) Close() error { return s.session.Close() }

// KillDuring makes a call, and kills the server as soon as the call reports progress.
func (s *Server) KillDuring(ctx context.Context, tool string, arguments Object) error {
	params := &sdk.CallToolParams{Name: tool, Arguments: arguments}
	params.SetProgressToken(tool)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = s.session.CallTool(ctx, params) // the kill cuts it off
	}()
	select {
	case <-s.progressed:
	case <-ended:
	}
	err := s.process.Process.Kill()
	<-ended
	_ = s.Close() // it can only say that the process was killed
	return err
}
