package study

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// AnnotateArguments are those of mujoco_annotate. They are the annotation's only record.
type AnnotateArguments struct {
	Run     int64  `json:"run" min:"1"`
	Batch   int64  `json:"batch" min:"1"`
	Note    string `json:"note"`
	Outcome string `json:"outcome" doc:"Your verdict."`
	Author  string `json:"author"`
}

// Annotation is a later remark or verdict on a run or a batch. Its author is a claim.
type Annotation struct {
	Seq     uint64    `json:"seq"`
	Time    time.Time `json:"time,omitzero"`
	Run     uint64    `json:"run,omitzero"`
	Batch   uint64    `json:"batch,omitzero"`
	Note    string    `json:"note,omitempty"`
	Outcome string    `json:"outcome,omitempty"`
	Author  string    `json:"author,omitempty"`
	// Log is the one that has it.
	Log *eventlog.Log `json:"-"`
}

// String gives the verdict, the note and the author, as far as there are any.
func (a Annotation) String() string {
	text := a.Outcome + a.Note
	if a.Outcome != "" && a.Note != "" {
		text = a.Outcome + ": " + a.Note
	}
	if a.Author != "" {
		text += " (" + a.Author + ")"
	}
	return text
}

// Brief leaves out what a table says anyway, and shortens the note. The event at Seq has it whole.
func (a Annotation) Brief() Annotation {
	const mostNoteBytes = 500
	return Annotation{Seq: a.Seq, Note: args.ClipTo(a.Note, mostNoteBytes), Outcome: a.Outcome, Author: a.Author}
}

// WriteAnnotations writes the cell of a table that has a run's latest annotations, newest first.
func WriteAnnotations(t *reply.Text, all []Annotation) {
	const most = 5
	t.Raw("[")
	for _, a := range slices.Backward(all[max(len(all)-most, 0):]) {
		t.Value(a.Brief())
	}
	t.End(']')
}

// Annotations returns those of one run or one batch, or with 0 all of the log's, oldest first.
func Annotations(log *eventlog.Log, about uint64) (all []Annotation, err error) {
	for e, err := range log.Events(eventlog.EventQuery{Tool: record.Annotation.Name, About: about}) {
		if err != nil {
			return nil, err
		}
		if record.KindOf(e) != record.Annotation {
			continue // it was refused, or repeats another
		}
		text, err := log.Arguments(e)
		if err != nil {
			return nil, err
		}
		var a AnnotateArguments
		if err := args.DecodeRecorded(text, &a); err != nil || uint64(a.Run+a.Batch) != e.About {
			return nil, &eventlog.Damage{Seq: e.Seq, Problem: fmt.Sprintf("its arguments are no annotation of %d", e.About)}
		}
		all = append(all, Annotation{e.Seq, e.Time(), uint64(a.Run), uint64(a.Batch), a.Note, a.Outcome, a.Author, log})
	}
	return all, nil
}

// AnnotationsBySubject returns all of a log's, by the number of their run or batch.
func AnnotationsBySubject(log *eventlog.Log) (map[uint64][]Annotation, error) {
	all, err := Annotations(log, 0)
	bySubject := map[uint64][]Annotation{}
	for _, a := range all {
		bySubject[a.Run+a.Batch] = append(bySubject[a.Run+a.Batch], a)
	}
	return bySubject, err
}

func (b *Batch) readAnnotations(log *eventlog.Log) error {
	bySubject, err := AnnotationsBySubject(log)
	b.Annotations = bySubject[b.Number]
	for _, trial := range b.Trials {
		b.Annotations = append(b.Annotations, bySubject[trial.Run]...)
	}
	slices.SortFunc(b.Annotations, func(a, b Annotation) int { return cmp.Compare(a.Seq, b.Seq) })
	return err
}
