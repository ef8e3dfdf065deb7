package report

import (
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// What one run's section lists at most.
const (
	maxFiles    = 100
	maxSettings = 100
	maxEngines  = 10
	maxTrips    = 10
	maxMarks    = 50
	maxPrograms = 5
)

// detail is a run's section.
type detail struct {
	start *eventlog.RunStart
	// builds has the program that began the run, and each that took it over.
	builds    []recordedBy
	files     []content.SourceFile
	fileCount int

	timeline []call
	// timelineWhole is false if damage cut it short. failure is the reply to the last call that failed as it ran.
	timelineWhole bool
	failure       string
	programs      []program
	// isScript says that the run is a recorded script's episode, and writes has what that wrote on the way.
	isScript bool
	writes   []content.Write

	illustration
}

// recordedBy is the program that recorded a run from an event on.
type recordedBy struct {
	seq uint64
	*record.Build
}

func (d *detail) readProvenance(log *eventlog.Log, number uint64) error {
	first, err := log.Event(number)
	if err != nil {
		return err
	}
	if d.start = first.Start; d.start == nil {
		return &eventlog.Damage{Seq: number, Problem: "it does not start a run"}
	}
	sources, err := log.Sources(d.start.Sources)
	if err != nil {
		return err
	}
	d.fileCount = len(sources.Files)
	for _, file := range firstOf(sources.Files, maxFiles) {
		file.Path = sources.Label(file)
		d.files = append(d.files, file)
	}
	// Each event that names an engine has a checkpoint.
	for e, err := range log.Events(eventlog.EventQuery{Run: number, WithCheckpoint: true}) {
		if err != nil {
			return err
		}
		if !e.Build.IsZero() {
			build, err := record.RecordedBuild(log, e.Build)
			if err != nil {
				return err
			}
			d.builds = append(firstOf(d.builds, maxEngines-1), recordedBy{e.Seq, build})
		}
	}
	return nil
}
