package replay

import (
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Version is this release of mujoco-mcp.
const Version = "0.1.0"

// Build says which program recorded an event. It is the blob that Event.Engine names.
type Build struct {
	Version string `json:"server_version" msgpack:"version"`
	// Code is the hash of the server's executable file.
	Code   content.Hash       `json:"code_sha256" msgpack:"code"`
	Engine engine.Fingerprint `json:"engine" msgpack:"engine"`
	// Rules is the version of the rules that it gives new runs. It is absent in format 1.
	Rules int `json:"-" msgpack:"rules,omitempty"`
}

// CurrentBuild describes this process.
var CurrentBuild = sync.OnceValues(func() (*Build, error) {
	build := &Build{Version: Version, Rules: engine.CurrentRules.Version}
	hashed := make(chan error, 1)
	go func() {
		path, err := compiler.Executable()
		if err == nil {
			build.Code, err = engine.HashFile(path)
		}
		hashed <- err
	}()
	var err error
	if build.Engine, err = engine.CurrentFingerprint(); err != nil {
		return nil, err
	}
	return build, <-hashed
})

// RecordedBuild reads the build that an event or a run names.
func RecordedBuild(log *eventlog.Log, hash content.Hash) (*Build, error) {
	data, err := log.Blob(hash)
	if err != nil {
		return nil, err
	}
	var build Build
	if err := content.Unpack(data, &build); err != nil {
		return nil, &eventlog.Damage{Problem: "blob " + hash.Short() + " does not describe an engine"}
	}
	return &build, nil
}

// engineChange says how the engine that recorded a run's event differs from this one, or "" if it does not.
func engineChange(log *eventlog.Log, run, seq uint64) (string, error) {
	// Each event that names an engine has a checkpoint.
	for e, err := range log.Events(eventlog.EventQuery{Run: run, WithCheckpoint: true, Range: eventlog.Range{To: seq, NewestFirst: true}}) {
		if err != nil {
			return "", err
		}
		if e.Engine.IsZero() || e.Seq == seq && e.Start == nil {
			continue
		}
		recorded, err := RecordedBuild(log, e.Engine)
		if err != nil {
			return "", err
		}
		current, err := engine.CurrentFingerprint()
		return recorded.Engine.Differences(current), err
	}
	return "", nil
}
