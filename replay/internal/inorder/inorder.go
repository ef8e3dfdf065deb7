// Package inorder does work on all cores, and gives its results in order.
package inorder

import (
	"context"
	"iter"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
)

// maxAhead is how many results a task can have waiting before it has to wait itself.
const maxAhead = 64

// Task is work that passes its results to emit. It should end when emit fails.
// emit waits for the earlier tasks, so it must not be called while holding anything that they may need.
type Task[T any] func(ctx context.Context, emit func(T) error) error

// Run runs tasks on all cores, and yields what they would give if they ran one after another, up to the
// first error. Only a few results for each core are held at a time, and no task outlives the loop.
func Run[T any](ctx context.Context, tasks iter.Seq2[Task[T], error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		queue := make(chan *output[T], cores.Count())
		running.Go(func() {
			defer close(queue)
			for task, err := range tasks {
				out := &output[T]{results: make(chan T, maxAhead)}
				if send(ctx, queue, out) != nil {
					return
				}
				running.Go(func() { out.fill(ctx, task, err) })
			}
		})
		var none T
		for out := range queue {
			for result := range out.results {
				if !yield(result, nil) {
					return
				}
			}
			if out.err != nil {
				yield(none, out.err)
				return
			}
		}
		if ctx.Err() != nil {
			yield(none, context.Cause(ctx))
		}
	}
}

// output is what one task gives. err is set before results is closed.
type output[T any] struct {
	results chan T
	err     error
}

func (o *output[T]) fill(ctx context.Context, task Task[T], unavailable error) {
	defer close(o.results)
	if o.err = unavailable; o.err == nil {
		o.err = task(ctx, func(result T) error { return send(ctx, o.results, result) })
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Ahead reads a sequence on another core.
func Ahead[T any](ctx context.Context, items iter.Seq2[T, error]) iter.Seq2[T, error] {
	const groupSize = 64
	read := func(_ context.Context, emit func([]T) error) error {
		var group []T
		for item, err := range items {
			if err != nil {
				return err
			}
			if group = append(group, item); len(group) == groupSize {
				if err := emit(group); err != nil {
					return err
				}
				group = nil
			}
		}
		return emit(group)
	}
	return func(yield func(T, error) bool) {
		for group, err := range Run(ctx, func(start func(Task[[]T], error) bool) { start(read, nil) }) {
			if err != nil {
				yield(*new(T), err)
			}
			for _, item := range group {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
