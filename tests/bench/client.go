package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

// process is a child that speaks lines on its standard streams.
type process struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (b *bench) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+b.dir, "XDG_CONFIG_HOME="+b.dir, "OPENBLAS_NUM_THREADS=1")
	return cmd
}

func (b *bench) spawn(program string, arguments ...string) *process {
	return b.start(b.command(program, arguments...))
}

func (b *bench) start(cmd *exec.Cmd) *process {
	p := &process{cmd: cmd}
	p.in, p.out, p.cmd.Stderr = must(p.cmd.StdinPipe()), bufio.NewReaderSize(must(p.cmd.StdoutPipe()), 1<<20), &p.stderr
	check(p.cmd.Start())
	b.started = append(b.started, p)
	return p
}

func (p *process) readLine() []byte {
	line, err := p.out.ReadBytes('\n')
	if err != nil {
		p.kill()
		check(fmt.Errorf("%s ended: %s", p.cmd, &p.stderr))
	}
	return line
}

func (p *process) exchange(request []byte) []byte {
	must(p.in.Write(append(request, '\n')))
	return p.readLine()
}

func (p *process) kill() {
	if p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
}

// stopAll lets servers clean up, which a kill would not.
func (b *bench) stopAll() {
	for _, p := range b.started {
		p.stop()
	}
	b.started = nil
}

func (p *process) stop() {
	if p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Signal(os.Interrupt)
		_ = p.in.Close()
		defer time.AfterFunc(10*time.Second, func() { _ = p.cmd.Process.Kill() }).Stop()
		_ = p.cmd.Wait()
	}
}

// client is a raw MCP client: it does no more than frame the request and look for a failure in the reply.
type client struct {
	*process
	send func(request []byte) []byte
	id   int
}

func (c *client) request(method, params string) []byte {
	c.id++
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.id, method, params)
}

func (c *client) initialize() *client {
	c.send(c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`))
	return c
}

const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

func callParams(tool string, arguments object) string {
	return fmt.Sprintf(`{"name":"mujoco_%s","arguments":%s}`, tool, must(json.Marshal(arguments)))
}

func succeeded(reply []byte) reply {
	if bytes.Contains(reply, []byte(`"isError":true`)) || !bytes.Contains(reply, []byte(`"result":`)) {
		check(fmt.Errorf("a call failed: %.600s", reply))
	}
	return reply
}

func (c *client) callWith(params string) reply {
	return succeeded(c.send(c.request("tools/call", params)))
}

func (c *client) call(tool string, arguments object) reply {
	return c.callWith(callParams(tool, arguments))
}

func (c *client) load(id string, m model) reply {
	return c.call("load_model", object{"session_id": id, "file_path": m.path})
}

// reply is a JSON-RPC response, decoded only on demand.
type reply []byte

func (r reply) parse() (text string, run uint64) {
	var response struct {
		Result struct {
			Content []struct{ Text string }
			Meta    struct {
				Event struct{ Run uint64 } `json:"mujoco-mcp/event"`
			} `json:"_meta"`
		}
	}
	check(json.Unmarshal(r, &response))
	return response.Result.Content[0].Text, response.Result.Meta.Event.Run
}

func (r reply) text() string {
	text, _ := r.parse()
	return text
}

func (r reply) run() uint64 {
	_, run := r.parse()
	return run
}

func (r reply) into(value any) { check(json.Unmarshal([]byte(r.text()), value)) }

func (b *bench) newStore() string {
	b.stores++
	return filepath.Join(b.dir, "store-"+strconv.Itoa(b.stores))
}

// ourCommand and referenceCommand are the two servers' command lines.
func (b *bench) ourCommand(store string, flags ...string) []string {
	return append([]string{b.binary, "--store", store}, flags...)
}

func (b *bench) referenceCommand() []string { return []string{b.python, "tests/bench/reference.py"} }

// byDefault is a client of a new default store, which another process holds.
func (b *bench) byDefault() *client {
	return b.overStdio([]string{b.binary}, "XDG_DATA_HOME="+b.newStore())
}

func (b *bench) overStdio(command []string, environment ...string) *client {
	cmd := b.command(command[0], command[1:]...)
	cmd.Env = append(cmd.Env, environment...)
	p := b.start(cmd)
	c := (&client{process: p, send: p.exchange}).initialize()
	must(io.WriteString(p.in, initialized+"\n"))
	return c
}

func (b *bench) ours(flags ...string) *client {
	return b.overStdio(b.ourCommand(b.newStore(), flags...))
}

// listen starts a server on a free loopback port and returns its address.
func (b *bench) listen(command []string) (*process, string) {
	probe := must(net.Listen("tcp", "127.0.0.1:0"))
	address := probe.Addr().String()
	check(probe.Close())
	p := b.spawn(command[0], append(command[1:], "--transport", "streamable-http", "--port", address[strings.LastIndex(address, ":")+1:])...)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		connection, err := net.Dial("tcp", address)
		if err == nil || time.Now().After(deadline) {
			check(must(connection, err).Close())
			return p, address
		}
	}
}

// overHTTP keeps one connection, and writes its requests by hand so that the client takes little of the CPU.
func overHTTP(p *process, address string) *client {
	connection := must(net.Dial("tcp", address))
	responses, session := bufio.NewReader(connection), ""
	c := &client{process: p, send: func(body []byte) []byte {
		must(fmt.Fprintf(connection, "POST /mcp HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nContent-Type: application/json\r\n"+
			"Accept: application/json, text/event-stream\r\nMcp-Protocol-Version: 2025-06-18\r\n%sContent-Length: %d\r\n\r\n%s", address, session, len(body), body))
		response := must(http.ReadResponse(responses, nil))
		defer response.Body.Close()
		if id := response.Header.Get("Mcp-Session-Id"); id != "" {
			session = "Mcp-Session-Id: " + id + "\r\n"
		}
		text := must(io.ReadAll(response.Body))
		if bytes.HasPrefix(text, []byte("event:")) {
			_, text, _ = bytes.Cut(text, []byte("data: "))
		}
		return text
	}}
	c.initialize().send([]byte(initialized))
	return c
}

// helper is helper.py, which times bare mj_step and the official Python client.
type helper struct{ *process }

func (b *bench) helper() helper { return helper{b.spawn(b.python, "tests/bench/helper.py")} }

func (h helper) time(request object) time.Duration {
	seconds := must(strconv.ParseFloat(strings.TrimSpace(string(h.exchange(must(json.Marshal(request))))), 64))
	return time.Duration(seconds * float64(time.Second))
}

// bare times steps of mj_step from the model's start, repeats times over.
func (h helper) bare(m model, steps, repeats int) func() time.Duration {
	return func() time.Duration {
		return h.time(object{"do": "bare", "path": m.path, "steps": steps, "repeats": repeats})
	}
}
