// Package cli has what all the commands share: kinds of flag, printing, progress and exit statuses.
package cli

import (
	"errors"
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

// ChoiceFlag adds a flag that takes one of the allowed words.
func ChoiceFlag(cmd *cobra.Command, value *string, name, initial, usage string, allowed ...string) {
	*value = initial
	cmd.Flags().Var(choice{value, allowed}, name, usage+": "+strings.Join(allowed, ", "))
	complete := cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // the flag was just added
}

// JSONFlag adds --json.
func JSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// ParseRun reads a run's number.
func ParseRun(text string) (uint64, error) {
	number, err := strconv.ParseUint(text, 10, 62)
	if err != nil || number == 0 {
		return 0, fmt.Errorf("%q is not a run's number; %s log --runs lists them", text, ProgramName)
	}
	return number, nil
}

// RunFlag is --run N.
type RunFlag uint64

func (r *RunFlag) String() string { return strconv.FormatUint(uint64(*r), 10) }

func (r *RunFlag) Type() string { return "N" }

func (r *RunFlag) Set(text string) error {
	number, err := ParseRun(text)
	*r = RunFlag(number)
	return err
}

// RunsFlag is --run N..., which may be written as "--run 3 9", "--run 3,9" or "--run 3 --run 9".
type RunsFlag []uint64

func (r *RunsFlag) String() string { return "" }

func (r *RunsFlag) Type() string { return "N..." }

func (r *RunsFlag) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		number, err := ParseRun(part)
		if err != nil {
			return err
		}
		if !slices.Contains(*r, number) {
			*r = append(*r, number)
		}
	}
	return nil
}

// TakeNumbers adds the numbers among a command's arguments to the flag's, if it was given, and returns the others.
func (r *RunsFlag) TakeNumbers(arguments []string) (paths []string) {
	for _, argument := range arguments {
		if len(*r) == 0 || r.Set(argument) != nil {
			paths = append(paths, argument)
		}
	}
	return paths
}

// Take is TakeNumbers for a command with one PATH at most.
func (r *RunsFlag) Take(arguments []string) ([]string, error) {
	path := r.TakeNumbers(arguments)
	if len(path) > 1 {
		return nil, fmt.Errorf("give one store or bundle, not %s", strings.Join(path, " and "))
	}
	return path, nil
}

// OutputFlag adds -o.
func OutputFlag(cmd *cobra.Command, usage string) *string {
	return cmd.Flags().StringP("output", "o", "", usage)
}

// PythonFlag adds --python. An empty value is refused, since an unset shell variable must not change what is run or checked.
func PythonFlag(cmd *cobra.Command, usage string) *string {
	name := new(string)
	cmd.Flags().Func("python", usage, func(value string) error {
		if *name = value; value == "" {
			return errors.New("give an interpreter, such as python3")
		}
		return nil
	})
	return name
}
