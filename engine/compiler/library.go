package compiler

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Models that nobody holds stay in memory up to these bounds, and the newest of them always does.
const (
	maxIdleBytes  = 64 << 20
	maxIdleModels = 16
)

// Library compiles models and shares each among all who use it. It is safe for concurrent use.
type Library struct {
	settings  Settings
	cache     diskCache
	compilers *semaphore.Weighted

	mu     sync.Mutex
	models map[content.Hash]*shared
	idle   []*shared // oldest first
}

type shared struct {
	model   *engine.Model
	holders int
}

// Lease is one holder's claim on a shared model.
type Lease struct {
	*engine.Model
	// Warnings are faults that MuJoCo would pass over in silence, each with its remedy. Only Load sets them.
	Warnings []string
	library  *Library
}

// NewLibrary returns an empty library.
func NewLibrary(settings Settings) *Library {
	return &Library{
		settings: settings, cache: diskCache(settings.CacheDir), models: map[content.Hash]*shared{},
		compilers: semaphore.NewWeighted(int64(cores.Count())),
	}
}

// Close frees the models that nobody holds.
func (l *Library) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, idle := range l.idle {
		delete(l.models, idle.model.Hash)
		idle.model.Close()
	}
	l.idle = nil
}

// compile builds the model that sources describe. They need list no more than the top files.
func (l *Library) compile(ctx context.Context, sources *content.Sources, inspect bool, source fileSource) (*compiled, error) {
	j := &job{Recipe: sources.Recipe, Inspect: inspect, Mounts: mounts(sources.Files), Settings: l.settings}
	for i, file := range sources.Files {
		if sources.IsTop(i) {
			j.Tops = append(j.Tops, file.Path)
		}
	}
	switch {
	case len(j.Tops) != 1+len(j.Recipe.Attachments):
		return nil, errPartsMismatch
	case j.Recipe.URDFRules > urdfRules:
		return nil, errors.New("it was built by a later release's rules for URDF; upgrade to read it")
	case l.compilers.Acquire(ctx, 1) != nil:
		return nil, context.Cause(ctx)
	}
	defer l.compilers.Release(1)
	return compileInChild(ctx, j, source)
}

// modelEntry is in the key of each packed model. Change it with what one holds.
const modelEntry = "model and blueprint 1"

// cacheKey names a cache entry. What one engine compiled is not valid for another.
func cacheKey(parts ...any) (content.Hash, error) {
	fingerprint, err := engine.CurrentFingerprint()
	return content.Sum(content.Pack([]any{fingerprint, parts})), err
}

// find returns the model from memory or the disk cache, or nil.
func (l *Library) find(modelHash content.Hash) (lease *Lease) {
	if lease = l.lease(modelHash, nil); lease != nil {
		return lease
	}
	if key, err := cacheKey(modelEntry, modelHash); err == nil {
		l.cache.use(key, func(packed []byte) {
			if mjb, _ := splitPacked(packed); int64(len(mjb)) > l.settings.MaxCompiledBytes {
				return
			}
			if model, err := loadPacked(packed); err == nil {
				lease = l.lease(modelHash, model)
			}
		})
	}
	return lease
}

// adopt takes in a model that the child has compiled and tried.
func (l *Library) adopt(modelHash content.Hash, packed []byte) (*Lease, error) {
	key, err := cacheKey(modelEntry, modelHash)
	if err != nil {
		return nil, err
	}
	var saving sync.WaitGroup
	saving.Go(func() { l.cache.put(key, packed) })
	defer saving.Wait()
	model, err := loadPacked(packed)
	if err != nil {
		return nil, err
	}
	return l.lease(modelHash, model), nil
}

// lease claims the model in memory. offered, if not nil, becomes that model when there is none, and is otherwise freed.
func (l *Library) lease(modelHash content.Hash, offered *variant.Model) *Lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := l.models[modelHash]
	switch {
	case entry == nil && offered == nil:
		return nil
	case entry == nil:
		entry = &shared{model: &engine.Model{Model: offered, Hash: modelHash}}
		l.models[modelHash] = entry
	case offered != nil:
		offered.Close()
	}
	entry.holders++
	l.idle = slices.DeleteFunc(l.idle, func(idle *shared) bool { return idle == entry })
	return &Lease{Model: entry.model, library: l}
}

// Release gives up the claim. It is safe on nil, and to call twice.
func (lease *Lease) Release() {
	if lease == nil || lease.library == nil {
		return
	}
	l := lease.library
	lease.library = nil
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := l.models[lease.Hash]
	if entry.holders--; entry.holders > 0 {
		return
	}
	l.idle = append(l.idle, entry)
	var idleBytes int64
	for _, idle := range l.idle {
		idleBytes += idle.model.Size()
	}
	for len(l.idle) > 1 && (idleBytes > maxIdleBytes || len(l.idle) > maxIdleModels) {
		oldest := l.idle[0].model
		idleBytes, l.idle = idleBytes-oldest.Size(), l.idle[1:]
		delete(l.models, oldest.Hash)
		oldest.Close()
	}
}
