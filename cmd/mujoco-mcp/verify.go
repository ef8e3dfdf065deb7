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
			verdict, failure := v.verify(cmd.Context(), path, nil)
			switch {
			case failure != nil:
				return failure
			case *asJSON:
				err = errors.Join(err, printJSON(cmd.OutOrStdout(), verdict))
			default:
				verdict.print(cmd.OutOrStdout())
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

type verifier struct {
	seal   *eventlog.Seal
	signer string
	// only, if not empty, limits the check of a store to these runs.
	only []uint64
}

// addFlags has --seal and --signer read before the command runs.
func (v *verifier) addFlags(cmd *cobra.Command) {
	sealPath := cmd.Flags().String("seal", "", "a seal `FILE` that was kept elsewhere, to catch a log that was cut short or rewritten")
	cmd.Flags().StringVar(&v.signer, "signer", "", "the public `KEY`, or a file with it, that must have signed the seal or the bundle")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if text, err := os.ReadFile(v.signer); err == nil {
			v.signer = strings.TrimSpace(string(text))
		}
		// An unset shell variable or an empty file must not turn the check off.
		if cmd.Flags().Changed("signer") && v.signer == "" {
			return errors.New("--signer is empty; give a public key, or a file with one")
		}
		if cmd.Flags().Changed("seal") {
			if v.seal, err = readSeal(*sealPath); err != nil {
				return fmt.Errorf("--seal %s: %w", *sealPath, err)
			}
		}
		return nil
	}
}

type verdict struct {
	Path string `json:"path"`
	OK   bool   `json:"ok"`
	*eventlog.Verification
	FirstBadSeq uint64 `json:"first_bad_seq,omitzero"`
	Problem     string `json:"problem,omitempty"`
	Bundle      bool   `json:"bundle"`
	// SealedEvents is how many events the given seal covers.
	SealedEvents  uint64 `json:"sealed_events,omitzero"`
	Signer        string `json:"signer,omitempty"`
	SignerChecked bool   `json:"signer_checked"`
}

// verify returns damage as a verdict, and an error only if it could not tell. If the log
// can be opened, then is called with it once the verdict is known.
func (v *verifier) verify(ctx context.Context, path string, then func(*replay.Replayer) error) (*verdict, error) {
	result, opened := &verdict{Path: path}, false
	err := withLog([]string{path}, func(r *replay.Replayer) error {
		opened = true
		if err := result.conclude(v.check(ctx, r.Log, result)); err != nil || then == nil {
			return err
		}
		return then(r)
	})
	if !opened {
		err = result.conclude(err)
	}
	return result, err
}

func (v *verifier) check(ctx context.Context, log *eventlog.Log, result *verdict) (err error) {
	result.Bundle = log.BundleSeal() != nil
	if err := v.checkSigner(result, log.BundleSeal()); err != nil {
		return err
	}
	meter := newMeter("events")
	defer meter.clear()
	if len(v.only) > 0 {
		result.Verification, err = log.VerifyRuns(ctx, v.only, v.seal)
	} else {
		result.Verification, err = log.Verify(ctx, v.seal, func(done, total uint64) { meter.update(int64(done), int64(total)) })
	}
	if err == nil && v.seal != nil {
		result.SealedEvents = v.seal.Size
	}
	return err
}

// conclude takes in damage, and returns any other error.
func (v *verdict) conclude(err error) error {
	v.OK = err == nil
	if damage, damaged := errors.AsType[*eventlog.Damage](err); damaged {
		v.FirstBadSeq, v.Problem = damage.Seq, damage.Error()
		return nil
	}
	return err
}

func (v *verifier) checkSigner(result *verdict, bundleSeal *eventlog.Seal) error {
	for _, seal := range []*eventlog.Seal{v.seal, bundleSeal} {
		if seal == nil {
			continue
		}
		// A kept seal says who the signer is, so a bundle must be from the same one.
		if v.signer != "" {
			if err := seal.CheckSigner(v.signer); err != nil {
				return err
			}
		} else if result.Signer != "" && result.Signer != seal.Signer {
			return &eventlog.Damage{Problem: fmt.Sprintf("the bundle was signed by %s and the seal by %s, so the seal does not vouch for it", seal.Signer, result.Signer)}
		}
		result.Signer = seal.Signer
	}
	if result.SignerChecked = v.signer != ""; result.SignerChecked && result.Signer == "" {
		return errors.New("--signer needs --seal or a bundle: a store carries no signature")
	}
	return nil
}

func (v *verdict) print(w io.Writer) {
	word := "FAILED"
	if v.OK {
		word = "ok"
	}
	printf(w, "%s %s\n  %s\n", word, v.Path, strings.Join(v.findings(), "\n  "))
}

// findings says what was proven and what was not.
func (v *verdict) findings() (lines []string) {
	if !v.OK {
		return []string{v.Problem}
	}
	say := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	say("%s, %s and %s (%s) match their hashes", count(v.Events, "event"), count(v.Runs, "run"), count(v.Blobs, "blob"), megabytes(v.BlobBytes))
	switch {
	case v.Partial:
		say("they are proven to be in a log of %s, whose other runs were not checked: verify checks them", count(v.Size, "event"))
	case v.Absent > 0 && v.Bundle:
		say("%s as hashes only (not in the bundle)", count(v.Absent, "more event"))
	case v.Absent > 0:
		say("%s as hashes only (pruned)", count(v.Absent, "more event"))
	}
	for _, seq := range v.JournalsLost {
		say("the store lost its journal before event %d, so acknowledged events may be missing there", seq)
	}
	say("root %s", v.Root)
	if v.SealedEvents > 0 {
		say("the seal matches the first %s", count(v.SealedEvents, "event"))
	}
	if v.SealedEvents > 0 && v.Size > v.SealedEvents {
		say("it proves nothing of the %s after those", count(v.Size-v.SealedEvents, "event"))
	}
	switch {
	case v.SignerChecked:
		say("signed by the expected key, %s", v.Signer)
	case v.Signer != "":
		say("signed by %s", v.Signer)
		say("who holds that key was not checked: pin it with --signer")
	default:
		say("no seal was checked, so a log that was cut short or wholly rewritten would pass: use --seal")
	}
	return lines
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
