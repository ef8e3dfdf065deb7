package main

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

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

func verifyCommand() *cobra.Command {
	var v verifier
	cmd := &cobra.Command{
		Use:   "verify [PATH...]",
		Short: "Check every stored byte against its hash, with no physics",
		Long:  "Checks stores or bundles against their hashes, and names the first bad event of each.",
	}
	asJSON := jsonFlag(cmd)
	v.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if len(paths) == 0 {
			path, err := logPath(nil)
			if err != nil {
				return err
			}
			paths = []string{path}
		}
		for _, path := range paths {
			verdict, failure := v.verify(cmd.Context(), path)
			switch {
			case failure != nil:
				return failure
			case *asJSON:
				err = errors.Join(err, printJSON(cmd.OutOrStdout(), verdict))
			default:
				printVerdict(cmd.OutOrStdout(), verdict)
			}
			if !verdict.OK {
				err = reported{exitDamaged}
			}
		}
		return err
	}
	return cmd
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

type verifier struct{ verify.Verifier }

// addFlags has --seal and --signer read before the command runs.
func (v *verifier) addFlags(cmd *cobra.Command) {
	sealPath := cmd.Flags().String("seal", "", "a seal `FILE` that was kept elsewhere, to catch a log that was cut short or rewritten")
	cmd.Flags().StringVar(&v.Signer, "signer", "", "the public `KEY`, or a file with it, that must have signed the seal or the bundle")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if text, err := os.ReadFile(v.Signer); err == nil {
			v.Signer = strings.TrimSpace(string(text))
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
func (v *verifier) verify(ctx context.Context, path string) (*verify.Verdict, error) {
	r, err := openLog(path)
	if err != nil {
		return verify.Unopened(path, err)
	}
	defer r.Log.Close()
	meter := newMeter("events")
	defer meter.clear()
	v.Progress = meter.update
	return v.Verify(ctx, r)
}

func printVerdict(w io.Writer, v *verify.Verdict) {
	word := "FAILED"
	if v.OK {
		word = "ok"
	}
	printf(w, "%s %s\n  %s\n", word, v.Path, strings.Join(v.Findings(), "\n  "))
}

func sealCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "seal [PATH]",
		Short: "Print a signed statement of the log's size and root hash",
		Long: "Prints a seal. Keep it away from the store: verify --seal then proves that the log\n" +
			"up to here was neither cut short nor rewritten. Sealing does not check the events; verify does.",
		Args: cobra.MaximumNArgs(1),
	}
	keyOnly := cmd.Flags().Bool("public-key", false, "print only this user's public key, for verify --signer")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		key, err := signingKey()
		if err != nil {
			return err
		}
		if *keyOnly {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), key.Public)
			return err
		}
		return withLog(arguments, func(r *replay.Replayer) error {
			seal, err := r.Log.Seal(key)
			if err == nil {
				_, err = r.Log.VerifyRuns(cmd.Context(), nil, seal) // the stored hashes must give the root that is signed
			}
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), printable(seal.Text))
			}
			return err
		})
	}
	return cmd
}
