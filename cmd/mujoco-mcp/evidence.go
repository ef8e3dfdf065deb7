package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file has what the commands that write evidence share: which runs, and into what file.

// runChoiceUsage is how a runChoice is written in a command's usage line.
const runChoiceUsage = "(--run N... | --session ID | --batch N | --all)"

type runChoice struct {
	runs    runsFlag
	session string
	batch   runFlag
	all     bool
	// empty keeps the runs that ended without a step.
	empty bool
}

func (c *runChoice) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&c.runs, "run", "these runs")
	cmd.Flags().StringVar(&c.session, "session", "", "the runs of the session with this `ID`")
	cmd.Flags().Var(&c.batch, "batch", "the trials of this batch")
	cmd.Flags().BoolVar(&c.all, "all", false, "every run")
	cmd.Flags().BoolVar(&c.empty, "empty", false, "also the runs that ended without a step, which a bundle always has")
	cmd.MarkFlagsOneRequired("run", "session", "batch", "all")
	cmd.MarkFlagsMutuallyExclusive("run", "session", "batch", "all")
}

// input returns the store or the bundle, and takes the other arguments as runs.
func (c *runChoice) input(arguments []string) (string, error) {
	arguments, err := c.runs.take(arguments)
	if err != nil {
		return "", err
	}
	if len(c.runs) == 0 && c.session == "" && c.batch == 0 && !c.all {
		return "", errors.New("no run is chosen; give one of " + runChoiceUsage)
	}
	return logPath(arguments)
}

// find returns at least one run. After an error it returns those that it had found.
func (c *runChoice) find(log *eventlog.Log) (numbers []uint64, err error) {
	if len(c.runs) > 0 {
		for _, number := range c.runs {
			_, missing := log.Run(number)
			err = cmp.Or(err, missing)
		}
		return c.runs, err
	}
	query := eventlog.RunQuery{Session: c.session, Batch: uint64(c.batch), SkipEmpty: !c.empty}
	if err := log.CheckNumbers(query); err != nil {
		return nil, err
	}
	for run, err := range log.Runs(query) {
		if err != nil {
			return numbers, err
		}
		numbers = append(numbers, run.Number)
	}
	if len(numbers) == 0 {
		return nil, fmt.Errorf("%s has no such runs; %s log --runs lists those that it has", log.Path(), programName)
	}
	return numbers, nil
}

func outputFlag(cmd *cobra.Command, usage string) *string {
	return cmd.Flags().StringP("output", "o", "", usage)
}

// destination follows path's links to the file that would be replaced, and refuses one that must not be.
func destination(path, input string) (string, error) {
	if path == "" || path == "-" {
		return "", errors.New("-o needs the name of a file")
	}
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !existing.Mode().IsRegular():
		return "", fmt.Errorf("cannot write %s: it is not a regular file", path)
	default:
		for _, kept := range []string{input, keyPath()} {
			if info, err := os.Stat(kept); err == nil && os.SameFile(existing, info) {
				return "", fmt.Errorf("cannot write %s: that would replace %s; choose another name", path, kept)
			}
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return "", err
		}
	}
	dir, name := filepath.Split(path)
	if dir, err = filepath.EvalSymlinks(cmp.Or(dir, ".")); err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	if eventlog.IsStore(dir) {
		return "", fmt.Errorf("cannot write %s: its folder is a store; choose a place outside it", path)
	}
	return filepath.Join(dir, name), nil
}

// writeWhole makes a file that only its owner can read. After an error, path is as it was.
func writeWhole(path string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
