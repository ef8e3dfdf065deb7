package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeatPeriod is the longest silence in a call that asked for progress. Clients may restart their timeout on each.
const heartbeatPeriod = time.Second

// progressCount makes values that always increase, as MCP requires, of a count that may stand still.
// The whole part of each value is the count.
type progressCount struct {
	done, total float64
	// beats counts the heartbeats since done last rose.
	beats float64
	// sent says that a value has been given.
	sent bool
}

// advance reports whether done is news.
func (p *progressCount) advance(done, total float64) bool {
	if p.sent && done <= p.done {
		return false
	}
	*p = progressCount{done: done, total: total, sent: true}
	return true
}

func (p *progressCount) beat() { p.beats, p.sent = p.beats+1, true }

func (p *progressCount) notification(token any) *sdk.ProgressNotificationParams {
	const beatsToHalf = 1000
	n := &sdk.ProgressNotificationParams{ProgressToken: token, Progress: p.done + p.beats/(p.beats+beatsToHalf)}
	if n.Progress <= p.total { // a call may work on after its last trial or row
		n.Total = p.total
	}
	return n
}

// sendProgress notifies a client without making the call wait, since a client may stop reading.
// finish returns once all that was offered has been sent, so that nothing comes after the reply.
func sendProgress(
	ctx context.Context, session *sdk.ServerSession, token any,
) (offer func(done, total float64), finish func()) {
	const mostWaiting = 16
	type report struct{ done, total float64 }
	waiting, sent := make(chan report, mostWaiting), make(chan struct{})
	go func() {
		defer close(sent)
		heartbeat := time.NewTimer(heartbeatPeriod)
		defer heartbeat.Stop()
		var count progressCount
		for {
			select {
			case r, more := <-waiting:
				if !more {
					return
				}
				if !count.advance(r.done, r.total) {
					continue
				}
			case <-heartbeat.C:
				count.beat()
			}
			_ = session.NotifyProgress(ctx, count.notification(token)) // only a courtesy
			heartbeat.Reset(heartbeatPeriod)
		}
	}()
	offer = func(done, total float64) {
		select {
		case waiting <- report{done, total}:
		default:
		}
	}
	return offer, func() {
		close(waiting)
		<-sent
	}
}
