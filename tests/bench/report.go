package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// reports writes pages on the connector study. The target is 10 MB and 15 s, however many of its trials fail.
func (b *bench) reports() {
	if b.models == "" {
		return
	}
	header("A report on 100 connector trials", "Failed", "Clips", "Size", "Time")
	for _, c := range []struct {
		label, strategy string
		// offset is the mean distance of the socket from its place, in metres.
		offset float64
	}{
		{"A state machine", "machine", 0},
		{"A blind push", "blind", 0},
		{"The state machine, 8 mm off, so that most run to the timeout", "machine", 0.008},
	} {
		store, page := b.newStore(), filepath.Join(b.dir, "report.html")
		server, study := b.overStdio(b.ourCommand(store)), connectorTrials(c.strategy, 100)
		position := []any{drawn("normal", 0.5+c.offset, 0.0008), drawn("normal", 0, 0.0008), 0.15}
		study["config"].(object)["mocap"] = object{"socket": object{"pos": position}}
		server.load("arm", b.connector())
		var ran struct {
			Batch    uint64
			Outcomes map[string]int
		}
		server.call("run_trials", study).into(&ran)
		server.stop()
		took := timed(func() { b.cli("report", store, "--batch", ran.Batch, "-o", page) })
		written, failed := string(must(os.ReadFile(page))), 100-ran.Outcomes["success"]
		clips := strings.Count(written, "data:image/gif")
		if clips < failed {
			check(fmt.Errorf("%d trials failed, and the report has %d clips", failed, clips))
		}
		row(c.label, failed, clips, wording.Size(int64(len(written))), took)
	}
}
