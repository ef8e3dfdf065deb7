// Package demo is the command demo.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

const demoClient = cli.ProgramName + " demo"

// Command returns the command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a program and a study over MCP, kill the server, resume, and find a regression",
		Args:  cobra.NoArgs,
	}
	keep := cmd.Flags().String("store", "", "keep the record in `DIR` (default: a temporary store, which is removed)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		d := &demo{out: cmd.OutOrStdout(), store: *keep}
		if *keep == "" {
			if d.store, err = os.MkdirTemp("", cli.ProgramName+"-demo-"); err != nil {
				return err
			}
			defer os.RemoveAll(d.store)
		}
		if err := d.run(cmd.Context()); err != nil {
			return err
		}
		if *keep == "" {
			cli.Printf(d.out, "To keep the record and explore it: %s demo --store study\n", cli.ProgramName)
		} else {
			cli.Printf(d.out, "To explore the record: %[1]s log %[2]s --runs\n"+
				"To report the study: %[1]s report %[2]s --batch %[3]d -o study.html\n",
				cli.ProgramName, cli.ShellWord(d.store), d.study.Batch)
		}
		return nil
	}
	return cmd
}

type demo struct {
	out    io.Writer
	store  string
	server *ownserver.Server

	// session is the receipt of the last call on the demo's session.
	session ownserver.Receipt
	study   batch
}

// falseClaim is something that the demo was about to say, and found untrue.
type falseClaim string

// ExitStatus is that of a failed check.
func (falseClaim) ExitStatus() int { return cli.ExitDamaged }

func (c falseClaim) Error() string {
	return "the demo expected that " + string(c) + ", and it is not so"
}

func claim(holds bool, what string) error {
	if holds {
		return nil
	}
	return falseClaim(what)
}

func (d *demo) say(format string, values ...any) { cli.Printf(d.out, "   "+format+"\n", values...) }

func (d *demo) run(ctx context.Context) (err error) {
	if d.server, err = ownserver.Start(ctx, demoClient, d.store); err != nil {
		return err
	}
	defer func() { _ = d.server.Close() }() // prove has reported on a clean exit
	studyTitle := fmt.Sprintf("Try it on %d misaligned sockets in one call, and kill the server in the middle", demoTrials)
	stages := []struct {
		title string
		run   func(context.Context) error
	}{
		{"Run a Python controller inside the server: it seats a peg by feel", d.runProgram},
		{studyTitle, d.runStudy},
		{"Rerun the study with the peg pressed three times as fast", d.rerun},
		{"Stop the server and prove the record", d.prove},
	}
	for i, stage := range stages {
		cli.Printf(d.out, "%d. %s\n", i+1, stage.title)
		if err := stage.run(ctx); err != nil {
			return err
		}
		cli.Printf(d.out, "\n")
	}
	return nil
}

// restart follows a kill with a new server, in which the session must be as it was.
func (d *demo) restart(ctx context.Context) error {
	d.say("SIGKILL to process %d", d.server.PID())
	next, err := ownserver.Start(ctx, demoClient, d.store)
	if err != nil {
		return err
	}
	d.server = next
	after, err := d.server.Call(ctx, calls.GetState.Name, ownserver.Object{"session_id": demoSession}, nil)
	if err == nil {
		same := after.StateHash != "" && after.StateHash == d.session.StateHash
		err = claim(same, "the session resumes in the state that it had")
	}
	if err == nil {
		d.say("process %d resumes the session in the same state, %.16s", d.server.PID(), after.StateHash)
	}
	return err
}

func (d *demo) prove(ctx context.Context) error {
	if err := d.server.Close(); err != nil {
		return err
	}
	return stores.WithLog([]string{d.store}, func(r *replay.Replayer) error {
		verified, err := r.Log.Verify(ctx, nil, func(_, _ uint64) {})
		if err != nil {
			return err
		}
		d.say("verify: %s and %s match their hashes",
			wording.Count(verified.Events, "event"), wording.Count(verified.Blobs, "blob"))
		replayed, err := r.Replay(ctx, record.Scope{}, func(_, _ int64) {})
		if err != nil {
			return err
		}
		if replayed.FirstDivergence != nil {
			return replayed.FirstDivergence
		}
		d.say("replay: %s and %s reproduce bit for bit",
			wording.Count(replayed.Runs, "run"), wording.Count(replayed.Steps, "step"))
		return claim(replayed.Runs > 2*demoTrials, "the replay covers the study and its rerun")
	})
}
