package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Folder is a recorded model as files that need nothing outside their folder.
type Folder struct {
	// Files holds the contents by path. The paths are local, even if the record was forged.
	Files map[string][]byte
	// Input loads the model, with paths from the folder.
	Input Input
	// Edited says that paths in the XML were changed, because they led out of the folder.
	Edited bool
}

// Unpack lays a recorded model out as a folder. Its top file keeps its name.
func (l *Library) Unpack(sources *content.Sources, blob ReadBlob) (*Folder, error) {
	if len(sources.Files) > maxFiles {
		return nil, fmt.Errorf("the model names more than %d files", maxFiles)
	}
	r := &relinker{files: map[string][]byte{}, places: map[fileName]string{}, visited: map[fileName]bool{}}
	var tops []fileName
	var total int64
	edit, hasURDF := false, false
	for i, file := range sources.Files {
		data, err := blob(file.Hash)
		if err != nil {
			return nil, err
		}
		total += int64(len(data))
		if total > l.settings.MaxSourceBytes {
			return nil, fmt.Errorf("the model's files pass the limit of %d MB (%s)",
				l.settings.MaxSourceBytes>>20, SourceSizeSetting)
		}
		name, relative := fileName{file.Part, file.Path}, sources.RelativePath(file)
		text, isText := Text(file.Path, sources.IsTop(i), data)
		if sources.IsTop(i) {
			tops, relative = append(tops, name), topName(relative, text)
			hasURDF = hasURDF || isURDF(text)
		}
		// Format 1 does not record whether a path left the folder on its way to a file inside.
		edit = edit || isURL(relative) || !filepath.IsLocal(relative) ||
			isText && sources.HasAbsolutePaths() && leavingPath.Match(text)
		if err = r.add(name, placeOf(file.Part, relative), data); err != nil {
			return nil, err
		}
	}
	if len(tops) != 1+len(sources.Recipe.Attachments) {
		return nil, errPartsMismatch
	}
	folder := &Folder{Files: r.files, Edited: edit, Input: Input{
		Path: r.places[tops[0]], Actuators: sources.Recipe.Actuators, FloatingBase: sources.Recipe.FloatingBase,
		PlainURDF: hasURDF && sources.Recipe.URDFRules == 0,
	}}
	for i, place := range sources.Recipe.Attachments {
		folder.Input.Attachments = append(folder.Input.Attachments, Attachment{File{Path: r.places[tops[i+1]]}, place})
	}
	for _, top := range tops {
		if !edit {
			break
		}
		if err := r.relinkModel(top); err != nil {
			return nil, err
		}
	}
	return folder, nil
}

var (
	leavingPath      = regexp.MustCompile(`(?:file\w*|dir)\s*=\s*["'](?:[/\\]|[^"']*\.\.)`)
	errPartsMismatch = errors.New("its files do not match its attachments")
)

// topName gives a model that was loaded as text a name that other programs will open.
func topName(path string, text []byte) string {
	name := filepath.Base(path)
	switch {
	case name != TextName && name != SpecName:
		return name
	case isURDF(text):
		return "model.urdf"
	}
	return "model.xml"
}

// placeOf is a file's path in the folder.
func placeOf(part int, path string) string {
	var folder string
	switch scheme, rest, _ := strings.Cut(path, "://"); {
	case isURL(path):
		folder, path = "outside/"+scheme, rest
	case filepath.IsAbs(path):
		folder = "outside/root"
	case !filepath.IsLocal(path):
		folder = fmt.Sprintf("outside/up%d", strings.Count(filepath.Clean(path), "../"))
	}
	if part != 0 {
		folder = filepath.Join(fmt.Sprintf("attach%d", part-1), folder)
	}
	return filepath.Join(folder, cmp.Or(filepath.Clean("/" + path)[1:], "unnamed"))
}

// CheckFolder loads a folder that has been written to dir, and compares its physics with the record's.
func (l *Library) CheckFolder(ctx context.Context, folder *Folder, dir string, sources *content.Sources, blob ReadBlob) error {
	// Only the files are in question, so both sides are built by the rules of a load.
	current := *sources
	current.Recipe = WithCurrentRules(sources.Recipe)
	recorded, err := l.Rebuild(ctx, &current, blob)
	if err != nil {
		return err
	}
	defer recorded.Release()
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	input := folder.Input
	input.Path, input.Workspace = filepath.Join(dir, input.Path), &Workspace{Dir: dir, Roots: []string{dir}}
	loaded, err := l.Load(ctx, input, func(content.Hash) bool { return true })
	if err != nil {
		return err
	}
	defer loaded.Release()
	if !loaded.SamePhysics(recorded.Compiled()) {
		return errors.New("it compiles to another model")
	}
	return nil
}
