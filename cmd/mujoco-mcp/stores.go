package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/adrg/xdg"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Default stores lie in one group for each working directory, as stdio-1, stdio-2, http-8000-1 and so on.

// directoryNote is the file that says whose group it is.
const directoryNote = "working-directory"

func storesRoot() string { return filepath.Join(xdg.DataHome, programName, "stores") }

func workingGroup() (group, workingDir string, err error) {
	if workingDir, err = os.Getwd(); err == nil {
		workingDir, err = filepath.EvalSymlinks(workingDir)
	}
	name := args.ClipTo(strings.Trim(filepath.Base(workingDir), "/."), 40)
	return filepath.Join(storesRoot(), cmp.Or(name, "root")+"-"+content.Sum([]byte(workingDir)).Short()), workingDir, err
}

// storesIn lists a group's stores whose names have a prefix.
func storesIn(group, prefix string) (dirs []string) {
	entries, _ := os.ReadDir(group) // a group that is not there has none
	for _, entry := range entries {
		if dir := filepath.Join(group, entry.Name()); entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && eventlog.IsStore(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// takeDefaultStore takes the first free numbered store of a kind.
func takeDefaultStore(ctx context.Context, kind string) (store *eventlog.Store, err error) {
	group, workingDir, err := workingGroup()
	if err == nil {
		err = os.MkdirAll(group, 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(group, directoryNote), []byte(workingDir), 0o600)
	}
	for n := 1; err == nil; n++ {
		dir := filepath.Join(group, kind+"-"+strconv.Itoa(n))
		store, err = eventlog.Open(ctx, dir)
		if held, isHeld := errors.AsType[*eventlog.HeldError](err); isHeld {
			log.Printf("%s is held by process %d, so this server takes the next", dir, held.PID)
			err = nil
		} else if err != nil {
			err = fmt.Errorf("the store %s: %w", dir, err)
		} else {
			return store, nil
		}
	}
	return nil, err
}

// logPath is the store or bundle that a reading command is given, or else the default one, which it announces.
func logPath(arguments []string) (string, error) {
	if len(arguments) > 0 {
		return arguments[0], nil
	}
	path := os.Getenv(storeSetting)
	if path == "" {
		group, workingDir, err := workingGroup()
		stores := storesIn(group, "")
		if err != nil || len(stores) == 0 {
			return "", cmp.Or(err, fmt.Errorf("no server has recorded anything from %s; give a store or a bundle (%s log --stores lists the default stores)", workingDir, programName))
		}
		path = slices.MaxFunc(stores, func(a, b string) int { return eventlog.LastWritten(a).Compare(eventlog.LastWritten(b)) })
	}
	log.Printf("using the store %s", path)
	return path, nil
}
