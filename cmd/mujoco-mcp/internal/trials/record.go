package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/recording"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// The exit statuses of a shell, for a command that cannot start and for one that a signal ended.
const exitNotStarted, exitBySignal = 127, 128

// patience is how long the checks may go on after the script without a word.
const patience = 5 * time.Second

// ignoredAtStart has the signals that the script must ignore too, as under nohup. It is read before main listens for them.
var ignoredAtStart = slices.DeleteFunc([]os.Signal{syscall.SIGHUP, syscall.SIGINT}, func(s os.Signal) bool { return !signal.Ignored(s) })

type scriptRecorder struct {
	store       string
	options     recording.Options
	writeBundle bundleWriter
	output      *string
}

// RecordCommand returns the command record.
func RecordCommand() *cobra.Command {
	var r scriptRecorder
	cmd := &cobra.Command{
		Use:   "record [flags] -- COMMAND...",
		Short: "Record a Python script that uses MuJoCo, unchanged",
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&r.store, "store", "", "`DIR` for the log (default "+settings.StoreVariable+", else one for this folder's recordings)")
	cmd.Flags().BoolVar(&r.options.Rollouts, "rollouts", false, "keep a planner's scratch rollouts too")
	printsModule := cmd.Flags().Bool("module", false, "print mujoco_mcp.py; beside it, a script that imports it also runs unrecorded")
	cmd.Args = func(cmd *cobra.Command, arguments []string) error {
		if *printsModule {
			return cobra.NoArgs(cmd, arguments)
		}
		return cobra.MinimumNArgs(1)(cmd, arguments)
	}
	r.output = cli.OutputFlag(cmd, "also write the episodes as a signed `BUNDLE`")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) (err error) {
		if *printsModule {
			_, err = fmt.Print(recording.Module)
			return err
		}
		r.options.Command, r.options.Environment = arguments, os.Environ()
		if _, err := exec.LookPath(arguments[0]); err != nil {
			log.Print(wording.Printable(err.Error()))
			return cli.Reported{Status: exitNotStarted}
		}
		if cmd.Flags().Changed("output") {
			if r.writeBundle, err = prepareBundle(*r.output, arguments); err != nil {
				return err
			}
		}
		return r.record(context.WithoutCancel(cmd.Context())) // a signal is the script's to answer
	}
	return cmd
}

// openStore opens the named store, or else the first of this folder's that no other recording holds.
func (r *scriptRecorder) openStore(ctx context.Context) (*eventlog.Store, error) {
	if named := cmp.Or(r.store, os.Getenv(settings.StoreVariable)); named != "" {
		dir, err := compiler.AbsolutePath(named)
		if err != nil {
			return nil, err
		}
		return stores.OpenForWriting(ctx, dir)
	}
	group, err := stores.MakeWorkingGroup()
	if err != nil {
		return nil, err
	}
	for name, next := "record", 2; ; name, next = fmt.Sprint("record-", next), next+1 {
		store, err := stores.OpenForWriting(ctx, filepath.Join(group, name))
		if !errors.As(err, new(*eventlog.HeldError)) {
			return store, err
		}
	}
}

