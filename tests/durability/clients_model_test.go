package durability

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// The model of several clients of one default store is a list of open sessions, each with its name,
// its last receipt and the client that holds it. Every reply must be what the list predicts.

const nobody = -1

type openSession struct {
	name   string
	holder int
	last   harness.Receipt
}

// connection is a client from its start to its end.
type connection struct {
	*harness.Server
	// had has the names under which it has held a session. It started after the event numbered since.
	had   map[string]bool
	since uint64
}

func (p *project) connect(flags ...string) *connection {
	c := &connection{Server: p.home.Start(flags...), had: map[string]bool{}}
	c.since = c.Call("list_sessions", nil).Seq
	return c
}

type project struct {
	home    *harness.Home
	clients []*connection
	open    []*openSession
	ledger
}

// draw chooses a client and a name, and returns the session that the client holds under it, and all that have it.
func (p *project) draw(t *rapid.T) (client int, name string, own *openSession, named []*openSession) {
	client, name = rapid.IntRange(0, len(p.clients)-1).Draw(t, "client"), drawFrom(t, "name", "sim1", "sim2")
	for _, s := range p.open {
		if s.name == name {
			named = append(named, s)
		}
		if s.name == name && s.holder == client {
			own = s
		}
	}
	return client, name, own, named
}

// begin loads or forks, which replaces the client's own session of that name, or one that may have been its own.
func (p *project) begin(t *rapid.T) {
	client, name, own, named := p.draw(t)
	var reply *harness.Reply
	var origin *openSession
	if own == nil && len(named) > 0 && rapid.Bool().Draw(t, "fork") {
		origin = drawFrom(t, "origin", named...)
		reply = p.clients[client].Call("fork", args{"run": origin.last.Run, "new_session_id": name})
		require.Equal(t, origin.last.StateHash, reply.StateHash)
	} else {
		reply = p.clients[client].Call("load_model", args{"session_id": name, "sample": "pendulum", "replace": own != nil})
	}
	log := testkit.Must(eventlog.OpenLog(p.home.Store))
	defer log.Close()
	p.open = slices.DeleteFunc(p.open, func(s *openSession) bool {
		hasEnded := testkit.Must(log.Run(s.last.Run)).Ended
		mustEnd := s == own || s == origin && s.holder == nobody
		mayHaveBeenOwn := s.name == name && s.holder == nobody && !p.clients[client].had[name] && s.last.Seq < p.clients[client].since
		require.True(t, hasEnded == mustEnd || hasEnded && mayHaveBeenOwn, "run %d has ended: %v", s.last.Run, hasEnded)
		return hasEnded
	})
	p.clients[client].had[name] = true
	p.open = append(p.open, &openSession{name, client, reply.Receipt})
	p.add(reply.Receipt)
}

func (p *project) use(t *rapid.T) {
	client, name, meant, named := p.draw(t)
	server, session := p.clients[client], args{"session_id": name}
	if meant == nil && len(named) == 1 && named[0].holder == nobody && !server.had[name] {
		meant = named[0]
	}
	tool := drawFrom(t, "tool", "step", "step", "reset", "close_session")
	if meant == nil {
		var candidates []string
		for _, s := range named {
			candidates = append(candidates, fmt.Sprintf("run %d (", s.last.Run))
		}
		server.Fail(tool, session, candidates...)
		return
	}
	server.had[name] = true
	if tool == "close_session" {
		require.Equal(t, meant.last.StateHash, server.Call(tool, session).StateHash)
		p.open = slices.DeleteFunc(p.open, func(s *openSession) bool { return s == meant })
		return
	}
	require.Equal(t, meant.last.StateHash, server.Call("get_state", session).StateHash)
	require.EqualValues(t, meant.last.Run, server.Call("get_trace", session).Number("run"))
	if tool == "step" {
		session["ctrl"] = []float64{rapid.Float64Range(-2, 2).Draw(t, "ctrl")}
	}
	meant.holder, meant.last = client, server.Call(tool, session).Receipt
	p.add(meant.last)
}

func (p *project) restart(t *rapid.T) {
	leaving := []int{rapid.IntRange(0, len(p.clients)-1).Draw(t, "client")}
	switch drawFrom(t, "ending", "stop", "kill", "kill of the host") {
	case "stop":
		p.clients[leaving[0]].Stop()
	case "kill of the host":
		require.NoError(t, syscall.Kill(p.clients[0].Host(), syscall.SIGKILL))
		leaving = rapid.Permutation([]int{0, 1, 2}).Draw(t, "order")
	}
	for _, client := range leaving {
		p.clients[client].Kill()
		p.clients[client] = p.connect("--sync", drawFrom(t, "sync", syncModes...))
	}
	free := 0
	for _, s := range p.open {
		if slices.Contains(leaving, s.holder) || s.holder == nobody {
			s.holder = nobody
			free++
		}
	}
	require.EqualValues(t, free, p.clients[leaving[0]].Call("list_sessions", nil).Number("recoverable_count"))
}

func TestClientsOfOneDefaultStoreGetOnlyTheirOwnSessions(t *testing.T) {
	testkit.Slow(t)
	useRapidDefaults(t)
	t.Parallel()
	rapid.Check(t, func(attempt *rapid.T) {
		home := harness.NewProject(rapidTB{t, attempt})
		p := &project{home: home}
		p.clients = []*connection{p.connect(), p.connect(), p.connect()}
		attempt.Repeat(map[string]func(*rapid.T){
			"begin": p.begin, "use": p.use, "another use": p.use, "a third use": p.use, "restart": p.restart,
		})
		home.Replays()
		requireKept(home.T, home.Store, p.all())
	})
}
