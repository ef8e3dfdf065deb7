package tools

import (
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

type provenanceArguments struct {
	SessionID string `json:"session_id"`
	Run       int64  `json:"run" min:"1" doc:"In place of session_id."`
	Seal      bool   `json:"seal" doc:"Add a signed seal of the log so far. Keep it to prove later that the log was not rewritten."`
}

func (a provenanceArguments) lane() string { return a.SessionID }

func (a provenanceArguments) namedRuns() []int64 { return []int64{a.Run} }

func (s *Set) provenanceTools() []*tool {
	return []*tool{declare(record.Provenance.Name, reads,
		"The hashes and versions that identify a run's model, config, programs, engine and server.", s.provenance)}
}

// describeRun gives a session's run with this build, and any other with the build that last worked on it.
func describeRun(c *recorder.Call, a *provenanceArguments) (*record.ProvenanceReply, error) {
	number := uint64(a.Run)
	if (a.Run == 0) == (a.SessionID == "") {
		return nil, errors.New("give either session_id or run")
	}
	if a.SessionID != "" {
		session, err := c.Sessions().Use(a.SessionID)
		if err != nil {
			return nil, err
		}
		number = session.Run()
	}
	replayer, err := c.Replayer()
	if err != nil {
		return nil, err
	}
	log := replayer.Log
	run, err := log.Run(number)
	if err != nil {
		return nil, err
	}
	first, err := log.Event(number)
	if err != nil {
		return nil, err
	}
	build, err := record.CurrentBuild()
	if a.Run != 0 {
		build, err = record.RecordedBuild(log, run.Build)
	}
	if err != nil {
		return nil, err
	}
	return record.NewProvenance(log, first, run.Last, build)
}

func (s *Set) provenance(c *recorder.Call, a *provenanceArguments) error {
	answer, err := describeRun(c, a)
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
