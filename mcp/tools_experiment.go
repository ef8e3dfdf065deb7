package mcp

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

type (
	configureArguments struct {
		inSession
		engine.Configure
	}
	provenanceArguments struct {
		inSession
		Seal bool `json:"seal" doc:"Add a signed seal of the log so far. Keep it to prove later that the log was not rewritten."`
	}
	restoreArguments struct {
		inSession
		engine.Restore
	}
)

func (s *Server) experimentTools() []*tool {
	return []*tool{
		declareInSession(engine.ConfigureName, replaces,
			"Set an experiment's conditions, whole or not at all, and reset. Later resets return to the same seeded start.", configure),
		declareInSession("mujoco_get_provenance", reads,
			"The hashes and versions that identify a session's model, config, engine and server.", s.provenance),
		declareInSession("mujoco_get_snapshot", reads,
			"The exact state, which mujoco_restore_snapshot takes on any server. On this server, mujoco_fork needs none.",
			s.snapshot),
		declareInSession(engine.RestoreName, replaces,
			"Start a new run from a snapshot. The session must have the same model and config.",
			func(c *recorder.Call, s *recorder.Session, a *restoreArguments) error {
				if err := s.NeedPaused(); err != nil {
					return err
				}
				return applyAndShow(c, s, &a.Restore, showing{})
			}),
	}
}

func (s *Server) snapshot(c *recorder.Call, session *recorder.Session, _ *inSession) error {
	if err := session.NeedPaused(); err != nil {
		return err
	}
	snapshot := session.Sim.Snapshot()
	snapshot.SessionID = session.ID
	if err := replyWith(c, snapshot); err != nil {
		return err
	}
	// Python's JSON writes each "0," as "0.0, ", and the request has an envelope.
	const growth, envelopeBytes = 3, 4 << 10
	if need := int64(len(c.Text) + growth*len(snapshot.State) + envelopeBytes); need > s.MaxRequestBytes {
		return fmt.Errorf("restoring this snapshot would need a request of %d bytes, and the limit is %d (%s); raise that, or use mujoco_fork",
			need, s.MaxRequestBytes, RequestSizeSetting)
	}
	c.Checkpoint()
	return nil
}

func configure(c *recorder.Call, s *recorder.Session, a *configureArguments) error {
	if s.ViewerOpen() {
		return errViewerOpen
	}
	if _, err := c.Apply(&a.Configure, nil); err != nil {
		return err
	}
	return replyWithState(c, s, showing{}, func(t *reply.Text) error {
		config := s.Sim.Config()
		t.Key("config").Raw(string(config.JSON())).Key("config_sha256").Quote(config.Hash().String())
		t.Key("realised").Value(s.Sim.Realised())
		writeWarnings(t, s.Sim)
		return nil
	})
}

func writeWarnings(t *reply.Text, sim *engine.Sim) {
	const most = 12
	if notes := sim.FrictionNotes(); len(notes) > 0 {
		if len(notes) > most {
			notes = append(notes[:most:most], fmt.Sprintf("and %d more", len(notes)-most))
		}
		t.Key("warnings").Value(notes)
	}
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
