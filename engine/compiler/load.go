package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Input is a model's top file.
type Input struct {
	// Path may be relative or start with "~". Other files are found from its folder.
	Path string
	// Text, if not nil, is the top file's content, and Path need not exist.
	Text []byte
	// Workspace is the caller's. Nil means the one in the Settings.
	Workspace *Workspace
}

// Loaded is a compiled model with all that is needed to compile it again.
type Loaded struct {
	*Lease
	Sources content.Sources
	// Contents holds, by hash, at least the sources that were not stored yet.
	Contents map[content.Hash][]byte
}

// Load compiles a model from files, unless the same bytes have been compiled before.
// stored reports whether the caller already has a source.
func (l *Library) Load(ctx context.Context, input Input, stored func(content.Hash) bool) (*Loaded, error) {
	c, err := l.readTop(input)
	if err != nil {
		return nil, err
	}
	key, err := cacheKey("listing", c.top, content.Sum(c.files[c.top]))
	if err != nil {
		return nil, err
	}
	if loaded := l.loadUnchanged(c, key, stored); loaded != nil {
		return loaded, nil
	}
	mjb, err := l.compile(ctx, []string{c.top}, c.read)
	if err != nil {
		err = c.explain(err)
		// MuJoCo looks beside a link to the top file, and the model's other files are more often beside its target.
		if target, _ := filepath.EvalSymlinks(c.top); errors.Is(err, errMissingFile) && input.Text == nil && target != "" && target != c.top {
			return l.Load(ctx, Input{Path: target, Workspace: input.Workspace}, stored)
		}
		return nil, err
	}
	read, contents := c.result()
	lease, err := l.adopt(read.Sources.ModelHash(), mjb)
	l.cache.put(key, content.Pack(read))
	return &Loaded{lease, read.Sources, contents}, err
}

func (l *Library) readTop(input Input) (*capture, error) {
	workspace := cmp.Or(input.Workspace, &l.settings.Workspace)
	path, err := workspace.AbsolutePath(input.Path)
	if err != nil {
		return nil, err
	}
	c := &capture{disk: disk{path, workspace, map[string][]string{}}, maxBytes: l.settings.MaxSourceBytes, files: map[string][]byte{}, misses: map[string]error{}}
	if input.Text != nil {
		c.files[path] = input.Text
	}
	text, found, err := c.read(path)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, fmt.Errorf("cannot read the model: %w. file_path is a path on the server's machine", c.misses[path])
	case strings.EqualFold(filepath.Ext(path), ".mjb") && !mujoco.IsMJB(text):
		return nil, fmt.Errorf("%s does not start as an MJB file does", path)
	}
	return c, nil
}

// loadUnchanged returns the model that the same top file gave last time, if all its files are as they were.
func (l *Library) loadUnchanged(c *capture, key content.Hash, stored func(content.Hash) bool) *Loaded {
	var last listing
	l.cache.use(key, func(data []byte) { _ = content.Unpack(data, &last) })
	if len(last.Sources.Files) == 0 {
		return nil
	}
	found := make(chan *Lease, 1)
	go func() { found <- l.find(last.Sources.ModelHash()) }()
	contents, err := c.confirm(&last, stored)
	lease := <-found
	if lease != nil && err == nil {
		return &Loaded{lease, last.Sources, contents}
	}
	lease.Release()
	return nil
}

// Rebuild returns the model that recorded sources describe. It reads no model file.
func (l *Library) Rebuild(ctx context.Context, sources *content.Sources, blob func(content.Hash) ([]byte, error)) (*Lease, error) {
	modelHash := sources.ModelHash()
	if lease := l.find(modelHash); lease != nil {
		return lease, nil
	}
	paths, hashes := make([]string, len(sources.Files)), map[string]content.Hash{}
	for i, file := range sources.Files {
		paths[i], hashes[file.Path] = file.Path, file.Hash
	}
	mjb, err := l.compile(ctx, paths, func(path string) ([]byte, bool, error) {
		hash, found := hashes[path]
		if !found {
			return nil, false, nil
		}
		data, err := blob(hash)
		return data, true, err
	})
	if err != nil {
		return nil, fmt.Errorf("compiling the recorded model %s: %w", modelHash.Short(), err)
	}
	return l.adopt(modelHash, mjb)
}
