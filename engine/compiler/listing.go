package compiler

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// listingVersion is part of a listing's key in the cache. Raise it when a listing's fields or warnings change.
const listingVersion = 5

// listing is what one compilation read, what it looked for in vain, and what it warned of.
type listing struct {
	Sources  content.Sources `msgpack:"sources"`
	Missing  []fileName      `msgpack:"missing"`
	Warnings []string        `msgpack:"warnings"`
	// Included is disk.included.
	Included map[string][]string `msgpack:"included"`
}

// loadUnchanged returns the model that the same top files gave last time, if all its files are as they were.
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
		lease.Warnings = last.Warnings
		return &Loaded{lease, last.Sources, contents}
	}
	lease.Release()
	return nil
}

var errChanged = errors.New("a file has changed")

// confirm checks by content that a compilation would read what l lists. It returns the
// contents that are not yet stored; the others are hashed without being held in memory.
func (c *capture) confirm(l *listing, stored func(content.Hash) bool) (map[content.Hash][]byte, error) {
	d := c.disk
	d.included = l.Included
	for _, name := range l.Missing {
		if file, _, err := d.open(name); err == nil {
			return nil, errors.Join(errChanged, file.Close())
		}
	}
	contents, total := map[content.Hash][]byte{}, int64(0)
	kept := make([]*bytes.Buffer, len(l.Sources.Files))
	var group errgroup.Group
	group.SetLimit(cores.Count())
	for i, file := range l.Sources.Files {
		total += file.Size
		if total > c.maxBytes {
			break
		}
		if l.Sources.IsTop(i) { // the listing's key covers it
			contents[file.Hash] = c.files[c.top(file.Part)]
			continue
		}
		if !stored(file.Hash) {
			kept[i] = bytes.NewBuffer(make([]byte, 0, file.Size))
		}
		group.Go(func() error { return d.confirmFile(file, kept[i]) })
	}
	if err := group.Wait(); err != nil || total > c.maxBytes {
		return nil, errors.Join(errChanged, err)
	}
	for i, buffer := range kept {
		if buffer != nil {
			contents[l.Sources.Files[i].Hash] = buffer.Bytes()
		}
	}
	return contents, nil
}

func (d *disk) confirmFile(expected content.SourceFile, keep *bytes.Buffer) error {
	file, size, err := d.open(fileName{expected.Part, expected.Path})
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	var sink io.Writer = sum
	if keep != nil {
		sink = io.MultiWriter(sum, keep)
	}
	_, err = io.CopyN(sink, file, expected.Size)
	if err != nil || size != expected.Size || content.Hash(sum.Sum(nil)) != expected.Hash {
		return errChanged
	}
	return nil
}
