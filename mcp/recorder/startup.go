package recorder

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// ShouldResume decides for a client that starts with a model under an id. A session that is certain is resumed
// if it has this model, and else replaced. Beside others, one is loaded if that can lose nothing.
// Otherwise the error is an *UncertainError.
func (client *Client) ShouldResume(ctx context.Context, id string, input compiler.Input) (bool, error) {
	var open []candidate
	err := client.withCandidates(ctx, id, func(candidates []candidate) error {
		open = candidates
		return nil
	})
	if len(open) == 0 {
		return false, err
	}
	loaded, err := client.models.Load(ctx, input, func(content.Hash) bool { return true })
	if err != nil {
		return false, err
	}
	defer loaded.Release()
	for _, each := range open {
		first, err := client.recorder.store.Committed().Event(each.Number)
		if err != nil {
			return false, err
		}
		sameModel, err := client.isFromSameFiles(ctx, first.Start.Model, loaded)
		if err != nil {
			return false, err
		}
		if isCertain(open) {
			return sameModel, nil
		}
		// A load would hide this client's work, or end that of a client which has not started yet.
		atStake := sameModel || each.holder == nil
		if atStake && !isAsLoaded(first, each.Run) {
			return false, &UncertainError{id, open}
		}
	}
	return false, nil
}

// isFromSameFiles reports whether model is the one loaded, or one that an earlier release built from its files.
func (client *Client) isFromSameFiles(ctx context.Context, model content.Hash, loaded *compiler.Loaded) (bool, error) {
	if model == loaded.Hash {
		return true, nil
	}
	former, err := client.models.AsEarlierRelease(ctx, &loaded.Sources, model.String(), client.recorder.store.Committed().Blob)
	if former == nil {
		return false, err
	}
	former.Release()
	return true, nil
}
