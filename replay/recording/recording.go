// Package recording records a Python script that steps its own MuJoCo, and checks such a record on that MuJoCo.
//
// The files in python/ are put on the script's PYTHONPATH. They send the state before and after each stepping call, and the
// model's edits. Here each episode of each simulation becomes a trial of one batch, with two events: its start, and its tape.
package recording

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

//go:embed python/*.py
var pythonFiles embed.FS

// Module is the source of mujoco_mcp.
//
//go:embed python/mujoco_mcp.py
var Module string

// unpackPython writes them into a new folder, which only this user can enter.
func unpackPython() (folder string, err error) {
	if folder, err = os.MkdirTemp("", "mujoco-mcp-"); err != nil {
		return "", err
	}
	files, _ := fs.Sub(pythonFiles, "python") // the name is valid
	if err := os.CopyFS(folder, files); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, nil
}

// Options say what is recorded.
type Options struct {
	// Command is the script's. It is kept with the batch, and so is in no bundle.
	Command []string `json:"command"`
	// Rollouts keeps a planner's scratch rollouts too.
	Rollouts bool `json:"rollouts,omitzero"`
	// Environment is the user's, from which the script's and the checker's are made.
	Environment []string `json:"-"`
}

// Recorder takes in the processes of one command.
type Recorder struct {
	store    *eventlog.Store
	library  *compiler.Library
	options  Options
	folder   string
	listener *net.UnixListener
	// accepting ends once no more processes are taken, and reading once all have been read.
	accepting, reading sync.WaitGroup
	models             models
	checks             *checkQueue

	// mu guards the rest, and orders the trials in the log.
	mu      sync.Mutex
	tally   eventlog.Tally
	sockets map[*net.UnixConn]bool
	result  Result
	habits  map[content.Hash]habit
	// undecided has the episodes that were left, and that a simulation which is not yet read may show to have been cut off.
	undecided []*episode
}

// Result is what a recording came to.
type Result struct {
	Batch    uint64 `json:"-"`
	Episodes int    `json:"episodes"`
	Steps    int64  `json:"steps"`
	// Rollouts counts those of a planner, which were left out.
	Rollouts int `json:"rollouts_left_out,omitzero"`
	// StandIns names the first few models that this MuJoCo cannot load.
	StandIns []string `json:"stand_ins,omitempty"`
	// Checked counts the episodes that were played again on the script's MuJoCo, and Unreproduced those of them that gave other bits.
	Checked      int `json:"checked"`
	Unreproduced int `json:"unreproduced,omitzero"`
	// Departures describes the first few of those.
	Departures []string `json:"departures,omitempty"`
	// Failures has the first few reasons for which something that the script stepped is not in the log, or was not checked.
	Failures []string `json:"failures,omitempty"`
	// Terminated counts the episodes that their environment ended.
	// Worst is the run with the lowest return, if any has one.
	Terminated  int     `json:"-"`
	Worst       uint64  `json:"-"`
	WorstReturn float64 `json:"-"`
	// ExitStatus is the script's.
	ExitStatus int `json:"exit_status"`
}

// mostListed bounds each list of a Result.
const mostListed = 5

func listOnce(list []string, text string) []string {
	if len(list) >= mostListed || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// Start logs the batch, and waits for the script's processes. Finish must follow.
func Start(ctx context.Context, store *eventlog.Store, library *compiler.Library, options Options) (_ *Recorder, err error) {
	r := &Recorder{
		store: store, library: library, options: options, sockets: map[*net.UnixConn]bool{}, habits: map[content.Hash]habit{},
	}
	if r.folder, err = unpackPython(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(r.folder))
		}
	}()
	if options.Rollouts {
		err = os.WriteFile(filepath.Join(r.folder, "keep-rollouts"), nil, 0o600)
	}
	if err == nil {
		r.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(r.folder, "socket")})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with a short path", err)
	}
	if err := r.logIntent(); err != nil {
		return nil, errors.Join(err, r.listener.Close())
	}
	r.checks = startChecks(ctx, r)
	r.accepting.Go(func() { r.accept(context.WithoutCancel(ctx)) })
	return r, nil
}

