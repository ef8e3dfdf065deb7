package record

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// ModelFiles reads a model's files from a log. It implements calls.ModelFiles.
type ModelFiles struct {
	Log *eventlog.Log
	// Name and Listing are a RunStart's Source and Sources.
	Name    string
	Listing content.Hash
}

// Source says where the model came from.
func (f ModelFiles) Source() string { return f.Name }

// Sources lists the files.
func (f ModelFiles) Sources() (*content.Sources, error) { return f.Log.Sources(f.Listing) }

// Blob reads one of them.
func (f ModelFiles) Blob(hash content.Hash) ([]byte, error) { return f.Log.Blob(hash) }

// ProvenanceReply identifies a run's model, config, programs and engine.
type ProvenanceReply struct {
	SessionID     string               `json:"session_id"`
	Source        string               `json:"source"`
	ModelSource   string               `json:"model_source"`
	ModelSHA256   content.Hash         `json:"model_sha256"`
	Config        jsontext.Value       `json:"config"`
	ConfigSHA256  content.Hash         `json:"config_sha256"`
	CodeSHA256    content.Hash         `json:"code_sha256"`
	ServerVersion string               `json:"server_version"`
	MuJoCoVersion string               `json:"mujoco_version"`
	Engine        engine.Fingerprint   `json:"engine"`
	Files         []content.SourceFile `json:"files"`
	BuiltWith     content.Recipe       `json:"built_with,omitzero"`
	ForkedFrom    *eventlog.Origin     `json:"forked_from,omitzero"`
	// ProgramSHA256 covers all of the run's programs, and Programs has the latest few calls.
	ProgramSHA256 string              `json:"program_sha256,omitempty"`
	Programs      []ProgramProvenance `json:"programs,omitempty"`
	Seal          string              `json:"seal,omitempty"`
}

// NewProvenance describes the run that first starts, as of an event, without a seal.
func NewProvenance(log *eventlog.Log, first *eventlog.Event, until uint64, build *Build) (*ProvenanceReply, error) {
	const mostCalls, mostParamsBytes = 10, 1000
	start := first.Start
	config, err := RunConfig(start)
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(start.Sources)
	if err != nil {
		return nil, err
	}
	p := &ProvenanceReply{
		SessionID: first.Session, Source: "sim", ModelSource: start.Source, ModelSHA256: sources.ModelHash(),
		Config: config.JSON(), ConfigSHA256: config.Hash(), CodeSHA256: build.Code, ServerVersion: build.Version,
		MuJoCoVersion: build.Engine.MuJoCoVersion, Engine: build.Engine, BuiltWith: sources.Recipe, ForkedFrom: start.Origin,
	}
	for _, file := range sources.Files {
		file.Path = sources.RelativePath(file)
		p.Files = append(p.Files, file)
	}
	called, err := (&Reader{Log: log}).Programs(first, until)
	p.ProgramSHA256 = programs.Hashes(called)
	for _, call := range called[max(len(called)-mostCalls, 0):] {
		described := ProgramProvenance{Invocation: call, ParamsSHA256: content.Sum([]byte(programs.Params([]programs.Invocation{call})))}
		if len(call.Params) > mostParamsBytes {
			described.Params = nil
		}
		if call.Python && err == nil {
			err = described.readFiles(log)
		}
		p.Programs = append(p.Programs, described)
	}
	return p, err
}

// ProgramProvenance identifies one call of a program. Long params are given only by their hash.
type ProgramProvenance struct {
	programs.Invocation
	ParamsSHA256 content.Hash `json:"params_sha256"`
	// Files has the first few of a program for real Python.
	Files []content.SourceFile `json:"files,omitempty"`
}

func (p *ProgramProvenance) readFiles(log *eventlog.Log) error {
	const mostFiles = 30
	listing, err := log.Sources(p.Hash)
	if err == nil {
		p.Files = listing.Files[:min(len(listing.Files), mostFiles)]
	}
	return err
}

// CheckProvenance checks the whole reply, which needs no physics.
func CheckProvenance(log *eventlog.Log, first, e *eventlog.Event, build *Build) error {
	const firstRulesWithPrograms = 3
	expected, err := NewProvenance(log, first, e.Seq, build)
	if err != nil {
		return err
	}
	if build.Rules < firstRulesWithPrograms {
		expected.ProgramSHA256, expected.Programs = "", nil
	}
	text, err := reply.Marshal(expected)
	if err != nil {
		return err
	}
	mismatches, err := CompareReply(log, e, text, build.Tolerance(e.Tool)) // a seal is a member that verify --seal checks
	if len(mismatches) > 0 {
		return Altered(e, "%s", mismatches[0])
	}
	return err
}
