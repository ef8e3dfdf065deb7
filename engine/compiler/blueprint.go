package compiler

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// blueprint is all that it takes to get a model's spec again, so that a config's set can edit and compile it.
// It goes wherever the compiled model goes. It has the XML, and as a rule none of the assets.
type blueprint struct {
	Tops   []string
	Recipe content.Recipe
	// Files is what building the spec read, or only looked for.
	Files []keptFile
	// Repaired says that the model compiled only after repairRobots.
	Repaired bool
	// Servos are the gains that were chosen for the model as it was loaded. They do not follow a set.
	Servos   map[int]mujoco.Gains
	StandIns variant.StandIns
	// Failure says why the blueprint could not be completed.
	Failure string
}

type keptFile struct {
	Name fileName
	Data []byte
}

// complete builds the spec once more, in the child, to note which files that takes and to measure the meshes.
func (b *blueprint) complete(j *job, parent *wire, model *mujoco.Model) {
	files := &served{parent: parent, tops: map[string][]byte{}, kept: map[fileName][]byte{}}
	b.Tops, b.Recipe = j.Tops, j.Recipe
	compiler, err := mjspec.NewCompiler(j.Mounts, files)
	if err != nil {
		b.Failure = err.Error()
		return
	}
	defer compiler.Close()
	spec, err := b.spec(compiler, files)
	for name, data := range files.kept {
		b.Files = append(b.Files, keptFile{name, data})
	}
	if err == nil {
		b.StandIns, err = variant.MeasureMeshes(spec, model)
	}
	if err != nil {
		b.Failure = unstagedText(err.Error())
	}
}

func (b *blueprint) spec(compiler *mjspec.Compiler, files *served) (*mjspec.Spec, error) {
	a := &assembly{recipe: b.Recipe, compiler: compiler, files: files}
	if err := a.readParts(b.Tops); err != nil {
		return nil, err
	}
	if b.Repaired {
		a.repairRobots()
	}
	spec, err := a.wholeSpec()
	if err == nil {
		spec.Tune(b.Servos)
	}
	return spec, err
}

// parseBlueprint builds the spec in this process. The child has done the very same, so it cannot crash or hang.
func parseBlueprint(packed []byte) (*mjspec.Spec, variant.StandIns, error) {
	var b blueprint
	if err := content.Unpack(packed, &b); err != nil {
		return nil, nil, err
	}
	if b.Failure != "" {
		return nil, nil, errors.New(b.Failure)
	}
	files := &served{tops: map[string][]byte{}, kept: map[fileName][]byte{}}
	for _, file := range b.Files {
		files.kept[file.Name] = file.Data
	}
	var names []content.SourceFile
	for name := range files.kept {
		names = append(names, content.SourceFile{Part: name.Part, Path: name.Path})
	}
	compiler, err := mjspec.NewCompiler(mounts(names), files)
	if err != nil {
		return nil, nil, err
	}
	defer compiler.Close()
	spec, err := b.spec(compiler, files)
	compiler.FreeSpecsExcept(spec)
	return spec, b.StandIns, err
}

// A packed model, which the child sends and the cache keeps, is its MJB, its blueprint, and the length of that.
// A model that came as MJB has an empty blueprint.
const lengthBytes = 8

func withLength(packedBlueprint []byte) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clip(packedBlueprint), uint64(len(packedBlueprint)))
}

func splitPacked(packed []byte) (mjb, packedBlueprint []byte) {
	end := len(packed) - lengthBytes
	start := end - int(binary.LittleEndian.Uint64(packed[end:]))
	return packed[:start], packed[start:end]
}

func loadPacked(packed []byte) (*variant.Model, error) {
	mjb, packedBlueprint := splitPacked(packed)
	compiled, err := mujoco.LoadModel(mjb)
	if err != nil {
		return nil, err
	}
	model := variant.NewOriginal(compiled)
	if len(packedBlueprint) > 0 {
		kept := bytes.Clone(packedBlueprint)
		model.SetSource(func() (*mjspec.Spec, variant.StandIns, error) { return parseBlueprint(kept) })
	}
	return model, nil
}
