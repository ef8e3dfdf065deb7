package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return "string" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

func choiceFlag(cmd *cobra.Command, value *string, name, initial, usage string, allowed ...string) {
	*value = initial
	cmd.Flags().Var(choice{value, allowed}, name, usage+": "+strings.Join(allowed, ", "))
	complete := cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // the flag was just added
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func parseRun(text string) (uint64, error) {
	number, err := strconv.ParseUint(text, 10, 62)
	if err != nil || number == 0 {
		return 0, fmt.Errorf("%q is not a run's number; %s log --runs lists them", text, programName)
	}
	return number, nil
}

// runFlag is --run N.
type runFlag uint64

func (r *runFlag) String() string { return strconv.FormatUint(uint64(*r), 10) }

func (r *runFlag) Type() string { return "N" }

func (r *runFlag) Set(text string) error {
	number, err := parseRun(text)
	*r = runFlag(number)
	return err
}

// runsFlag is --run N..., which may be written as "--run 3 9", "--run 3,9" or "--run 3 --run 9".
type runsFlag []uint64

func (r *runsFlag) String() string { return "" }

func (r *runsFlag) Type() string { return "N..." }

func (r *runsFlag) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		number, err := parseRun(part)
		if err != nil {
			return err
		}
		if !slices.Contains(*r, number) {
			*r = append(*r, number)
		}
	}
	return nil
}

// takeNumbers adds the numbers among a command's arguments to the flag's, if it was given, and returns the others.
func (r *runsFlag) takeNumbers(arguments []string) (paths []string) {
	for _, argument := range arguments {
		if len(*r) == 0 || r.Set(argument) != nil {
			paths = append(paths, argument)
		}
	}
	return paths
}

// take is takeNumbers for a command with one PATH at most.
func (r *runsFlag) take(arguments []string) ([]string, error) {
	path := r.takeNumbers(arguments)
	if len(path) > 1 {
		return nil, fmt.Errorf("give one store or bundle, not %s", strings.Join(path, " and "))
	}
	return path, nil
}
