package recording

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// checkQueue has each logged episode played again on the MuJoCo that recorded it, while the script goes on. It never makes the script wait.
type checkQueue struct {
	recorder *Recorder
	// players has one for each interpreter.
	players map[string]*Player
	// ending is closed once waiting will not grow again.
	ending  chan struct{}
	working sync.WaitGroup

	mu      sync.Mutex
	waiting []check
}

type check struct {
	run    uint64
	python string
}

// checkPeriod gathers episodes, since each round of checks costs a commit, which takes time from the script.
const checkPeriod = 500 * time.Millisecond

func startChecks(ctx context.Context, recorder *Recorder) *checkQueue {
	q := &checkQueue{recorder: recorder, players: map[string]*Player{}, ending: make(chan struct{})}
	q.working.Go(func() {
		for tick, isLast := time.Tick(checkPeriod), false; !isLast; {
			select {
			case <-tick:
			case <-q.ending:
				isLast = true
			}
			q.mu.Lock()
			checks := q.waiting
			q.waiting = nil
			q.mu.Unlock()
			if err := q.run(ctx, checks, !isLast); err != nil {
				if ctx.Err() == nil {
					recorder.fail(fmt.Errorf("the episodes are not all checked: %w", err))
				}
				return
			}
		}
	})
	return q
}

func (q *checkQueue) add(run uint64, python string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, check{run, python})
}

// finish waits for the last check.
func (q *checkQueue) finish() {
	close(q.ending)
	q.working.Wait()
	for _, player := range q.players {
		_ = player.Close() // it has answered all that it was asked, or that is reported
	}
}

func (q *checkQueue) run(ctx context.Context, checks []check, isScriptRunning bool) error {
	if len(checks) == 0 {
		return nil
	}
	recorder := q.recorder
	log, err := recorder.store.Read()
	if err != nil {
		return err
	}
	r := replay.New(log, recorder.library)
	for _, c := range checks {
		if q.players[c.python] == nil {
			q.players[c.python] = &Player{Python: c.python, Environment: recorder.options.Environment, IsHumble: isScriptRunning}
		}
		r.PlayEpisode = q.players[c.python].Play
		err := r.CheckEpisode(ctx, c.run)
		d, departs := errors.AsType[*replay.Divergence](err)
		if err != nil && !departs {
			return err
		}
		recorder.locked(func() {
			result := &recorder.result
			if result.Checked++; departs {
				result.Unreproduced++
				result.Departures = listOnce(result.Departures, fmt.Sprintf("run %d does not reproduce: %s. %s", d.Run, d.Problem, d.Cause))
			}
		})
	}
	return nil
}
