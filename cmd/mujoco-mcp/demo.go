package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const demoClient = programName + " demo"

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Record a study over MCP, kill the server, resume, verify and replay",
		Args:  cobra.NoArgs,
	}
	keep := cmd.Flags().String("store", "", "keep the record in `DIR` (default: a temporary store, which is removed)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		d := &demo{out: cmd.OutOrStdout(), store: *keep}
		if *keep == "" {
			if d.store, err = os.MkdirTemp("", programName+"-demo-"); err != nil {
				return err
			}
			defer os.RemoveAll(d.store)
		}
		if err := d.run(cmd.Context()); err != nil {
			return err
		}
		if *keep == "" {
			printf(d.out, "To keep the record and explore it: %s demo --store study\n", programName)
		} else {
			printf(d.out, "To explore the record: %[1]s log %[2]s --runs\nTo report the failed trial: %[1]s report %[2]s --run %[3]d -o trial.html\n",
				programName, shellWord(d.store), d.failed.run)
		}
		return nil
	}
	return cmd
}

type demo struct {
	out    io.Writer
	store  string
	server *ownServer

	failed     trial
	trialSteps int64
	// lastEvent is the seq of the last receipt that a stage kept.
	lastEvent uint64
}

// falseClaim is something that the demo was about to say, and found untrue.
type falseClaim string

func (c falseClaim) Error() string {
	return "the demo expected that " + string(c) + ", and it is not so"
}

func claim(holds bool, what string) error {
	if holds {
		return nil
	}
	return falseClaim(what)
}

func (d *demo) say(format string, values ...any) { printf(d.out, "   "+format+"\n", values...) }

func (d *demo) run(ctx context.Context) (err error) {
	if d.server, err = startOwnServer(ctx, demoClient, d.store); err != nil {
		return err
	}
	defer func() { _ = d.server.close() }() // prove has reported on a clean exit
	stages := []struct {
		title string
		run   func(context.Context) error
	}{
		{fmt.Sprintf("Insert a peg into %d misaligned sockets over MCP, with a %g N stop and two retries", demoSockets, demoForceLimitN), d.study},
		{"Repeat a failed trial by hand, and kill the server in the middle", d.killAndResume},
		{"Ask the log why that trial stopped", d.trace},
		{"Stop the server and prove the record", d.prove},
	}
	for i, stage := range stages {
		printf(d.out, "%d. %s\n", i+1, stage.title)
		if err := stage.run(ctx); err != nil {
			return err
		}
		printf(d.out, "\n")
	}
	return nil
}

func (d *demo) killAndResume(ctx context.Context) error {
	// Half way to the trip, at the end of a segment.
	segments, half := samples.PegDescent(), int(d.failed.steps/samples.PegStageSteps/2)
	var reply struct {
		StepsTaken int64 `json:"steps_taken"`
		Guard      struct {
			PeakN   float64 `json:"peak_force_N"`
			Tripped bool    `json:"tripped"`
		} `json:"guard"`
	}
	descend := func(segments []object) (receipt, error) {
		arguments := guarded(segments)
		arguments["session_id"] = demoSession
		return d.server.call(ctx, calls.StepGuarded.Name, arguments, &reply)
	}
	if _, err := d.server.call(ctx, calls.Configure.Name, object{"session_id": demoSession, "config": d.failed.socket.config()}, nil); err != nil {
		return err
	}
	before, err := descend(segments[:half])
	if err != nil {
		return err
	}
	steps := reply.StepsTaken
	d.say("step %d, state %.16s", steps, before.StateHash)
	if err := d.restart(ctx, before); err != nil {
		return err
	}
	end, err := descend(segments[half:])
	if err != nil {
		return err
	}
	steps, d.lastEvent = steps+reply.StepsTaken, end.Seq
	uninterrupted, err := d.finalState(ctx, d.failed.run)
	if err == nil {
		same := reply.Guard.Tripped && steps == d.failed.steps && reply.Guard.PeakN == d.failed.peakN && end.StateHash == uninterrupted
		err = claim(same, "the resumed session ends as the uninterrupted trial did")
	}
	if err == nil {
		d.say("it goes on to trip at step %d with %.3f N, state %.16s:", steps, reply.Guard.PeakN, end.StateHash)
		d.say("bit for bit the end of run %d, which was never interrupted", d.failed.run)
	}
	return err
}

func (d *demo) restart(ctx context.Context, before receipt) error {
	if err := d.server.kill(); err != nil {
		return err
	}
	d.say("SIGKILL to process %d", d.server.process.Process.Pid)
	next, err := startOwnServer(ctx, demoClient, d.store)
	if err != nil {
		return err
	}
	d.server = next
	after, err := d.server.call(ctx, "mujoco_get_state", object{"session_id": demoSession}, nil)
	if err == nil {
		err = claim(after.StateHash != "" && after.StateHash == before.StateHash, "the session resumes in the state that it had")
	}
	if err == nil {
		d.say("process %d resumes the session, state %.16s", d.server.process.Process.Pid, after.StateHash)
	}
	return err
}

// finalState is the hash of the state in which a run ended.
func (d *demo) finalState(ctx context.Context, run uint64) (string, error) {
	const fork = demoSession + "-end"
	forked, err := d.server.call(ctx, "mujoco_fork", object{"run": run, "new_session_id": fork}, nil)
	if err == nil {
		_, err = d.server.call(ctx, "mujoco_close_session", object{"session_id": fork}, nil)
	}
	return forked.StateHash, err
}

func (d *demo) prove(ctx context.Context) error {
	if err := d.server.close(); err != nil {
		return err
	}
	return withLog([]string{d.store}, func(r *replay.Replayer) error {
		verified, err := r.Log.Verify(ctx, nil, func(_, _ uint64) {})
		if err != nil {
			return err
		}
		d.say("verify: %s and %s match their hashes", count(verified.Events, "event"), count(verified.Blobs, "blob"))
		replayed, err := r.Replay(ctx, replay.Scope{}, func(_, _ int64) {})
		if err != nil {
			return err
		}
		if replayed.FirstDivergence != nil {
			return replayed.FirstDivergence
		}
		d.say("replay: %s and %s reproduce bit for bit", count(replayed.Runs, "run"), count(replayed.Steps, "step"))
		return errors.Join(
			claim(verified.Events >= d.lastEvent, "the log holds every acknowledged call"),
			claim(replayed.Steps >= d.trialSteps+d.failed.steps, "the replay covers every step taken"))
	})
}
