package listing

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// preface says what a listing lacks before it is read, and what was said of its batches. Beside JSON it goes to stderr.
func (l *lister) preface(log *eventlog.Log) (err error) {
	if l.annotations, err = study.AnnotationsBySubject(log); err != nil {
		return err
	}
	lines, err := l.coverage(log)
	var w io.Writer = l.out
	if l.asJSON {
		w = os.Stderr
	}
	for _, line := range lines {
		cli.Printf(w, "%s\n", cli.OneLine(line))
	}
	return err
}

func (l *lister) coverage(log *eventlog.Log) (lines []string, err error) {
	switch {
	case l.query.Batch != 0:
		batch, err := study.Read(log, l.query.Batch)
		if err != nil {
			return nil, err
		}
		return append([]string{batch.String()}, l.saidOfBatch(batch.Number)...), nil
	case log.BundleSeal() == nil && l.query.Run != 0:
		return nil, nil
	case log.BundleSeal() == nil && l.query.Session != "":
		numbers, err := study.Find(log, l.query)
		if len(numbers) > 0 {
			lines = []string{fmt.Sprintf("the session's batches, which --batches describes: %s", strings.Trim(fmt.Sprint(numbers), "[]"))}
		}
		return lines, err
	}
	coverage, err := verify.Cover(log)
	if err != nil {
		return nil, err
	}
	lines = coverage.Gaps()
	if log.BundleSeal() != nil {
		lines = append(lines, coverage.Remarks()...)
	}
	for _, account := range coverage.Batches {
		lines = append(lines, l.saidOfBatch(account.Batch)...)
	}
	return lines, nil
}

func (l *lister) saidOfBatch(batch uint64) (lines []string) {
	for _, a := range l.annotations[batch] {
		lines = append(lines, fmt.Sprintf("batch %d, annotated at event %d: %s", batch, a.Seq, a.Brief()))
	}
	return lines
}
