package compiler

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// capture reads a model's files for the compiler and keeps each one, so that
// what is compiled is exactly what is recorded.
type capture struct {
	disk
	maxBytes, bytes int64
	files           map[string][]byte
	misses          map[string]error
	// missed is the keys of misses, in the order in which they were asked for.
	missed []string
}

// listing is what one compilation read, and what it looked for in vain.
type listing struct {
	Sources content.Sources `msgpack:"sources"`
	Missing []string        `msgpack:"missing"`
	// Included is disk.included.
	Included map[string][]string `msgpack:"included"`
}

func (c *capture) read(path string) (data []byte, found bool, err error) {
	if data, found = c.files[path]; found {
		return data, true, nil
	}
	if len(c.files) >= maxFiles {
		return nil, false, fmt.Errorf("the model names more than %d files", maxFiles)
	}
	file, size, err := c.open(path)
	if err != nil {
		c.misses[path], c.missed = err, append(c.missed, path)
		return nil, false, nil
	}
	defer file.Close()
	if c.bytes += size; c.bytes > c.maxBytes {
		return nil, false, fmt.Errorf("with %s, the model's files pass the limit of %d MB (%s)", path, c.maxBytes>>20, SourceSizeSetting)
	}
	data = make([]byte, size)
	if _, err = io.ReadFull(file, data); err != nil {
		return nil, false, fmt.Errorf("reading %s: %w", path, err)
	}
	c.files[path] = data
	c.noteIncluded(path, data)
	return data, true, nil
}

// result lists what was read, and returns the contents by hash.
func (c *capture) result() (*listing, map[content.Hash][]byte) {
	l, contents := &listing{Missing: slices.Sorted(maps.Keys(c.misses)), Included: c.included}, map[content.Hash][]byte{}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.files)), func(path string) bool { return path == c.top })
	for _, path := range append([]string{c.top}, others...) {
		file := content.SourceFile{Path: path, Hash: content.Sum(c.files[path]), Size: int64(len(c.files[path]))}
		l.Sources.Files, contents[file.Hash] = append(l.Sources.Files, file), c.files[path]
	}
	return l, contents
}

var errChanged = errors.New("a file has changed")

// confirm checks by content that a compilation would read what l lists. It returns the
// contents that are not yet stored; the others are hashed without being held in memory.
func (c *capture) confirm(l *listing, stored func(content.Hash) bool) (map[content.Hash][]byte, error) {
	d := &disk{c.top, c.Workspace, l.Included}
	for _, path := range l.Missing {
		if file, _, err := d.open(path); err == nil {
			return nil, errors.Join(errChanged, file.Close())
		}
	}
	files, total := l.Sources.Files, int64(0)
	kept := make([]*bytes.Buffer, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		if total += file.Size; i > 0 && total <= c.maxBytes {
			if !stored(file.Hash) {
				kept[i] = bytes.NewBuffer(make([]byte, 0, file.Size))
			}
			group.Go(func() error { return d.confirmFile(file, kept[i]) })
		}
	}
	if err := group.Wait(); err != nil || total > c.maxBytes {
		return nil, errors.Join(errChanged, err)
	}
	contents := map[content.Hash][]byte{files[0].Hash: c.files[c.top]}
	for i, buffer := range kept {
		if buffer != nil {
			contents[files[i].Hash] = buffer.Bytes()
		}
	}
	return contents, nil
}

func (d *disk) confirmFile(expected content.SourceFile, keep *bytes.Buffer) error {
	file, size, err := d.open(expected.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	var sink io.Writer = sum
	if keep != nil {
		sink = io.MultiWriter(sum, keep)
	}
	if _, err = io.CopyN(sink, file, expected.Size); err != nil || size != expected.Size || content.Hash(sum.Sum(nil)) != expected.Hash {
		return errChanged
	}
	return nil
}

var errMissingFile = errors.New("could not read")

// explain adds the cause and the cure to a compile error that a missed file lies behind.
func (c *capture) explain(err error) error {
	var path string
	for _, missed := range c.missed {
		if c.locate(missed) != "" && strings.Contains(err.Error(), filepath.Base(missed)) {
			if path = missed; errors.Is(c.misses[path], errOutsideRoots) {
				return c.misses[path]
			}
		}
	}
	if path == "" {
		return err
	}
	cure := "Paths start from the top file's folder and its <compiler meshdir>, or else from the included file that names them"
	switch {
	case !errors.Is(c.misses[path], fs.ErrNotExist):
		cure = c.misses[path].Error()
	case c.otherCase(c.locate(path)) != "":
		cure = "There is " + c.otherCase(c.locate(path)) + ", and upper and lower case differ here; correct the name"
	case strings.HasPrefix(path, packageScheme) || strings.HasPrefix(path, gazeboScheme):
		cure = "No folder of that package's name beside or above the URDF has it; add the package's parent to ROS_PACKAGE_PATH, or use a relative path"
		if len(c.Roots) > 0 {
			cure += ". It must also be within " + RootsSetting
		}
	}
	return fmt.Errorf("%w\n%w %s. %s", err, errMissingFile, path, cure)
}
