package cpython

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Limits on a program with its files, all of which are held in memory and go into each bundle.
const (
	MaxFiles     = 10_000
	MaxCodeBytes = 512 << 20
)

// inlineName is the file of a program that was given as text.
const inlineName = "program.py"

// Code is a program with its files. It is immutable.
type Code struct {
	// Listing has the program's file first, and the others sorted. Their paths start from the deepest folder that has them all.
	Listing content.Sources
	// Contents has the bytes of each file in the listing.
	Contents [][]byte
}

// Hash is the program_sha256, and the name of the listing as a blob.
func (c *Code) Hash() content.Hash { return content.Sum(content.Pack(&c.Listing)) }

func (c *Code) add(path string, data []byte) {
	c.Listing.Files = append(c.Listing.Files, content.SourceFile{Path: path, Hash: content.Sum(data), Size: int64(len(data))})
	c.Contents = append(c.Contents, data)
}

// Inline is the code of a program that has only its text.
func Inline(source string) *Code {
	c := &Code{}
	c.add(inlineName, []byte(source))
	return c
}

// WithProgram is the same files, with another text in the program's own.
func (c *Code) WithProgram(source string) *Code {
	edited := &Code{}
	edited.add(c.Listing.Files[0].Path, []byte(source))
	edited.Listing.Files = append(edited.Listing.Files, c.Listing.Files[1:]...)
	edited.Contents = append(edited.Contents, c.Contents[1:]...)
	return edited
}

// Stored reads code from a log. It refuses a listing that no capture can have made, such as one whose paths lead out of
// their folder.
func Stored(listing *content.Sources, blob func(name content.Hash, mostBytes int64) ([]byte, error)) (*Code, error) {
	if err := CheckListing(listing); err != nil {
		return nil, err
	}
	c := &Code{}
	for _, file := range listing.Files {
		data, err := blob(file.Hash, file.Size)
		if err != nil {
			return nil, err
		}
		if int64(len(data)) != file.Size {
			return nil, fmt.Errorf("the program's file %q does not have its listed size", args.Clip(file.Path))
		}
		c.add(file.Path, data)
	}
	return c, nil
}

// CheckListing checks the paths and the sizes of a program's files.
func CheckListing(listing *content.Sources) error {
	if len(listing.Files) == 0 || len(listing.Files) > MaxFiles {
		return fmt.Errorf("a program has from 1 to %d files, and this one has %d", MaxFiles, len(listing.Files))
	}
	room := int64(MaxCodeBytes)
	for _, file := range listing.Files {
		if !filepath.IsLocal(file.Path) {
			return fmt.Errorf("the program's file %q lies outside its folder", args.Clip(file.Path))
		}
		if room -= file.Size; file.Size < 0 || room < 0 {
			return fmt.Errorf("with %s, the program's files have more than %d MB; "+
				"have it open large ones by an absolute path, and they are not kept", args.Clip(file.Path), MaxCodeBytes>>20)
		}
	}
	return nil
}

// readCode reads a program and its other files, whose paths are absolute and clean.
func readCode(program string, others []string) (*Code, error) {
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(path string) bool { return path == program })
	paths := append([]string{program}, others...)
	root := commonFolder(paths)
	var listing content.Sources
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		relative, _ := filepath.Rel(root, path) // both are absolute
		listing.Files = append(listing.Files, content.SourceFile{Path: relative, Size: info.Size()})
	}
	if err := CheckListing(&listing); err != nil {
		return nil, err
	}
	c := &Code{}
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		c.add(listing.Files[i].Path, data)
	}
	return c, nil
}

func commonFolder(paths []string) string {
	folder := filepath.Dir(paths[0])
	isOutside := func(path string) bool {
		relative, _ := filepath.Rel(folder, path) // both are absolute
		return !filepath.IsLocal(relative)
	}
	for slices.ContainsFunc(paths, isOutside) {
		folder = filepath.Dir(folder)
	}
	return folder
}

// unpack writes the files into an empty folder, and nowhere else. They are read-only, since trials share them.
func (c *Code) unpack(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, file := range c.Listing.Files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(file.Path), 0o700), root.WriteFile(file.Path, c.Contents[i], 0o400)); err != nil {
			return err
		}
	}
	return nil
}
