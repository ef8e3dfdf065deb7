package errata

import (
	"context"
	"regexp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// programErrata go by a program's text. To know which matrices it met, it would have to be run.
var programErrata = []erratum{
	{
		says: "the program calls multivariate_normal, whose samples had the right distribution, but were not numpy's " +
			"if variances were equal or there were over 25",
		met: oldProgramMatches(regexp.MustCompile(`\bmultivariate_normal\b`)),
	},
	{
		says: "the program calls eigvals or roots, whose values were right, but for some matrices, " +
			"such as an inverted pendulum's, not in numpy's order",
		met: oldProgramMatches(regexp.MustCompile(`\b(eigvals|roots)\(`)),
	},
}

// oldProgramMatches looks for a pattern in the programs that ran in version 1 of the language.
func oldProgramMatches(pattern *regexp.Regexp) func(context.Context, *subject) (bool, error) {
	return func(_ context.Context, s *subject) (bool, error) {
		if s.rules.Language() > 1 {
			return false, nil
		}
		for e, err := range s.eventsOf(record.Program) {
			if err != nil {
				return false, err
			}
			if e.Program == nil || !e.Python.IsZero() {
				continue
			}
			command, err := record.Command(s.Log, e)
			if err != nil {
				return false, err
			}
			if script, isScript := command.(*engine.Script); isScript && pattern.MatchString(script.Runner.(*program.Program).Source) {
				return true, nil
			}
		}
		return false, nil
	}
}
