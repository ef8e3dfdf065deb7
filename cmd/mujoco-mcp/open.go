package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// withLog opens the log that a reading command is given, or the default one, for the time of use.
func withLog(arguments []string, use func(*replay.Replayer) error) error {
	path, err := logPath(arguments)
	if err != nil {
		return err
	}
	r, err := openLog(path)
	if err != nil {
		return err
	}
	defer r.Log.Close()
	return use(r)
}

// openLog opens a store or a bundle. Close its Log after use.
func openLog(path string) (*replay.Replayer, error) {
	return new(opener).open(path, eventlog.OpenLog)
}

// opener opens logs that share their compiled models, as a study's shards do.
type opener struct {
	models *compiler.Library
	logs   []*replay.Replayer
}

func (o *opener) open(path string, how func(string) (*eventlog.Log, error)) (*replay.Replayer, error) {
	if o.models == nil {
		settings, err := readSettings()
		if err != nil {
			return nil, err
		}
		o.models = compiler.NewLibrary(settings.Compiler)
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

// withSalvaged opens logs that may be damaged, since their sound runs should still come out.
// use may be called a second time, after it has met damage.
func withSalvaged(ctx context.Context, paths []string, use func([]*replay.Replayer) error) error {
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

// withOpenable opens the logs that can be opened, and gives a verdict on each that is too damaged.
func withOpenable(paths []string, use func([]*replay.Replayer, []*verify.Verdict) error) error {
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
