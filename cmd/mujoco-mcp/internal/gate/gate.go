// Package gate is what makes a command a check in CI: the flags --require and --junit, a verdict in print, and the exit status.
package gate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Gate gathers the checks that decide a command's exit status.
type Gate struct {
	// Require is the reader's own criteria, from the file at RequirePath. Both are empty without --require.
	Require     stats.Require
	RequirePath string

	junitPath string
	suites    []suite
}

// AddRequireFlag adds --require.
func (g *Gate) AddRequireFlag(cmd *cobra.Command) {
	cmd.Flags().Func("require", "a JSON `FILE` with criteria to judge by, in place of the study's", func(path string) (err error) {
		g.RequirePath = path
		g.Require, err = readRequire(path)
		return err
	})
}

// AddFlags adds --require and --junit.
func (g *Gate) AddFlags(cmd *cobra.Command) {
	g.AddRequireFlag(cmd)
	cmd.Flags().Func("junit", "also write the checks to a `FILE` of JUnit XML", func(path string) error {
		if g.junitPath = path; path == "" || path == "-" {
			return errors.New("give the name of a file")
		}
		return nil
	})
}

// readRequire takes the criteria alone, or under "require", as a study file has them.
func readRequire(path string) (stats.Require, error) {
	text, err := plan.ReadJSON(path)
	if err != nil {
		return nil, err
	}
	if whole, _ := reply.ParseObject(text); whole.Get("require") != nil { // ParseRequire refuses what is no object
		text = whole.Get("require")
	}
	require, err := stats.ParseRequire(text)
	if err == nil && len(require) == 0 {
		return nil, errors.New("it has no criteria, so nothing could fail")
	}
	return require, err
}

// Prepare refuses, before any long work, a --junit that cannot be written or would replace one of the command's other files.
// It removes an earlier result, which would pass for this command's if that ends in an error.
func (g *Gate) Prepare(otherFiles ...string) (err error) {
	if g.junitPath == "" {
		return nil
	}
	if g.junitPath, err = stores.Destination(g.junitPath, append([]string{g.RequirePath}, otherFiles...)...); err != nil {
		return err
	}
	if err := os.Remove(g.junitPath); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// Check notes one check of a subject, such as "batch 3". The lines of problem are kept only if it failed.
func (g *Gate) Check(subject, name string, passed bool, problem ...string) {
	if len(g.suites) == 0 || g.suites[len(g.suites)-1].Name != subject {
		g.suites = append(g.suites, suite{Name: subject})
	}
	g.suites[len(g.suites)-1].add(name, passed, strings.Join(problem, "\n"))
}

// CheckAloud notes a check that is no criterion, and says so if it failed.
func (g *Gate) CheckAloud(w io.Writer, subject, name string, passed bool, problem string) {
	if g.Check(subject, name, passed, problem); !passed {
		cli.Printf(w, "FAILED: %s\n", problem)
	}
}

// Judge notes each criterion of a verdict as a check. A nil verdict has none.
func (g *Gate) Judge(subject string, verdict *stats.Verdict) {
	if verdict == nil {
		return
	}
	for _, result := range verdict.Criteria {
		problem := fmt.Sprintf("%s needs %s, and has %s%s", result.Statistic, result.Needs(), result.Shown(), missing(verdict))
		g.Check(subject, string(result.Statistic)+" "+result.Needs(), result.Passed, problem)
	}
}

func missing(verdict *stats.Verdict) string {
	if verdict.Missing == 0 {
		return ""
	}
	return fmt.Sprintf(", with %s missing, doubled or cut short", wording.Count(verdict.Missing, "trial"))
}

// Print writes a verdict for a person, unless it is nil.
func Print(w io.Writer, subject string, verdict *stats.Verdict) error {
	if verdict == nil {
		return nil
	}
	word := map[bool]string{true: "passed", false: "FAILED"}
	cli.Printf(w, "verdict on %s: %s%s\n", subject, word[verdict.Passed], missing(verdict))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, result := range verdict.Criteria {
		cli.Printf(table, "  %s\t%s\tneeds %s\thas %s\n",
			word[result.Passed], cli.OneLine(string(result.Statistic)), result.Needs(), result.Shown())
	}
	return table.Flush()
}

// Conclude writes the file of --junit, and returns the command's error if a check failed.
func (g *Gate) Conclude() error {
	all := suitesOf(g.suites)
	if g.junitPath != "" {
		if err := all.write(g.junitPath); err != nil {
			return err
		}
	}
	if all.Failures > 0 {
		return cli.Reported{Status: cli.ExitFailed}
	}
	return nil
}
