package doctor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

// sync times a small call, and if that is slow, the same call on the same disk without its sync.
func (d *doctor) sync(ctx context.Context, scratch string) (string, error) {
	synced, err := usualCallTime(ctx, d.server)
	finding := fmt.Sprintf("a call takes %.2f ms with its sync to disk", synced.Seconds()*1000)
	if err != nil || synced < recorder.SlowSync {
		return finding, err
	}
	store := filepath.Join(scratch, "interval")
	hasty, err := ownserver.Start(ctx, cli.ProgramName+" doctor", store, "--sync", string(eventlog.SyncInterval))
	if err != nil {
		return "", err
	}
	unsynced, err := usualCallTime(ctx, hasty)
	if err = errors.Join(err, hasty.Close()); err != nil || synced-unsynced < recorder.SlowSync {
		return finding, err
	}
	return "", fmt.Errorf("%s, and %.2f ms without: %s",
		finding, unsynced.Seconds()*1000, recorder.SlowSyncAdvice(synced-unsynced))
}

func usualCallTime(ctx context.Context, server *ownserver.Server) (time.Duration, error) {
	session := ownserver.Object{"session_id": doctorSession}
	load := ownserver.Object{"sample": "pendulum", "session_id": doctorSession, "replace": true}
	if _, err := server.Call(ctx, calls.LoadName, load, nil); err != nil {
		return 0, err
	}
	times := make([]time.Duration, 21)
	for i := range times {
		start := time.Now()
		if _, err := server.Call(ctx, calls.GetState.Name, session, nil); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
