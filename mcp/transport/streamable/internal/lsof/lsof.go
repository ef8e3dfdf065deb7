// Package lsof finds out whose a TCP connection is on a system whose kernel does not say, as on macOS.
package lsof

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const patience = 10 * time.Second

// turns bounds the lsof processes that a flood of connections can start.
var turns = make(chan struct{}, 4)

// HoldsOtherEnd reports whether a process of user has the other end of a loopback connection open.
// lsof shows a user's own processes without privileges. It takes tens of milliseconds.
func HoldsOtherEnd(user int, connection net.Conn) (bool, error) {
	client, isTCP := connection.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return false, nil
	}
	listing, err := listSockets(user, client.Port)
	for line := range strings.Lines(listing) {
		// A socket's line is as "n127.0.0.1:50000->127.0.0.1:8000". The server's own end reads the other way round.
		from, to, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "n")), "->")
		if isAddress(from, client) && isAddress(to, connection.LocalAddr()) {
			return true, nil
		}
	}
	return false, err
}

// listSockets gives lsof's names of a user's TCP sockets that have the port at either end.
func listSockets(user, port int) (string, error) {
	turns <- struct{}{}
	defer func() { <-turns }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, "/usr/bin/env", "lsof", "-nPw", "-Fn", "-a", "-u"+strconv.Itoa(user), "-iTCP:"+strconv.Itoa(port))
	command.Env = []string{"PATH=/usr/sbin:/usr/bin:/usr/local/sbin"} // whatever the server's own is
	listing, err := command.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		const foundNothing = 1
		if err = nil; exit.ExitCode() != foundNothing || len(exit.Stderr) > 0 {
			err = fmt.Errorf("lsof failed (%w): %s", exit, strings.TrimSpace(string(exit.Stderr)))
		}
	}
	return string(listing), err
}

// isAddress allows for an IPv6 socket that connects to an IPv4 address.
func isAddress(text string, address net.Addr) bool {
	listed, err := netip.ParseAddrPort(text)
	return err == nil && net.TCPAddrFromAddrPort(listed).String() == address.String()
}
