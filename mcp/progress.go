package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// progressSender notifies a client without making the call wait, since a client may stop reading.
type progressSender struct {
	ctx     context.Context
	session *sdk.ServerSession
	token   any

	senders sync.WaitGroup
	mu      sync.Mutex
	latest  *sdk.ProgressNotificationParams
	active  bool
}

// offer replaces any notification that has not been sent yet.
func (p *progressSender) offer(done, total float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = &sdk.ProgressNotificationParams{ProgressToken: p.token, Progress: done, Total: total}
	if !p.active {
		p.active = true
		p.senders.Go(p.send)
	}
}

func (p *progressSender) send() {
	for {
		p.mu.Lock()
		next := p.latest
		p.latest, p.active = nil, next != nil
		p.mu.Unlock()
		if next == nil {
			return
		}
		_ = p.session.NotifyProgress(p.ctx, next) // only a courtesy
	}
}
