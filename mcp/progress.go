package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// sendProgress notifies a client without making the call wait, since a client may stop reading.
// finish returns once all that was offered has been sent, so that nothing comes after the reply.
func sendProgress(
	ctx context.Context, session *sdk.ServerSession, token any,
) (offer func(done, total float64), finish func()) {
	const mostWaiting = 16
	waiting, sent := make(chan *sdk.ProgressNotificationParams, mostWaiting), make(chan struct{})
	go func() {
		defer close(sent)
		for notification := range waiting {
			_ = session.NotifyProgress(ctx, notification) // only a courtesy
		}
	}()
	offer = func(done, total float64) {
		select {
		case waiting <- &sdk.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: total}:
		default:
		}
	}
	return offer, func() {
		close(waiting)
		<-sent
	}
}