func (r *scriptRecorder) record(ctx context.Context) error {
	own, err := settings.Read()
	if err != nil {
		return err
	}
	store, err := r.openStore(ctx)
	if err != nil {
		return err
	}
	models := compiler.NewLibrary(own.Compiler)
	defer models.Close()
	checking, stopChecking := context.WithCancel(ctx)
	defer stopChecking()
	recorder, err := recording.Start(checking, store, models, r.options)
	if err != nil {
		return errors.Join(err, store.Close())
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	for _, ignored := range ignoredAtStart {
		signal.Ignore(ignored)
	}
	status := runScript(r.options.Command, recorder.Environment(), signals)
	go func() {
		<-signals
		stopChecking()
	}()
	notice := time.AfterFunc(patience, func() { log.Print("checking the last episodes on the script's MuJoCo; Ctrl-C skips that") })
	result := recorder.Finish(status)
	notice.Stop()
	if err := errors.Join(r.report(ctx, store, result), store.Close()); err != nil {
		result.Failures = append(result.Failures, err.Error())
	}
	for _, failure := range result.Failures {
		log.Print(wording.Printable("recording failed: " + failure))
	}
	switch {
	case status != 0:
		return cli.Reported{Status: status}
	case len(result.Failures) > 0 || result.Episodes == 0:
		return cli.Reported{Status: cli.ExitUsage}
	}
	return nil
}

// runScript gives the script this process's input, output and signals, and returns its exit status.
func runScript(command, environment []string, signals <-chan os.Signal) int {
	script := exec.Command(command[0], command[1:]...)
	script.Env, script.Stdin, script.Stdout, script.Stderr = environment, os.Stdin, os.Stdout, os.Stderr
	if err := script.Start(); err != nil {
		log.Print(wording.Printable(err.Error()))
		return exitNotStarted
	}
	yieldToScript()
	exited := make(chan error)
	go func() { exited <- script.Wait() }()
	for {
		select {
		case received := <-signals:
			if isTyped := received == syscall.SIGINT || received == syscall.SIGQUIT; !isTyped || !isInForeground() {
				_ = script.Process.Signal(received) // it may just have ended
			}
		case <-exited:
			if status, _ := script.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return exitBySignal + int(status.Signal())
			}
			return script.ProcessState.ExitCode()
		}
	}
}

// isInForeground reports whether a terminal sends its Ctrl-C to this process's group, and so to the script as well.
func isInForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

const nothingStepped = "nothing was recorded. Only mj_step, mj_step1 and mj_step2 of Python's mujoco package can be seen: " +
	"not MJX, MuJoCo Warp, mujoco.rollout, mujoco-py or a C++ program, nor a Python whose PYTHONPATH is replaced or ignored (-I, -E, -S)"

// report writes to stderr, since stdout is the script's.
func (r *scriptRecorder) report(ctx context.Context, store *eventlog.Store, result *recording.Result) error {
	if result.Episodes == 0 {
		if len(result.Failures) == 0 {
			log.Print(nothingStepped)
		}
		return nil
	}
	current, err := store.Read()
	if err != nil {
		return err
	}
	batch, err := study.Read(current, result.Batch)
	if err != nil {
		return err
	}
	log.Printf("recorded %s and %s to %s", wording.Count(result.Episodes, "episode"), wording.Count(result.Steps, "step"), store.Dir())
	if err := printSummary(os.Stderr, &run.Result{Batch: batch}, nil); err != nil {
		return err
	}
	for _, line := range findings(result, batch.Summary().Trials) {
		cli.Printf(os.Stderr, "%s\n", line)
	}
	if r.writeBundle == nil {
		return nil
	}
	if err = r.writeBundle(ctx, current, &run.Result{Batch: batch}); err == nil {
		log.Printf("wrote %s", *r.output)
	}
	return err
}

// findings is given the count of the episodes that were not cut off.
func findings(result *recording.Result, finished int) (lines []string) {
	if result.Terminated > 0 {
		lines = append(lines, fmt.Sprintf("terminated by the environment: %d of %d", result.Terminated, finished))
	}
	if result.Worst != 0 && result.Episodes > 1 {
		lines = append(lines, fmt.Sprintf("lowest return: %s, in run %d", wording.Number(result.WorstReturn), result.Worst))
	}
	if result.Rollouts > 0 {
		lines = append(lines, fmt.Sprintf("left out: %s of a planner, which --rollouts keeps", wording.Count(result.Rollouts, "scratch rollout")))
	}
	for _, model := range result.StandIns {
		lines = append(lines, fmt.Sprintf("MuJoCo %s cannot load %s, so traces and pictures use a simpler stand-in", mujoco.Version(), model))
	}
	checked := []string{fmt.Sprintf("checked on the script's MuJoCo: %d of %d reproduce bit for bit", result.Checked-result.Unreproduced, result.Episodes)}
	if unchecked := result.Episodes - result.Checked; unchecked > 0 {
		checked = append(checked, fmt.Sprintf("%d were not checked", unchecked))
	}
	lines = append(lines, strings.Join(checked, ", and "))
	for _, departure := range result.Departures {
		lines = append(lines, "warning: "+departure)
	}
	return lines
}
