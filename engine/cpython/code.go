package cpython

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// importsFile is added at the top of a program's files if its imports need it. The worker reads it.
const importsFile = ".mujoco-mcp.pth"

// imports tells of the modules that a program found through PYTHONPATH or an editable install.
type imports struct {
	// Folders are absolute, and have kept modules. Their copies must be searched, and before the originals.
	Folders []string `json:"import_folders"`
	// Unkept has the hash of each module that is neither kept nor installed. With an edit of one, it is another program.
	Unkept []string `json:"unkept_sources"`
}

// text is that of importsFile: a folder to a line, and then a comment.
func (i imports) text(root string) (text []byte) {
	for _, folder := range i.Folders {
		relative, _ := filepath.Rel(root, folder) // both are absolute
		text = fmt.Appendf(text, "./%s\n", relative)
	}
	if len(i.Unkept) > 0 {
		text = fmt.Appendf(text, "# sources that are not kept: %s\n", content.Sum([]byte(strings.Join(i.Unkept, ""))))
	}
	return text
}

// Code is a program with its files. It is immutable.
type Code struct {
	// Listing has the program's file first, the others sorted, and then any importsFile.
	// Their paths start from the deepest folder that has them all.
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
func readCode(program string, others []string, found imports) (*Code, error) {
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(path string) bool {
		return path == program || filepath.Base(path) == importsFile
	})
	paths := append([]string{program}, others...)
	root := commonFolder(filepath.Dir(program), slices.Concat(paths, found.Folders))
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
	if text := found.text(root); text != nil {
		c.add(importsFile, text)
	}
	return c, CheckListing(&c.Listing)
}

// commonFolder goes up from a folder until it has all the paths.
func commonFolder(folder string, paths []string) string {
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
