package record

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// CommandLine is the client in the events of calls that a command's arguments asked for.
const CommandLine = "command line"

// Model is a compiled model, with what a run's first event says of its files.
type Model struct {
	*compiler.Lease
	// Source names it for people, as "sample:peg" or a path.
	Source string
	// Sources is the blob that lists its files.
	Sources content.Hash
}

// ModelOf pairs the compiled model of a recorded run with what the run's first event says of it.
func ModelOf(first *eventlog.Event, compiled *compiler.Lease) Model {
	return Model{compiled, first.Start.Source, first.Start.Sources}
}

// ErrModelLost marks an error of the store, as opposed to one of the model.
var ErrModelLost = errors.New("the model's files could not be stored")

// StoreModel compiles a model, and stores its files. source names it for people. The caller releases it.
func StoreModel(ctx context.Context, store *eventlog.Store, models *compiler.Library, source string, input compiler.Input) (Model, error) {
	group := store.NewBlobGroup()
	input.OnRead = func(hash content.Hash, data []byte) { group.Add(eventlog.Blob{Hash: hash, Data: data}) }
	loaded, err := models.Load(ctx, input, store.Committed().HasBlob)
	if err != nil {
		return Model{}, err
	}
	listing := content.Pack(&loaded.Sources)
	model := Model{loaded.Lease, source, content.Sum(listing)}
	blobs := []eventlog.Blob{{Hash: model.Sources, Data: listing}}
	for hash, data := range loaded.Contents {
		blobs = append(blobs, eventlog.Blob{Hash: hash, Data: data})
	}
	group.Add(blobs...)
	if err := group.Put(); err != nil {
		loaded.Release()
		return Model{}, fmt.Errorf("%w: %w", ErrModelLost, err)
	}
	return model, nil
}

// Load is StoreModel, and returns a writer for a session that has no event yet.
func Load(ctx context.Context, store *eventlog.Store, models *compiler.Library, id, source string, input compiler.Input) (*Writer, error) {
	model, err := StoreModel(ctx, store, models, source, input)
	if err != nil {
		return nil, err
	}
	sim, err := engine.NewSim(model.Model, configs.Config{})
	if err != nil {
		model.Release()
		return nil, err
	}
	return &Writer{ID: id, Sim: sim, Model: model}, nil
}

// UnusedID returns a session id that no event has. It counts on from the log's size, which only grows.
// reserve is offered each id before the log is searched for it, and may turn it down.
func UnusedID(store *eventlog.Store, reserve func(id string) bool) (string, error) {
	log, err := store.Read()
	if err != nil {
		return "", err
	}
	head, err := log.Head()
	for n := head.Size + 1; err == nil; n++ {
		id := "sim-" + strconv.FormatUint(n, 10)
		if !reserve(id) {
			continue
		}
		var used *uint64
		if log, err = store.Read(); err == nil {
			used, err = eventlog.First(log.Seqs(eventlog.EventQuery{Session: id}))
		}
		if err == nil && used == nil {
			return id, nil
		}
	}
	return "", err
}
