// Package budget bounds the memory that requests take from their first byte to the last byte of their replies.
//
// The bounds are the whole process's, and each stage has its own, so that no stage waits for an earlier one:
//
//   - A large request waits on disk until it is whole and there is room for it (Upload, Account.Receive).
//   - A call waits to run while too many run, or too many replies lie unread (Account.Reserve).
//   - A call that turns out to simulate large states moves to a bound for those (Room.Fit).
//   - A reply counts until its client has taken it (Account.Owe, Account.Write).
//
// One client may take only a part of the bounds on ordinary calls and on replies. A client that holds
// memory and has stopped reading is cut off, but only once another is waiting for memory.
package budget

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
)

// Requests and replies are counted by their text, of which the protocol's layers hold a few copies.
const (
	// A request this small is bounded by the number that a client may have in flight, and never waits.
	freeRequestBytes = 4 << 10
	// Large requests have a bound of their own, so that they never hold up ordinary ones.
	largeRequestBytes     = 256 << 10
	ordinaryRequestsBytes = 16 << 20
	largeRequestsBytes    = 64 << 20

	workBytes       = 256 << 20
	clientWorkBytes = workBytes / 2
	largeWorkBytes  = 512 << 20

	unreadBytes       = 64 << 20
	clientUnreadBytes = unreadBytes / 4

	// A client has stopped reading if it takes no chunk for stallPatience.
	chunkBytes    = 64 << 10
	stallPatience = 5 * time.Second
)

var process = struct {
	ordinaryRequests, largeRequests, work, largeWork *semaphore.Weighted
	unread                                           gauge
	accounts                                         sync.Map // of *Account
}{
	ordinaryRequests: semaphore.NewWeighted(ordinaryRequestsBytes),
	largeRequests:    semaphore.NewWeighted(largeRequestsBytes),
	work:             semaphore.NewWeighted(workBytes),
	largeWork:        semaphore.NewWeighted(largeWorkBytes),
	unread:           gauge{limit: unreadBytes},
}

// WorkBytes is what to reserve for a call that simulates on its own, and may reply with replyBytes of text.
// A simulation's size is not known beforehand, so the least share limits their number: to 16, or two for each core.
func WorkBytes(replyBytes int) int64 {
	const copies = 4
	return max(int64(workBytes/max(16, 2*cores.Count())), copies*int64(replyBytes))
}

// Account is what one client holds: a stdio connection, or one HTTP request.
type Account struct {
	cutOff func()
	work   *semaphore.Weighted
	unread gauge
	// writingSince is when the chunk now being written was begun, or nil.
	writingSince atomic.Pointer[time.Time]

	mu       sync.Mutex
	requests map[*semaphore.Weighted]int64
	closed   bool
}

// Open starts an account, which the caller must close. cutOff must end the client's connection without waiting.
func Open(cutOff func()) *Account {
	a := &Account{cutOff: cutOff, work: semaphore.NewWeighted(clientWorkBytes), unread: gauge{limit: clientUnreadBytes}}
	process.accounts.Store(a, nil)
	return a
}

// Close gives back what the client's requests and replies still hold. It is safe to call twice.
func (a *Account) Close() {
	process.accounts.Delete(a)
	a.mu.Lock()
	defer a.mu.Unlock()
	for pool, bytes := range a.requests {
		pool.Release(bytes)
	}
	unread := a.unread.level.Load()
	process.unread.add(-unread)
	a.unread.add(-unread)
	a.requests, a.closed = nil, true
}

// admit waits for room for a request. The caller calls release once.
func (a *Account) admit(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes <= freeRequestBytes {
		return func() {}, nil
	}
	pool := process.ordinaryRequests
	if bytes > largeRequestBytes {
		pool, bytes = process.largeRequests, min(bytes, largeRequestsBytes)
	}
	if !pool.TryAcquire(bytes) {
		if err := a.waitOnOthers(func() error { return pool.Acquire(ctx, bytes) }); err != nil {
			return nil, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		pool.Release(bytes)
		return nil, io.ErrClosedPipe
	}
	if a.requests == nil {
		a.requests = map[*semaphore.Weighted]int64{}
	}
	a.requests[pool] += bytes
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !a.closed {
			a.requests[pool] -= bytes
			pool.Release(bytes)
		}
	}, nil
}

// HasRoom reports whether a call that reserves nothing may run at once.
func (a *Account) HasRoom() bool { return a.unread.hasRoom() && process.unread.hasRoom() }

func (a *Account) reserveWork(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, clientWorkBytes)
	// The client's own bounds come first, so that it holds nothing of the others' while it waits for itself.
	releaseOwn, err := reserve(ctx, a.work, bytes, &a.unread)
	if err != nil {
		return nil, err
	}
	var releaseShared func()
	err = a.waitOnOthers(func() (err error) {
		releaseShared, err = reserve(ctx, process.work, bytes, &process.unread)
		return err
	})
	if err != nil {
		releaseOwn()
		return nil, err
	}
	return func() {
		releaseShared()
		releaseOwn()
	}, nil
}

func reserve(ctx context.Context, work *semaphore.Weighted, bytes int64, unread *gauge) (release func(), err error) {
	release = func() {}
	if bytes > 0 {
		if work.Acquire(ctx, bytes) != nil {
			return nil, context.Cause(ctx)
		}
		release = func() { work.Release(bytes) }
	}
	if err := unread.awaitRoom(ctx); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Owe counts a reply's bytes as unread, or with a negative number, as taken.
func (a *Account) Owe(bytes int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.unread.add(int64(bytes))
		process.unread.add(int64(bytes))
	}
}

// Write sends data to the client, and keeps track of whether it still reads. Calls must not overlap.
func (a *Account) Write(to io.Writer, data []byte) (written int, err error) {
	defer a.writingSince.Store(nil)
	for written < len(data) && err == nil {
		a.writingSince.Store(new(time.Now()))
		var n int
		n, err = to.Write(data[written:min(written+chunkBytes, len(data))])
		written += n
	}
	return written, err
}

// waitOnOthers runs wait, and meanwhile cuts off the other clients that stand in its way.
func (a *Account) waitOnOthers(wait func() error) error {
	done := make(chan struct{})
	defer close(done)
	go func() {
		for tick := time.Tick(stallPatience / 5); ; {
			select {
			case <-done:
				return
			case <-tick:
				a.cutOffStalledOthers()
			}
		}
	}()
	return wait()
}

func (a *Account) cutOffStalledOthers() {
	for key := range process.accounts.Range {
		if other := key.(*Account); other != a && other.isStalledInTheWay() {
			other.cutOff()
			other.Close() // at once, or the rest would seem to be in the way too
		}
	}
}

func (a *Account) isStalledInTheWay() bool {
	if since := a.writingSince.Load(); since == nil || time.Since(*since) < stallPatience {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	holdsRequests := a.requests[process.ordinaryRequests]+a.requests[process.largeRequests] > 0
	holdsNeededReplies := a.unread.level.Load() > chunkBytes && !process.unread.hasRoom()
	return !a.closed && (holdsRequests || holdsNeededReplies)
}
