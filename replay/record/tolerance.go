package record

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// This file says in what a recorded reply may differ from the one that this release writes.

var (
	// windowMembers are the members that the log does not determine.
	windowMembers = []string{"viewer_open", "running", "runtime_error"}
	// prose is advice for people, which another build may put differently.
	prose = []string{"warnings", "note", "more", "actuators.controls"}

	// addedInFormat2 are the members that format 1's replies lack, by tool, or under "" for all.
	addedInFormat2 = map[string][]string{
		"":                   {"contacts.contacts.body1", "contacts.contacts.body2"},
		TrialsTool:           {"rows.contacts.body1", "rows.contacts.body2"},
		calls.ForkName:       {"realised"},
		calls.ModelInfo.Name: {"files", "sites", "equalities", "tendons"},
	}

	// occasional are the members that only some replies have. No later release can have added one of them.
	occasional = []string{
		"qpos", "qvel", "ctrl", "sensors", "sensors_raw", "bodies", "contacts", "signals", "latched",
		"steps_taken", "stopped_by", "guard", "guard.trip", "guard.trips", "wrench", "trace",
		"realised", "realised.drawn", "realised.set",
		"config", "outcome", "metrics", "marks", "marks_omitted", "printed", "printed_omitted", "angle_error",
		"sleep", "parts", "negative_zeros", "omitted", "next_offset", "built_with", "forked_from", "errors", "remaining", "success",
		"outcomes", "changed", "incomplete", "annotations", "program_sha256", "programs",
		"verdict", "verdict.missing_trials", "success.distinct_trials", "was_peak_force_N", "was_metrics",
		"groups", "groups_omitted",
	}
	// keyedByName are the objects whose members are named by the model or the user.
	keyedByName = []string{
		"sensors", "sensors_raw", "bodies", "signals", "metrics", "ctrl", "parts", "parameters",
		"omitted", "counts", "outcomes", "rows", "was_metrics",
		"realised.joint_offsets", "realised.drawn", "realised.set",
	}
)

// Tolerance gives what may differ in a tool's reply that the build recorded.
func (b *Build) Tolerance(tool string) reply.Tolerance {
	isThisBuild := b.IsCurrent()
	return func(place, name string, recorded, expected jsontext.Value) bool {
		path := strings.TrimPrefix(place+"."+name, ".")
		switch {
		case slices.Contains(windowMembers, path):
			return recorded != nil
		case slices.Contains(prose, path):
			return !isThisBuild
		case path == "guard.peak_force_N" && string(expected) == "null" && b.Rules < 3:
			return string(recorded) == "0.0" // as those builds wrote it for a program that guarded nothing
		case recorded == nil:
			return b.Rules == 0 && (slices.Contains(addedInFormat2[""], path) || slices.Contains(addedInFormat2[tool], path))
		case expected == nil:
			return mayBeNew(place, path)
		}
		return false
	}
}

// mayBeNew reports whether a member that this release does not write can be one that a later release added.
func mayBeNew(place, path string) bool {
	isConfig := place == "config" || strings.HasPrefix(place, "config.")
	isKnown := slices.ContainsFunc(occasional, func(known string) bool { return strings.EqualFold(known, path) })
	return !isConfig && !isKnown && !slices.Contains(keyedByName, place)
}
