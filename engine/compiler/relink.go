package compiler

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// relinker moves a model's files to new places, and rewrites the paths in its XML to match.
type relinker struct {
	files   map[string][]byte
	places  map[fileName]string
	visited map[fileName]bool
}

func (r *relinker) add(name fileName, place string, data []byte) error {
	if other, taken := r.files[place]; taken && !bytes.Equal(other, data) {
		return fmt.Errorf("two of its files would both be %q", place)
	}
	r.files[place], r.places[name] = data, place
	return nil
}

// find returns the recorded file that a path in a part means, starting from the first of the folders that has it.
func (r *relinker) find(part int, path string, folders ...string) (fileName, bool) {
	path = strings.ReplaceAll(path, `\`, "/")
	for _, folder := range folders {
		candidate := path
		switch {
		case isURL(path):
		case isURL(folder):
			candidate = strings.TrimSuffix(folder, "/") + "/" + path
		default:
			candidate = from(folder, path)
		}
		for _, name := range []fileName{{part, reduced(candidate)}, {part, candidate}, {0, reduced(candidate)}} {
			isAbsolute := filepath.IsAbs(path) || filepath.IsAbs(folder) || isURL(candidate)
			if _, found := r.places[name]; found && (name.Part == part || isAbsolute) {
				return name, true
			}
		}
	}
	return fileName{}, false
}

// reduced takes "." and ".." out of a path or a URL, as MuJoCo does.
func reduced(path string) string {
	if scheme, rest, _ := strings.Cut(path, "://"); isURL(path) {
		return scheme + "://" + filepath.Clean(rest)
	}
	return filepath.Clean(path)
}

// xmlFile is one of the files that make up a model by inclusion.
type xmlFile struct {
	name     fileName
	document *etree.Document
}

// withIncludes reads a file and all that it includes, and rewrites the paths of those.
func (r *relinker) withIncludes(top, name fileName) ([]xmlFile, error) {
	if r.visited[name] {
		return nil, nil
	}
	r.visited[name] = true
	document, err := readXML(asUTF8(r.files[r.places[name]]))
	if err != nil {
		return nil, fmt.Errorf("reading %q: %w", name.Path, err)
	}
	files := []xmlFile{{name, document}}
	for _, include := range document.FindElements("//include") {
		included, found := r.find(top.Part, attribute(include, "file"), filepath.Dir(top.Path), filepath.Dir(name.Path))
		if !found {
			continue
		}
		include.CreateAttr("file", r.pathFrom(top, included))
		more, err := r.withIncludes(top, included)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

func (r *relinker) pathFrom(file, target fileName) string {
	path, _ := filepath.Rel(filepath.Dir(r.places[file]), r.places[target]) // both are local
	return path
}

// relinkModel makes each path lead straight to its file, with no asset folder.
func (r *relinker) relinkModel(top fileName) error {
	files, err := r.withIncludes(top, top)
	if err != nil {
		return err
	}
	search := takeAssetSearch(files, filepath.Dir(top.Path))
	var models []fileName
	for _, file := range files {
		own := filepath.Dir(file.name.Path)
		for _, element := range file.document.FindElements("//*") {
			for i, attr := range element.Attr {
				if !strings.HasPrefix(attr.Key, "file") || element.Tag == "include" {
					continue
				}
				path, folders := search.of(element.Tag, attr.Value, own)
				switch target, found := r.find(top.Part, path, folders...); {
				case !found: // MuJoCo did not read it
				case element.Tag == "model":
					element.Attr[i].Value, models = r.pathFrom(file.name, target), append(models, target)
				default:
					element.Attr[i].Value = r.pathFrom(top, target)
				}
			}
		}
		r.files[r.places[file.name]] = writeXML(file.document)
	}
	for _, model := range models {
		if !isXML(model.Path) {
			continue
		}
		if err = r.relinkModel(model); err != nil {
			return err
		}
	}
	return nil
}

// assetSearch is where a model's <compiler> elements send MuJoCo for assets.
type assetSearch struct {
	base string
	// meshes and textures have the folder that was declared last first.
	meshes, textures []string
	stripPath        bool
}

// takeAssetSearch removes those settings from the files.
func takeAssetSearch(files []xmlFile, base string) *assetSearch {
	search := &assetSearch{base: base}
	declare := func(list []string, folder string) []string {
		if folder == "" {
			return list
		}
		if folder = strings.ReplaceAll(folder, `\`, "/"); !isURL(folder) {
			folder = from(base, folder)
		}
		return slices.Insert(list, 0, folder)
	}
	for _, file := range files {
		for _, settings := range file.document.FindElements("//compiler") {
			search.meshes = declare(search.meshes, cmp.Or(attribute(settings, "meshdir"), attribute(settings, "assetdir")))
			search.textures = declare(search.textures, cmp.Or(attribute(settings, "texturedir"), attribute(settings, "assetdir")))
			search.stripPath = search.stripPath || attribute(settings, "strippath") == "true"
			for _, name := range []string{"meshdir", "texturedir", "assetdir", "strippath"} {
				settings.RemoveAttr(name)
			}
		}
	}
	return search
}

// of returns what MuJoCo looks for, and where, given a path in an element of a file in the folder own.
func (s *assetSearch) of(tag, path, own string) (string, []string) {
	if tag == "model" {
		return path, []string{own, s.base}
	}
	if s.stripPath {
		path = path[strings.LastIndexAny(path, `/\`)+1:]
	}
	folders := s.meshes
	if tag == "texture" {
		folders = s.textures
	}
	if len(folders) == 0 {
		return path, []string{s.base, own}
	}
	return path, slices.Concat(folders, []string{own, s.base})
}
