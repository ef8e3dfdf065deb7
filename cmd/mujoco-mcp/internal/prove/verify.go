// Package prove has the commands that prove a record: verify, replay and seal.
package prove

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

type verifyCommand struct {
	VerifyFlags
	gate.Gate
	batches       cli.RunsFlag
	asJSON, whole *bool
}

// VerifyCommand returns the command verify.
func VerifyCommand() *cobra.Command {
	var v verifyCommand
	cmd := &cobra.Command{
		Use:   "verify [PATH...]",
		Short: "Check every stored byte against its hash, and a study against its criteria",
		Long: "Checks stores or bundles against their hashes, and names the first bad event of each.\n" +
			"Shards are also taken together as one study, which fails if a trial is missing, " +
			"doubled or from another study.\n" +
			"A bundle's batches, and a store's latest, must meet their criteria.",
	}
	v.asJSON = cli.JSONFlag(cmd)
	v.VerifyFlags.AddFlags(cmd)
	v.Gate.AddFlags(cmd)
	cmd.Flags().Var(&v.batches, "batch", "hold only these batches to criteria")
	v.whole = cmd.Flags().Bool("whole", false, "also fail if a batch lacks any of its trials, or they may be others than were planned")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		paths := v.batches.TakeNumbers(arguments)
		if len(paths) == 0 {
			path, err := stores.LogPath(nil)
			if err != nil {
				return err
			}
			paths = []string{path}
		}
		if err := v.Prepare(append([]string{cmd.Flag("seal").Value.String(), v.SignerPath}, paths...)...); err != nil {
			return err
		}
		return v.run(cmd.Context(), cmd.OutOrStdout(), paths)
	}
	return cmd
}

func (v *verifyCommand) run(ctx context.Context, out io.Writer, paths []string) error {
	var verdicts []*verify.Verdict
	for _, path := range paths {
		var verdict *verify.Verdict
		r, err := stores.OpenLog(path)
		if err == nil {
			defer r.Log.Close() // shards are judged together
			verdict, err = v.verify(ctx, r)
		} else {
			verdict, err = verify.Unopened(path, err)
		}
		if err != nil {
			return errors.Join(err, v.print(out, nil, verdicts))
		}
		verdicts = append(verdicts, verdict)
	}
	joined := verify.JoinShards(verdicts)
	judged, err := verify.Criteria{Own: v.Require, Batches: v.batches}.Judge(ctx, verdicts, joined)
	if err := errors.Join(err, v.print(out, joined, verdicts)); err != nil {
		return err
	}
	v.checkRecords(verdicts, joined)
	for _, account := range judged {
		v.Judge(account.Name, account.Verdict)
	}
	return v.Conclude()
}

// checkRecords tells the gate of each log, and of the shards together if joined is not nil.
func (v *verifyCommand) checkRecords(verdicts []*verify.Verdict, joined *verify.Study) {
	for _, verdict := range verdicts {
		v.Check(verdict.Path, "the record is sound", verdict.OK, verdict.Problem)
		if v.mustBeWhole(verdict) {
			v.Check(verdict.Path, "each batch is whole", verdict.IsWhole(), append(verdict.Gaps(), verdict.Findings()...)...)
		}
	}
	if joined != nil {
		account := joined.Account
		v.Check(account.Name, "the shards make one study", joined.OK, append([]string{account.Line}, joined.Strangers...)...)
	}
}

func (v *verifyCommand) mustBeWhole(verdict *verify.Verdict) bool {
	return *v.whole || verdict.JudgesSuspect()
}

func readSeal(path string) (*eventlog.Seal, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, 2*eventlog.MaxSealBytes))
	if err != nil {
		return nil, err
	}
	return eventlog.ParseSeal(string(text))
}

// VerifyFlags is a verifier with the flags --seal and --signer.
type VerifyFlags struct {
	verify.Verifier
	// SignerPath is --signer, if that names a file.
	SignerPath string
}

// AddFlags has --seal and --signer read before the command runs.
func (v *VerifyFlags) AddFlags(cmd *cobra.Command) {
	sealPath := cmd.Flags().String("seal", "",
		"a seal `FILE` that was kept elsewhere, to catch a log that was cut short or rewritten")
	cmd.Flags().StringVar(&v.Signer, "signer", "",
		"the public `KEY`, or a file with it, that must have signed the seal or the bundle")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if text, err := os.ReadFile(v.Signer); err == nil {
			v.SignerPath, v.Signer = v.Signer, strings.TrimSpace(string(text))
		}
		// An unset shell variable or an empty file must not turn the check off.
		if cmd.Flags().Changed("signer") && v.Signer == "" {
			return errors.New("--signer is empty; give a public key, or a file with one")
		}
		if cmd.Flags().Changed("seal") {
			if v.Seal, err = readSeal(*sealPath); err != nil {
				return fmt.Errorf("--seal %s: %w", *sealPath, err)
			}
		}
		return nil
	}
}

// verify returns damage as a verdict, and an error only if it could not tell.
func (v *VerifyFlags) verify(ctx context.Context, r *replay.Replayer) (*verify.Verdict, error) {
	meter := cli.NewMeter("events")
	defer meter.Clear()
	v.Progress = meter.Update
	return v.Verify(ctx, r)
}

// print says first what is missing. joined may be nil.
func (v *verifyCommand) print(w io.Writer, joined *verify.Study, verdicts []*verify.Verdict) (err error) {
	if *v.asJSON {
		for _, verdict := range verdicts {
			err = errors.Join(err, cli.PrintJSON(w, verdict))
		}
		if joined != nil {
			err = errors.Join(err, cli.PrintJSON(w, joined))
		}
		return err
	}
	if joined != nil {
		printFindings(w, joined.OK, joined.Account.Line, joined.Strangers)
	}
	for _, verdict := range verdicts {
		for _, gap := range verdict.Gaps() {
			cli.Printf(w, "%s\n", gap)
		}
		ok, subject := verdict.OK, verdict.Path
		if ok && v.mustBeWhole(verdict) && !verdict.IsWhole() {
			ok, subject = false, subject+": the record is sound, but trials are missing or may be others than were planned"
		}
		printFindings(w, ok, subject, append(verdict.Remarks(), verdict.Findings()...))
		for _, account := range verdict.Batches {
			err = errors.Join(err, gate.Print(w, account.Name, account.Verdict))
		}
	}
	if joined != nil {
		err = errors.Join(err, gate.Print(w, joined.Account.Name, joined.Account.Verdict))
	}
	return err
}

func printFindings(w io.Writer, ok bool, subject string, findings []string) {
	word := "FAILED"
	if ok {
		word = "ok"
	}
	cli.Printf(w, "%s %s\n", word, subject)
	for _, finding := range findings {
		cli.Printf(w, "  %s\n", finding)
	}
}
