package compiler

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Input is a model's top file, and how to build on it.
type Input struct {
	// Path and Text are as in File.
	Path string
	Text []byte
	// Workspace is the caller's. Nil means the one in the Settings.
	Workspace *Workspace
	// Assets has files by name, which come before those on disk.
	Assets map[string][]byte
	// Kept names those of them that count as sources although the model does not read them.
	Kept []string

	// Actuators is "", PositionActuators or MotorActuators. It applies to each URDF, attached ones too.
	Actuators    string
	FloatingBase bool
	// PlainURDF reads URDF as MuJoCo alone does.
	PlainURDF   bool
	Attachments []Attachment

	// OnRead, if not nil, is given files while MuJoCo compiles them, one at a time and never after Load has returned.
	// It is a head start on Loaded.Contents.
	OnRead func(content.Hash, []byte)
}

// File is the top file of a model or of an attachment.
type File struct {
	// Path may be relative or start with "~". Other files are found from its folder.
	Path string
	// Text, if not nil, is the file's content, and Path need not exist.
	Text []byte
}

// TextName is the Path of a File that is only text. Paths in it start from the workspace's folder, as in MuJoCo.
const TextName = "xml_string"

// SpecName is the last name in the Path of the text that a recorded script's MjSpec wrote.
const SpecName = "MjSpec"

// Attachment is another model, and its place on this one.
type Attachment struct {
	File
	content.Attachment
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
	loaded, err := l.load(ctx, input, stored)
	if err != nil {
		return nil, err
	}
	if bytes := loaded.StateBytes(); bytes > l.settings.MaxStateBytes {
		loaded.Release()
		return nil, fmt.Errorf("the model's state is %.1f MB, and the limit is %.4g MB (%s). "+
			"Look for a large nuserdata in <size>, or nsample or dim in a sensor or an actuator; sleep also adds to it",
			float64(bytes)/(1<<20), float64(l.settings.MaxStateBytes)/(1<<20), StateSizeSetting)
	}
	return loaded, nil
}

func (l *Library) load(ctx context.Context, input Input, stored func(content.Hash) bool) (*Loaded, error) {
	c, err := l.readTops(&input)
	if err != nil {
		return nil, err
	}
	recipe, err := c.recipe(&input)
	if err != nil {
		return nil, err
	}
	tops, _ := c.sources(recipe, nil)
	key, err := cacheKey("listing", listingVersion, c.tops, tops)
	if err != nil {
		return nil, err
	}
	if len(input.Assets) == 0 { // the cache knows only files on disk
		if loaded := l.loadUnchanged(c, key, stored); loaded != nil {
			return loaded, nil
		}
	}
	digests := &digester{onRead: input.OnRead, hashes: map[fileName]content.Hash{}}
	result, err := l.compile(ctx, tops, true, func(name fileName, _ bool) ([]byte, bool, error) {
		_, known := c.files[name]
		data, found, err := c.read(name)
		if found && !known {
			digests.add(name, data)
		}
		return data, found, err
	})
	hashes := digests.wait()
	if err != nil {
		err = c.explain(err)
		// MuJoCo looks beside a link to the top file, and the model's other files are more often beside its target.
		target, _ := filepath.EvalSymlinks(c.tops[0])
		if errors.Is(err, errMissingFile) && input.Text == nil && target != "" && target != c.tops[0] {
			input.Path = target
			if loaded, targetErr := l.load(ctx, input, stored); targetErr == nil {
				return loaded, nil
			}
		}
		return nil, err
	}
	defer result.mjb.Free()
	sources, contents := c.sources(recipe, hashes)
	lease, err := l.adopt(sources.ModelHash(), result.mjb)
	if err != nil {
		return nil, err
	}
	lease.Warnings = result.warnings
	l.cache.put(key, content.Pack(&listing{*sources, c.missed, result.warnings, c.included}))
	return &Loaded{lease, *sources, contents}, nil
}

