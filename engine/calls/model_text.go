package calls

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// ModelFiles is what a run records of its model.
type ModelFiles interface {
	// Source says where the model came from, as "sample:peg" or a path.
	Source() string
	Sources() (*content.Sources, error)
	Blob(content.Hash) ([]byte, error)
}

// textFileNames lists a model's top file, and then its other XML files.
func textFileNames(sources *content.Sources) (names []string) {
	for i, file := range sources.Files {
		if _, isText := compiler.Text(file.Path, sources.IsTop(i), nil); isText {
			names = append(names, sources.Label(file))
		}
	}
	return names
}

// writeModelFile writes as much of a file's recorded text as fits, from the byte at offset.
func (c *Context) writeModelFile(t *reply.Text, sources *content.Sources, name string, offset int) error {
	text, err := readModelFile(c.Files, sources, name)
	if err != nil {
		return err
	}
	characterAt := func(index int) int {
		for index < len(text) && index > 0 && !utf8.RuneStart(text[index]) {
			index--
		}
		return min(index, len(text))
	}
	start := characterAt(offset)
	end := characterAt(start + sort.Search(min(len(text)-start, maxModelBytes), func(length int) bool {
		return reply.New(0).Quote(text[start:start+length+1]).Len() > maxModelBytes
	}))
	t.Key("file").Quote(name).Key("bytes").Int(int64(len(text))).Key("text").Quote(text[start:end])
	if end < len(text) {
		t.Key("next_offset").Int(int64(end))
	}
	c.Derived = true
	return nil
}

func readModelFile(files ModelFiles, sources *content.Sources, name string) (string, error) {
	for i, file := range sources.Files {
		if sources.Label(file) != name {
			continue
		}
		data, err := files.Blob(file.Hash)
		if err != nil {
			return "", err
		}
		if text, isText := compiler.Text(file.Path, sources.IsTop(i), data); isText {
			return strings.ToValidUTF8(string(text), "\uFFFD"), nil
		}
		return "", fmt.Errorf("%s is not XML; the command mujoco-mcp export --format model writes every file of a model", name)
	}
	return "", fmt.Errorf("unknown file %q%s", args.Clip(name), args.Suggest(name, textFileNames(sources)))
}
