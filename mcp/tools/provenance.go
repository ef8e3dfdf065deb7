package tools

import (
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

type provenanceArguments struct {
	inSession
	Seal bool `json:"seal" doc:"Add a signed seal of the log so far. Keep it to prove later that the log was not rewritten."`
}

func (s *Set) provenanceTools() []*tool {
	return []*tool{declareInSession(record.Provenance.Name, reads,
		"The hashes and versions that identify a session's model, config, engine and server.", s.provenance)}
}

func (s *Set) provenance(c *recorder.Call, session *recorder.Session, a *provenanceArguments) error {
	build, err := record.CurrentBuild()
	if err != nil {
		return err
	}
	answer, err := record.NewProvenance(session.ID, c.Sessions().Files(session),
		session.Sim.Config(), session.Origin(), build)
	if err != nil {
		return err
	}
	if a.Seal {
		if answer.Seal, err = s.seal(c); err != nil {
			return err
		}
	}
	return replyWith(c, answer)
}

func (s *Set) seal(c *recorder.Call) (string, error) {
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
