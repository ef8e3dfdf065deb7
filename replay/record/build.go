package record

import (
	"fmt"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Version is this release of mujoco-mcp.
const Version = "0.3.0"

// Build says which program recorded an event. It is the blob that Event.Build names.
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
		var err error
		build.Code, err = compiler.CodeHash()
		hashed <- err
	}()
	var err error
	if build.Engine, err = engine.CurrentFingerprint(); err != nil {
		return nil, err
	}
	return build, <-hashed
})

// ServerStart logs that this program has opened a store for writing, and returns the blob that describes it.
func ServerStart(store *eventlog.Store) (content.Hash, error) {
	build, err := CurrentBuild()
	if err != nil {
		return content.Hash{}, fmt.Errorf("identifying the engine: %w", err)
	}
	e := serverStart.New()
	e.Build = e.Attach(content.Pack(build))
	if err := store.Write(e); err != nil {
		return content.Hash{}, fmt.Errorf("recording the server's start, so it must be restarted: %w", err)
	}
	return e.Build, nil
}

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

// IsCurrent reports whether it is this process's executable.
func (b *Build) IsCurrent() bool {
	current, err := CurrentBuild()
	return err == nil && b.Code == current.Code
}

// Build is RecordedBuild, read once.
func (r *Reader) Build(hash content.Hash) (*Build, error) {
	return r.builds.Get(hash, func() (*Build, error) { return RecordedBuild(r.Log, hash) })
}

// BuildFrom returns the build that e names for the rest of the run that first starts.
func (r *Reader) BuildFrom(first, e *eventlog.Event) (*Build, error) {
	build, err := r.Build(e.Build)
	if err == nil && build.Rules < first.Start.Rules {
		err = Altered(e, "it names a build that does not know the rules of its run")
	}
	return build, err
}

// EngineChangeSince says how the engine that started a run differs from this one, or "" if it does not.
func EngineChangeSince(log *eventlog.Log, run uint64) (string, error) {
	first, err := log.Event(run)
	if err != nil || first.Start == nil {
		return "", err
	}
	recorded, err := RecordedBuild(log, first.Build)
	if err != nil {
		return "", err
	}
	current, err := engine.CurrentFingerprint()
	return recorded.Engine.Differences(current, engine.Reach{Plugins: true, GoMaths: first.Start.Rules != 0}), err
}
