package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

type provenanceArguments struct {
	inSession
	Seal bool `json:"seal" doc:"Add a signed seal of the log so far. Keep it to prove later that the log was not rewritten."`
}

func (s *Server) provenanceTools() []*tool {
	return []*tool{declareInSession("mujoco_get_provenance", reads,
		"The hashes and versions that identify a session's model, config, engine and server.", s.provenance)}
}

type provenance struct {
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

func (s *Server) provenance(c *recorder.Call, session *recorder.Session, a *provenanceArguments) error {
	build, err := replay.CurrentBuild()
	if err != nil {
		return err
	}
	sources, err := c.Sessions().Sources(session)
	if err != nil {
		return err
	}
	config := session.Sim.Config()
	answer := provenance{
		SessionID: session.ID, Source: "sim", ModelSource: session.Source(), ModelSHA256: session.Sim.Model.Hash,
		Config: config.JSON(), ConfigSHA256: config.Hash(), CodeSHA256: build.Code, ServerVersion: build.Version,
		MuJoCoVersion: build.Engine.MuJoCoVersion, Engine: build.Engine, ForkedFrom: session.Origin(),
	}
	answer.BuiltWith = sources.Recipe
	for _, file := range sources.Files {
		file.Path = sources.RelativePath(file)
		answer.Files = append(answer.Files, file)
	}
	if a.Seal {
		if answer.Seal, err = s.seal(c); err != nil {
			return err
		}
	}
	return replyWith(c, answer)
}

func (s *Server) seal(c *recorder.Call) (string, error) {
	key, err := s.SigningKey()
	if err != nil {
		return "", err
	}
	replayer, err := c.Replayer()
	if err != nil {
		return "", err
	}
	seal, err := replayer.Log.Seal(key)
	if err != nil {
		return "", err
	}
	return seal.Text, nil
}
