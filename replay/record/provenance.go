package record

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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

// ProvenanceReply identifies a session's model, config and engine.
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
	Seal          string               `json:"seal,omitempty"`
}

// NewProvenance describes a session, without a seal. origin is nil unless its run is a fork.
func NewProvenance(
	session string, files ModelFiles, config *configs.Config, origin *eventlog.Origin, build *Build,
) (*ProvenanceReply, error) {
	sources, err := files.Sources()
	if err != nil {
		return nil, err
	}
	p := &ProvenanceReply{
		SessionID: session, Source: "sim", ModelSource: files.Name, ModelSHA256: sources.ModelHash(),
		Config: config.JSON(), ConfigSHA256: config.Hash(), CodeSHA256: build.Code, ServerVersion: build.Version,
		MuJoCoVersion: build.Engine.MuJoCoVersion, Engine: build.Engine, BuiltWith: sources.Recipe, ForkedFrom: origin,
	}
	for _, file := range sources.Files {
		file.Path = sources.RelativePath(file)
		p.Files = append(p.Files, file)
	}
	return p, nil
}

// CheckProvenance checks the whole reply, which needs no physics.
func CheckProvenance(log *eventlog.Log, first, e *eventlog.Event, build *Build) error {
	config, err := RunConfig(first.Start)
	if err != nil {
		return err
	}
	expected, err := NewProvenance(e.Session, FilesOf(log, first.Start), &config, first.Start.Origin, build)
	if err != nil {
		return err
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
