package stores

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// WithLog opens the log that a reading command is given, or the default one, for the time of use.
func WithLog(arguments []string, use func(*replay.Replayer) error) error {
	path, err := LogPath(arguments)
	if err != nil {
		return err
	}
	r, err := OpenLog(path)
	if err != nil {
		return err
	}
	defer r.Log.Close()
	return use(r)
}

// OpenLog opens a store or a bundle. Close its Log after use.
func OpenLog(path string) (*replay.Replayer, error) {
	return new(opener).open(path, eventlog.OpenLog)
}

// opener opens logs that share their compiled models, as a study's shards do.
type opener struct {
	models *compiler.Library
	logs   []*replay.Replayer
}

func (o *opener) open(path string, how func(string) (*eventlog.Log, error)) (*replay.Replayer, error) {
	if o.models == nil {
		own, err := settings.Read()
		if err != nil {
			return nil, err
		}
		o.models = compiler.NewLibrary(own.Compiler)
	}
	opened, err := how(path)
	if err != nil {
		return nil, err
	}
	if opened.JournalLost() != nil {
		log.Print("warning: the store was in use and its journal is gone, so its last events may be missing")
	}
	r := replay.New(opened, o.models)
	o.logs = append(o.logs, r)
	return r, nil
}

func (o *opener) close() {
	for _, r := range o.logs {
		r.Log.Close()
	}
}

// WithSalvaged opens logs that may be damaged, since their sound runs should still come out.
// use may be called a second time, after it has met damage.
func WithSalvaged(ctx context.Context, paths []string, use func([]*replay.Replayer) error) error {
	attempt := func(how func(string) (*eventlog.Log, error)) error {
		var o opener
		defer o.close()
		for _, path := range paths {
			if _, err := o.open(path, how); err != nil {
				return inLog(err, path, paths)
			}
		}
		return use(o.logs)
	}
	if err := attempt(eventlog.OpenLog); !errors.As(err, new(*eventlog.Damage)) {
		return err
	}
	return attempt(func(path string) (*eventlog.Log, error) {
		salvaged, err := eventlog.Salvage(ctx, path)
		if err == nil && salvaged.Damage() != nil {
			warning := fmt.Sprintf("warning: %v; a run that was still open may lack its last events", salvaged.Damage())
			log.Print(wording.Printable(warning))
		}
		return salvaged, err
	})
}

// WithOpenable opens the logs that can be opened, and gives a verdict on each that is too damaged.
func WithOpenable(paths []string, use func([]*replay.Replayer, []*verify.Verdict) error) error {
	var o opener
	defer o.close()
	var unopened []*verify.Verdict
	for _, path := range paths {
		if _, cause := o.open(path, eventlog.OpenLog); cause != nil {
			verdict, err := verify.Unopened(path, cause)
			if err != nil {
				return inLog(err, path, paths)
			}
			unopened = append(unopened, verdict)
		}
	}
	return use(o.logs, unopened)
}

// inLog says which of several logs an error is about.
func inLog(err error, path string, paths []string) error {
	if len(paths) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Destination is the file that -o names, which may replace neither an input nor the signing key.
func Destination(path string, inputs ...string) (string, error) {
	if path == "" || path == "-" {
		return "", errors.New("-o needs the name of a file")
	}
	return export.Destination(path, append(slices.Clip(inputs), settings.KeyPath())...)
}

// OpenForWriting opens a store for writing.
func OpenForWriting(ctx context.Context, dir string) (*eventlog.Store, error) {
	go func() { _, _ = compiler.CodeHash() }() // while the store opens
	store, err := eventlog.Open(ctx, dir)
	if errors.As(err, new(*eventlog.HeldError)) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", dir, err)
	}
	return store, nil
}