func (r *Recorder) logIntent() error {
	arguments, err := json.Marshal(r.options, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if _, err = record.ServerStart(r.store); err != nil {
		return err
	}
	intent := record.Recording.New()
	intent.Client, intent.Arguments, intent.Intent = record.CommandLine, string(arguments), true
	// The hash only tells recordings apart. One of the command alone would let a bundle's reader test guesses at it.
	intent.Batch = &eventlog.BatchStart{Study: eventlog.Study{Hash: content.Sum([]byte(r.folder + time.Now().String())), Program: true, Open: true}}
	err = r.store.Append(eventlog.SyncAlways, intent)
	r.result.Batch, r.tally = intent.Seq, eventlog.Tally{Batch: intent.Seq, Study: intent.Batch.Study}
	return err
}

// Environment is that in which the script must run.
func (r *Recorder) Environment() []string {
	const key = "PYTHONPATH="
	path := key + r.folder
	for _, entry := range r.options.Environment {
		if own, isPath := strings.CutPrefix(entry, key); isPath && own != "" {
			path = key + r.folder + string(os.PathListSeparator) + own
		}
	}
	return append(slices.Clip(r.options.Environment), path)
}

func (r *Recorder) accept(ctx context.Context) {
	for number := uint32(1); ; number++ {
		socket, err := r.listener.AcceptUnix()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				r.fail(errors.Join(err, r.listener.Close()))
			}
			return
		}
		r.locked(func() { r.sockets[socket] = true })
		r.reading.Go(func() {
			r.fail(r.serve(ctx, socket, number))
			r.locked(func() { delete(r.sockets, socket) })
			_ = socket.Close() // the process then goes on unrecorded
		})
	}
}

func (r *Recorder) locked(use func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use()
}

// fail notes an error, which may be nil.
func (r *Recorder) fail(err error) {
	if err != nil {
		r.locked(func() { r.result.Failures = listOnce(r.result.Failures, err.Error()) })
	}
}

// lingerTime is how long a script's other processes may outlive it, before their episodes are ended where they stand.
const lingerTime = 2 * time.Second

// Finish follows the script's end. It logs what is left, and waits for the checks unless Start's context has ended.
func (r *Recorder) Finish(exitStatus int) *Result {
	_ = r.listener.Close() // accept may have closed it
	r.accepting.Wait()
	cutOff := time.AfterFunc(lingerTime, func() {
		r.locked(func() {
			for socket := range r.sockets {
				_ = socket.SetReadDeadline(time.Now()) // it may just have closed
			}
		})
	})
	r.reading.Wait()
	cutOff.Stop()
	for _, e := range r.undecided {
		r.fail(r.logEpisode(e))
	}
	r.checks.finish()
	r.result.ExitStatus = exitStatus
	reply, err := json.Marshal(&r.result, jsontext.AllowInvalidUTF8(true))
	tally, completion := record.Tally.New(), record.Recording.New()
	tally.About, tally.Tally = r.result.Batch, &r.tally
	completion.Client, completion.Completes, completion.About, completion.Reply = record.CommandLine, r.result.Batch, r.result.Batch, string(reply)
	events := []*eventlog.Event{tally, completion}
	if exitStatus != 0 || len(r.result.Failures) > 0 {
		events = events[1:] // the tally would say that these are all the episodes
	}
	r.fail(cmp.Or(err, r.store.Append(eventlog.SyncAlways, events...)))
	r.fail(os.RemoveAll(r.folder))
	return &r.result
}

// logEpisode makes a closed episode the batch's next trial, unless it is left for Finish.
func (r *Recorder) logEpisode(e *episode) error {
	wasCutOff, isDecided := r.judgeEnding(e)
	if !isDecided {
		return nil
	}
	e.conclude(wasCutOff)
	r.mu.Lock()
	defer r.mu.Unlock()
	first, last, err := e.events(r.tally.Batch, r.tally.Study, r.result.Episodes)
	if err == nil {
		err = r.store.Write(first, last)
	}
	if err != nil {
		return err
	}
	r.tally.Add(eventlog.StatusOK, last.Outcome(), 1)
	r.result.Episodes, r.result.Steps = r.result.Episodes+1, r.result.Steps+last.Step
	r.result.Terminated += int(e.terminated)
	if i := e.metricIndex(record.ReturnMetric); i >= 0 && (r.result.Worst == 0 || cmp.Less(e.metrics[i].Value, r.result.WorstReturn)) {
		r.result.Worst, r.result.WorstReturn = first.Seq, e.metrics[i].Value
	}
	r.checks.add(first.Seq, e.process.Python)
	return nil
}
