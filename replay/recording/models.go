package recording

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// modelFiles says how a script loaded a model.
type modelFiles struct {
	// Folder is the script's working directory.
	Folder string   `json:"folder"`
	Path   string   `json:"path"`
	Assets []string `json:"assets"`
	// Sizes has that of the top file, which is 0 if it is on disk, and then each asset's.
	Sizes []int `json:"sizes"`
	// Components are those of the state, on the script's MuJoCo.
	Components []engine.Component `json:"components"`
	// StandsFor is empty, or names the model for which this one stands in.
	StandsFor string `json:"stands_for"`
}

// A model that this MuJoCo cannot load is kept as two files. Readers use the stand-in, and the script's MuJoCo uses the original.
const standInName, originalName = "stand_in.xml", "original.mjb"

// storedModel is a model whose files are in the store.
type storedModel struct {
	source  string
	listing content.Hash
}

// models has those of all the script's processes, since a forked one steps models that its parent loaded. Their numbers count from 1.
type models struct {
	mu      sync.Mutex
	list    []storedModel
	numbers map[storedModel]uint32
}

func (m *models) add(model storedModel) uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.numbers == nil {
		m.numbers = map[storedModel]uint32{}
	}
	if m.numbers[model] == 0 {
		m.list = append(m.list, model)
		m.numbers[model] = uint32(len(m.list))
	}
	return m.numbers[model]
}

func (m *models) find(number uint32) (model storedModel, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if number == 0 || int(number) > len(m.list) {
		return model, false
	}
	return m.list[number-1], true
}

func decode(text []byte, into any) error {
	return json.Unmarshal(text, into, jsontext.AllowInvalidUTF8(true))
}

// parseModel reads a modelFrame. The input keeps its memory.
func parseModel(payload []byte) (files modelFiles, input compiler.Input, err error) {
	description, rest, _ := bytes.Cut(payload, []byte{0})
	if err := decode(description, &files); err != nil {
		return files, input, err
	}
	input = compiler.Input{Path: files.Path, PlainURDF: true, Assets: map[string][]byte{}}
	input.Workspace = &compiler.Workspace{Dir: files.Folder, Home: os.Getenv("HOME")}
	for i, size := range files.Sizes {
		if size < 0 || size > len(rest) || i > len(files.Assets) {
			return files, input, errors.New("the list of its files does not fit their contents")
		}
		if data := bytes.Clone(rest[:size]); i > 0 {
			input.Assets[files.Assets[i-1]] = data
		} else if size > 0 {
			input.Text = data
		}
		rest = rest[size:]
	}
	return files, input, nil
}

// storeModel compiles a model, which finds its files, and stores those.
func (r *Recorder) storeModel(ctx context.Context, payload []byte) (model record.Model, number uint32, err error) {
	files, input, err := parseModel(payload)
	if err != nil {
		return model, 0, err
	}
	source := files.Path
	if files.StandsFor != "" {
		source, input.Kept = "stand-in for "+files.StandsFor, []string{originalName}
	}
	if model, err = record.StoreModel(ctx, r.store, r.library, source, input); err != nil {
		return model, 0, fmt.Errorf("%s: %w", source, err)
	}
	if err := engine.CheckScriptState(model.Model, files.Components); err != nil {
		model.Release()
		return model, 0, fmt.Errorf("%s: %w", source, err)
	}
	if files.StandsFor != "" {
		r.locked(func() { r.result.StandIns = listOnce(r.result.StandIns, files.StandsFor) })
	}
	return model, r.models.add(storedModel{model.Source, model.Sources}), nil
}

// leaseModel returns a model by its number. The caller releases it.
func (r *Recorder) leaseModel(ctx context.Context, stored storedModel) (record.Model, error) {
	log, err := r.store.Read()
	if err != nil {
		return record.Model{}, err
	}
	sources, err := log.Sources(stored.listing)
	if err != nil {
		return record.Model{}, err
	}
	lease, err := r.library.Rebuild(ctx, sources, log.Blob)
	return record.Model{Lease: lease, Source: stored.source, Sources: stored.listing}, err
}
