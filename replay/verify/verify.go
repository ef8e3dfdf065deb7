// Package verify gives the verdicts of the commands verify and replay, and says what they prove.
// Verify joins eventlog's check of the hashes with package audit's, and Replay runs package replay's.
// To both it adds what only a whole log can show: that each batch has its trials, and the replies that they give.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/audit"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Verifier says what to check a log against, besides its own hashes.
type Verifier struct {
	// Seal is one that was kept elsewhere, and Signer the public key that must have signed it or the bundle.
	Seal   *eventlog.Seal
	Signer string
	// Only, if not empty, limits the check of a store to these runs.
	Only []uint64
	// Progress, if not nil, is told how many events are done.
	Progress func(done, total int64)
}

func (v *Verifier) tell(done, total uint64) {
	if v.Progress != nil {
		v.Progress(int64(done), int64(total))
	}
}

// Verdict is what the check of one log found.
type Verdict struct {
	Path string `json:"path"`
	OK   bool   `json:"ok"`
	*eventlog.Verification
	*audit.Audit
	FirstBadSeq uint64 `json:"first_bad_seq,omitzero"`
	Problem     string `json:"problem,omitempty"`
	Bundle      bool   `json:"bundle"`
	// SealedEvents is how many events the given seal covers.
	SealedEvents  uint64 `json:"sealed_events,omitzero"`
	Signer        string `json:"signer,omitempty"`
	SignerChecked bool   `json:"signer_checked"`
	// replayer is nil for a log that could not be opened.
	replayer *replay.Replayer
	// Coverage is empty if only some runs were checked.
	Coverage
	// Unchecked has the batches whose trials could not be held to their plan.
	Unchecked []Unchecked `json:"unchecked_batches,omitempty"`
}

// IsWhole reports whether every batch has all its trials, with no sign that they are others than were planned.
func (v *Verdict) IsWhole() bool {
	return len(v.Gaps()) == 0 && !slices.ContainsFunc(v.Unchecked, Unchecked.IsSuspect)
}

// Suspects reports whether there is a sign that a batch's trials are others than were planned.
func (v *Verdict) Suspects(batch uint64) bool {
	return slices.ContainsFunc(v.Unchecked, func(u Unchecked) bool { return u.Batch == batch && u.IsSuspect() })
}

// JudgesSuspect reports whether criteria were applied to such trials.
func (v *Verdict) JudgesSuspect() bool {
	return slices.ContainsFunc(v.Batches, func(a Account) bool { return a.Verdict != nil && v.Suspects(a.Batch) })
}

// Verify returns damage as a verdict, and an error only if it could not tell.
func (v *Verifier) Verify(ctx context.Context, r *replay.Replayer) (*Verdict, error) {
	result := &Verdict{Path: r.Log.Path(), replayer: r}
	err := v.check(ctx, r, result)
	return result, result.conclude(err)
}

// Unopened is the verdict on a log that is too damaged to open. Any other cause is returned as the error.
func Unopened(path string, cause error) (*Verdict, error) {
	result := &Verdict{Path: path}
	return result, result.conclude(cause)
}

func (v *Verifier) check(ctx context.Context, r *replay.Replayer, result *Verdict) (err error) {
	log := r.Log
	result.Bundle = log.BundleSeal() != nil
	if err := v.checkSigner(result, log.BundleSeal()); err != nil {
		return err
	}
	if len(v.Only) > 0 {
		err = v.checkRuns(ctx, r, result)
	} else {
		err = v.checkWhole(ctx, r, result)
	}
	if err == nil && v.Seal != nil {
		result.SealedEvents = v.Seal.Size
	}
	return err
}

func (v *Verifier) checkRuns(ctx context.Context, r *replay.Replayer, result *Verdict) (err error) {
	if result.Verification, err = r.Log.VerifyRuns(ctx, v.Only, v.Seal); err != nil {
		return err
	}
	result.Audit, err = audit.Check(ctx, &r.Reader, record.Scope{Runs: v.Only})
	return err
}

func (v *Verifier) checkWhole(ctx context.Context, r *replay.Replayer, result *Verdict) (err error) {
	result.Audit, err = audit.CheckAlong(ctx, &r.Reader, func(visit func(*eventlog.Event)) (err error) {
		result.Verification, err = r.Log.VerifyEach(ctx, v.Seal, v.tell, visit)
		return err
	})
	if err != nil {
		return err
	}
	if result.Coverage, err = Cover(r.Log); err != nil {
		return err
	}
	if result.Unchecked, err = checkUnplannedBatches(r.Log); err != nil {
		return err
	}
	if err := checkBatches(ctx, r, false, func(found error) error { return found }); err != nil {
		return err
	}
	return result.addSearches(ctx, r)
}

// conclude takes in damage, and returns any other error.
func (v *Verdict) conclude(err error) error {
	v.OK = err == nil
	if damage, damaged := errors.AsType[*eventlog.Damage](err); damaged {
		v.FirstBadSeq, v.Problem = damage.Seq, damage.Error()
		return nil
	}
	return err
}

func (v *Verifier) checkSigner(result *Verdict, bundleSeal *eventlog.Seal) error {
	for _, seal := range []*eventlog.Seal{v.Seal, bundleSeal} {
		if seal == nil {
			continue
		}
		// A kept seal says who the signer is, so a bundle must be from the same one.
		if v.Signer != "" {
			if err := seal.CheckSigner(v.Signer); err != nil {
				return err
			}
		} else if result.Signer != "" && result.Signer != seal.Signer {
			return &eventlog.Damage{Problem: fmt.Sprintf("the bundle was signed by %s and the seal by %s, so the seal does not vouch for it", seal.Signer, result.Signer)}
		}
		result.Signer = seal.Signer
	}
	if result.SignerChecked = v.Signer != ""; result.SignerChecked && result.Signer == "" {
		return errors.New("--signer needs --seal or a bundle: a store carries no signature")
	}
	return nil
}

// Findings says what was proven and what was not.
func (v *Verdict) Findings() (lines []string) {
	if !v.OK {
		return []string{v.Problem}
	}
	say := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	say("%s, %s and %s (%s) match their hashes", wording.Count(v.Events, "event"), wording.Count(v.Runs, "run"),
		wording.Count(v.Blobs, "blob"), wording.Size(v.BlobBytes))
	switch {
	case v.Partial:
		say("they are proven to be in a log of %s, whose other runs were not checked: verify checks them", wording.Count(v.Size, "event"))
	case v.Absent > 0 && v.Bundle:
		say("%s as hashes only (not in the bundle)", wording.Count(v.Absent, "more event"))
	case v.Absent > 0:
		say("%s as hashes only (pruned)", wording.Count(v.Absent, "more event"))
	}
	lines = append(lines, v.Audit.Findings()...)
	for _, unchecked := range v.Unchecked {
		say("%s", unchecked)
	}
	for _, seq := range v.JournalsLost {
		say("the store lost its journal before event %d, so acknowledged events may be missing there", seq)
	}
	say("root %s", v.Root)
	if v.SealedEvents > 0 {
		say("the seal matches the first %s", wording.Count(v.SealedEvents, "event"))
	}
	if v.SealedEvents > 0 && v.Size > v.SealedEvents {
		say("it proves nothing of the %s after those", wording.Count(v.Size-v.SealedEvents, "event"))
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