func (l *Library) readTops(input *Input) (*capture, error) {
	if len(input.Attachments) > maxAttachments {
		return nil, fmt.Errorf("attach has %d entries, and the limit is %d", len(input.Attachments), maxAttachments)
	}
	c := &capture{maxBytes: l.settings.MaxSourceBytes, files: map[fileName][]byte{}, misses: map[fileName]error{}}
	c.Workspace = cmp.Or(input.Workspace, &l.settings.Workspace)
	c.assets = input.Assets
	c.archives, c.included = map[string]*zip.Reader{}, map[string][]string{}
	if err := c.addPart(File{input.Path, input.Text}); err != nil {
		return nil, err
	}
	for _, name := range input.Kept {
		c.files[fileName{0, name}] = input.Assets[name]
	}
	for i, attachment := range input.Attachments {
		if err := c.addPart(attachment.File); err != nil {
			return nil, fmt.Errorf("attach[%d]: %w", i, err)
		}
	}
	return c, nil
}

// recipe names the rules for URDF only if there is one, so that a plain MJCF model has the same hash in every release.
func (c *capture) recipe(input *Input) (content.Recipe, error) {
	recipe := content.Recipe{Actuators: input.Actuators, FloatingBase: input.FloatingBase}
	for _, attachment := range input.Attachments {
		recipe.Attachments = append(recipe.Attachments, attachment.Attachment)
	}
	isRobot := func(part int) bool { return isURDF(asUTF8(c.files[c.top(part)])) }
	for part := range c.tops {
		if !input.PlainURDF && isRobot(part) {
			recipe.URDFRules = urdfRules
		}
	}
	switch {
	case input.PlainURDF && (input.Actuators != "" || input.FloatingBase):
		return recipe, errors.New("plain_urdf cannot be combined with actuators or floating_base")
	case input.Actuators != "" && recipe.URDFRules == 0:
		return recipe, errors.New("actuators is for a URDF, and this file has no <robot>; " +
			"in MJCF, declare them under <actuator>")
	case input.FloatingBase && !isRobot(0):
		return recipe, errors.New("floating_base is for a URDF, and this file has no <robot>; " +
			"in MJCF, give the body a <freejoint/>")
	}
	return WithCurrentRules(recipe), nil
}

// ReadBlob returns a recorded file by its hash.
type ReadBlob func(content.Hash) ([]byte, error)

// Rebuild returns the model that recorded sources describe. It reads no model file.
func (l *Library) Rebuild(ctx context.Context, sources *content.Sources, blob ReadBlob) (*Lease, error) {
	modelHash := sources.ModelHash()
	if lease := l.find(modelHash); lease != nil {
		return lease, nil
	}
	result, _, err := l.compileRecorded(ctx, sources, blob)
	if err != nil {
		return nil, fmt.Errorf("compiling the recorded model %s: %w", modelHash.Short(), err)
	}
	defer result.mjb.Free()
	return l.adopt(modelHash, result.mjb)
}

// compileRecorded also returns those of the sources that were read.
func (l *Library) compileRecorded(
	ctx context.Context, sources *content.Sources, blob ReadBlob,
) (*compiled, *content.Sources, error) {
	hashes, opened := map[fileName]content.Hash{}, map[fileName]bool{}
	for _, file := range sources.Files {
		hashes[fileName{file.Part, file.Path}] = file.Hash
	}
	result, err := l.compile(ctx, sources, false, func(name fileName, probe bool) ([]byte, bool, error) {
		hash, found := hashes[name]
		if opened[name] = found; !found || probe {
			return nil, found, nil
		}
		data, err := blob(hash)
		return data, true, err
	})
	read := *sources
	read.Files = slices.DeleteFunc(slices.Clone(read.Files), func(file content.SourceFile) bool {
		return !opened[fileName{file.Part, file.Path}]
	})
	return result, &read, err
}
