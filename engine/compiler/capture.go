package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// capture reads a model's files for the compiler and keeps each one, so that
// what is compiled is exactly what is recorded.
type capture struct {
	disk
	// given is each part's path as the caller wrote it. Errors start from it, and so never show the working directory.
	given           []string
	maxBytes, bytes int64
	files           map[fileName][]byte
	assets          map[string][]byte
	misses          map[fileName]error
	// missed is the keys of misses, in the order in which they were asked for.
	missed []fileName
}

// addPart reads the top file of the model, or of its next attachment.
func (c *capture) addPart(file File) error {
	path, err := c.AbsolutePath(file.Path)
	if err != nil {
		return err
	}
	c.tops, c.given = append(c.tops, path), append(c.given, file.Path)
	part := len(c.tops) - 1
	if file.Text != nil {
		c.files[c.top(part)] = file.Text
	}
	data, err := c.readTop(part)
	switch {
	case err != nil:
		return err
	case strings.EqualFold(filepath.Ext(path), ".mjb") && !mujoco.IsMJB(data):
		return fmt.Errorf("%s does not start as an MJB file does", file.Path)
	case !isArchive(data):
		return nil
	}
	delete(c.files, c.top(part))
	if c.tops[part], err = c.openArchive(path, data); err != nil {
		return err
	}
	c.given[part] += strings.TrimPrefix(c.tops[part], path)
	_, err = c.readTop(part)
	return err
}

func (c *capture) top(part int) fileName { return fileName{part, filepath.Base(c.tops[part])} }

func (c *capture) readTop(part int) ([]byte, error) {
	data, found, err := c.read(c.top(part))
	if err == nil && !found {
		err = c.notingFolder(part, fmt.Errorf(
			"cannot read %s: %w. file_path is a path on the server's machine, from its working directory",
			c.given[part], c.misses[c.top(part)]))
	}
	return data, err
}

func (c *capture) read(name fileName) (data []byte, found bool, err error) {
	if data, found = c.files[name]; found {
		return data, true, nil
	}
	if len(c.files) >= maxFiles {
		return nil, false, fmt.Errorf("the model names more than %d files", maxFiles)
	}
	if data, found = findAsset(c.assets, name.Path); found {
		c.files[name] = data
		c.noteIncluded(name, data)
		return data, true, nil
	}
	file, size, err := c.open(name)
	if err != nil {
		c.misses[name], c.missed = err, append(c.missed, name)
		return nil, false, nil
	}
	defer file.Close()
	if size > c.maxBytes-c.bytes {
		return nil, false, fmt.Errorf("with %s, the model's files pass the limit of %d MB (%s)",
			c.shown(name), c.maxBytes>>20, SourceSizeSetting)
	}
	c.bytes += size
	data = make([]byte, size)
	if _, err = io.ReadFull(file, data); err == nil {
		_, err = io.CopyN(io.Discard, file, 1) // an archive's checksum is tested at the end of a member
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, fmt.Errorf("reading %s: %w", c.shown(name), err)
	}
	c.files[name] = data
	c.noteIncluded(name, data)
	return data, true, nil
}

// shown names a file in an error.
func (c *capture) shown(name fileName) string {
	if isURL(name.Path) || name.Part >= len(c.given) {
		return name.Path
	}
	return from(filepath.Dir(c.given[name.Part]), name.Path)
}

// sources lists what has been read, and returns the contents by hash. known has hashes that need not be taken again.
func (c *capture) sources(recipe content.Recipe, known map[fileName]content.Hash) (*content.Sources, map[content.Hash][]byte) {
	sortKey := func(name fileName) string {
		if name == c.top(name.Part) {
			return ""
		}
		return name.Path
	}
	names := slices.SortedFunc(maps.Keys(c.files), func(a, b fileName) int {
		return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(sortKey(a), sortKey(b)))
	})
	sources, contents := &content.Sources{Recipe: recipe}, map[content.Hash][]byte{}
	for _, name := range names {
		data := c.files[name]
		file := content.SourceFile{Part: name.Part, Path: name.Path, Hash: known[name], Size: int64(len(data))}
		if file.Hash.IsZero() {
			file.Hash = content.Sum(data)
		}
		sources.Files, contents[file.Hash] = append(sources.Files, file), data
	}
	sources.Folder = maskedFolder(filepath.Dir(c.tops[0]), sources)
	return sources, contents
}

var errMissingFile = errors.New("could not read")

// explain adds the cause and the cure to a compile error that a missed file lies behind.
func (c *capture) explain(err error) error {
	var name fileName
	for _, missed := range c.missed {
		if missed.Part < len(c.tops) && strings.Contains(err.Error(), filepath.Base(missed.Path)) {
			name = missed
			if errors.Is(c.misses[name], errOutsideRoots) {
				return fmt.Errorf("cannot read %s: %w", c.shown(name), c.misses[name])
			}
		}
	}
	if name.Path == "" {
		return err
	}
	cure := "Paths start from the top file's folder and its <compiler meshdir>, or else from the included file that names them"
	switch other := c.otherCase(c.locate(name)); {
	case !errors.Is(c.misses[name], fs.ErrNotExist):
		cure = c.misses[name].Error()
	case other != "":
		cure = "There is " + filepath.Base(other) + ", and upper and lower case differ here; correct the name"
	case strings.HasPrefix(name.Path, packageScheme) || strings.HasPrefix(name.Path, gazeboScheme):
		cure = "No folder of that package's name beside or above the URDF has it; " +
			"add the package's parent to " + PackagePathSetting + ", or use a relative path"
		if len(c.Roots) > 0 {
			cure += ". It must also be within " + RootsSetting
		}
	}
	return c.notingFolder(name.Part, fmt.Errorf("%w\n%w %s. %s", err, errMissingFile, c.shown(name), cure))
}

// RelativePathError is a failure to read a file whose path starts from the working directory.
// Its text is logged, and logs are shared, so only Dir names that folder.
type RelativePathError struct {
	error
	Dir string
}

func (e *RelativePathError) Unwrap() error { return e.error }

// notingFolder makes err a RelativePathError if the part's path is relative.
func (c *capture) notingFolder(part int, err error) error {
	dir, dirErr := c.AbsolutePath(".")
	if given := c.given[part]; dirErr != nil || filepath.IsAbs(given) || strings.HasPrefix(given, "~/") {
		return err
	}
	return &RelativePathError{err, dir}
}
