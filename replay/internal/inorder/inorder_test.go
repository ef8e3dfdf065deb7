package inorder

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
)

func TestInOrderKeepsOrderAndStaysNearTheReader(t *testing.T) {
	t.Parallel()
	const each, failing = 200, 40
	broken := errors.New("broken")
	var made, running atomic.Int64
	endless := func(start func(Task[int], error) bool) {
		for n := 0; ; n++ {
			task := func(_ context.Context, emit func(int) error) error {
				running.Add(1)
				defer running.Add(-1)
				for i := range each {
					if err := emit(n*each + i); err != nil {
						return err
					}
					made.Add(1)
				}
				if n >= failing {
					return broken
				}
				return nil
			}
			if !start(task, nil) {
				return
			}
		}
	}
	next := 0
	var last error
	for result, err := range Run(t.Context(), endless) {
		if last = err; err == nil {
			require.Equal(t, next, result)
			require.LessOrEqual(t, int(made.Load())-next, (cores.Count()+2)*maxAhead)
			next++
		}
	}
	require.ErrorIs(t, last, broken)
	require.Equal(t, (failing+1)*each, next)
	require.Zero(t, running.Load())
}
