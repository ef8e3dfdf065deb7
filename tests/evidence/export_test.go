package evidence_test

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestCSVHoldsEveryStepUnrounded(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	jammed := jam(t, s, "a", args{"note": "=1+1, \"quoted\"\nand on"})
	tripStep := int(jammed.Number("steps_taken"))
	s.Call("acknowledge_stop", args{"session_id": "a", "reason": "backing out"})
	end := s.Call("step", args{"session_id": "a", "nsteps": 25, "ctrl": args{"az": 0}, "precision": 17})
	provenance := s.Call("get_provenance", args{"session_id": "a"})
	home.MustRun("export", home.Store, "--run", jammed.Run, "-o", "a.csv")

	header, rows := readCSV(t, home.Path("a.csv"))
	require.Subset(t, header, []string{"time", "qvel[2]", "sensor:torque[2]", "wrench:peg.tz"})
	require.Len(t, rows, tripStep+25+1)
	var peak float64
	for step, row := range rows {
		require.Equal(t, []string{strconv.Itoa(step), strconv.FormatBool(step == tripStep)}, []string{row["step"], row["tripped"]})
		peak = max(peak, row.number(t, "load:peg"))
	}
	require.Equal(t, jammed.Number("guard", "peak_force_N"), peak, "the control that backs out does not hide the trip's force")
	trip, final := rows[tripStep], rows[len(rows)-1]
	require.Equal(t, jammed.Vector("qpos"), trip.vector(t, "qpos"))
	require.Equal(t, jammed.Number("wrench", "force_xyz_N", 2), trip.number(t, "wrench:peg.fz"))
	require.Equal(t, []string{"-0.0005", "-0.001", "0.0"}, []string{rows[19]["ctrl[2]"], rows[20]["ctrl[2]"], trip["ctrl[2]"]}, "a row has the control that leaves it")
	require.Equal(t, end.Vector("qvel"), final.vector(t, "qvel"))
	require.Equal(t, end.Vector("sensors", "force"), final.vector(t, "sensor:force"))
	for _, name := range []string{"session_id", "source", "model_sha256", "config_sha256", "code_sha256"} {
		require.Equal(t, provenance.Get(name), final[name], name)
	}
	require.Equal(t, provenance.Hash, final["last_event_sha256"])
	require.JSONEq(t, `{"note":"=1+1, \"quoted\"\nand on"}`, final["metadata"])
	require.Contains(t, final["config"], `"peg":[0.9,`)

	home.MustRun("export", home.Store, "--run", jammed.Run, "--signal", "body:peg", "--signal", "load:peg", "--format", "csv", "-o", "chosen.txt")
	header, _ = readCSV(t, home.Path("chosen.txt"))
	require.Equal(t, "run step tripped time body:peg.x body:peg.y body:peg.z body:peg.qw body:peg.qx body:peg.qy body:peg.qz load:peg session_id", strings.Join(header[:13], " "))
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	cells := map[string]string{"-A1": "'-A1", "007": "'007", "1e5": "'1e5", "2024-01-02": "'2024-01-02", "TRUE": "'TRUE", "1st": "1st", "plain": "plain"}
	want := map[string]string{}
	for id, cell := range cells {
		want[fmt.Sprint(load(s, id, "pendulum"))] = cell
	}
	home.MustRun("export", home.Store, "--all", "-o", "a.csv")
	_, rows := readCSV(t, home.Path("a.csv"))
	require.Len(t, rows, len(cells))
	for _, row := range rows {
		require.Equal(t, want[row["run"]], row["session_id"])
	}
}

// readParquet gives each cell as the CSV would have it.
func readParquet(t *testing.T, path string) (header []string, rows []csvRow) {
	t.Helper()
	reader := parquet.NewReader(strings.NewReader(read(t, path)))
	for _, field := range reader.Schema().Fields() {
		header = append(header, field.Name())
	}
	for buffer := make([]parquet.Row, 1); ; {
		count, err := reader.ReadRows(buffer)
		if count == 0 {
			require.ErrorIs(t, err, io.EOF)
			return header, rows
		}
		row := csvRow{}
		for i, value := range buffer[0] {
			switch {
			case value.IsNull():
				row[header[i]] = ""
			case value.Kind() == parquet.Double:
				row[header[i]] = string(reply.AppendFloat(nil, value.Double()))
			default:
				row[header[i]] = strings.Clone(value.String())
			}
		}
		rows = append(rows, row)
	}
}

func TestRunsOfDifferentModelsShareOneTable(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	pendulum := load(s, "pendulum", "pendulum")
	swung := s.Call("step", args{"session_id": "pendulum", "nsteps": 70, "ctrl": []float64{0.3}, "precision": 17})
	jammed := jam(t, s, "jam", args{"trial_id": 3})
	box := load(s, "box", "box_drop")
	moved := s.Call("set_state", args{"session_id": "box", "qpos": []float64{1, 2, 3, 1, 0, 0, 0}})
	for _, name := range []string{"a.csv", "a.parquet"} {
		home.MustRun("export", home.Store, "--run", fmt.Sprintf("%d,%d", pendulum, jammed.Run), "--run", box, "-o", name)
	}
	header, rows := readCSV(t, home.Path("a.csv"))
	require.Equal(t, slices.Index(header, "qpos[0]")+6, slices.Index(header, "qpos[6]"))
	require.Equal(t, swung.Vector("qpos"), rows[70].vector(t, "qpos"))
	require.Empty(t, rows[70]["load:peg"])
	require.Equal(t, jammed.Vector("qpos"), rows[len(rows)-2].vector(t, "qpos"))
	require.Equal(t, moved.Vector("qpos"), rows[len(rows)-1].vector(t, "qpos"))
	parquetHeader, parquetRows := readParquet(t, home.Path("a.parquet"))
	require.Equal(t, header, parquetHeader)
	require.Equal(t, rows, parquetRows)
	refused(t, home.Run("export", home.Store, "--all", "--signal", "load:peg", "-o", "b.csv"), 2, fmt.Sprint("run ", pendulum), "peg")
}

func TestChoosingRuns(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "peg", "peg")
	s.Call("reset", args{"session_id": "peg"})
	batch := trials(s, slices.Repeat([]args{socketAt(0.003, 0, 0.5, nil)}, 3)).Get("batch")
	export := func(choice ...any) harness.Output {
		return home.Run(append([]any{"export", home.Store, "-o", "a.bundle"}, choice...)...)
	}
	refused(t, export("--session", "peg"), 0, "2 runs")
	refused(t, export("--batch", batch), 0, "3 runs")
	refused(t, export("--all"), 0, "5 runs")
	refused(t, export(), 2, "run")
	refused(t, export("--session", ""), 2, "no run is chosen")
	refused(t, export("--all=false"), 2, "no run is chosen")
	refused(t, export("--session", "nobody"), 2, "no such runs")
	refused(t, export("--all", "--batch", batch), 2, "all")
	refused(t, export("--run", 999), 2, "run 999")
	require.Equal(t, 5, replayed(t, home, 0, "a.bundle").Runs, "a refusal leaves the earlier file")
}

func TestOutputFilesArePrivateAndReplaceNoRecord(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_KEY="+home.Path("signing.key"))
	s := home.Start()
	run := load(s, "a", "pendulum")
	s.Stop()
	for name, command := range map[string]string{"a.bundle": "export", "a.csv": "export", "a.parquet": "export", "a.html": "report"} {
		home.MustRun(command, home.Store, "--all", "-o", home.Write(name, "an older file"))
		info, err := os.Stat(home.Path(name))
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o600), info.Mode().Perm(), name)
	}
	require.NoError(t, os.Symlink(filepath.Join(home.Store, "log.db"), home.Path("link.gif")))
	require.NoError(t, os.Symlink(home.Store, home.Path("folder")))
	for _, command := range [][]any{{"export", "--format", "csv"}, {"report"}, {"view"}} {
		for output, says := range map[string]string{
			"a.bundle": "would replace", "signing.key": "would replace", "link.gif": "is a store", "folder/new.gif": "is a store",
			"store/log.db": "is a store", "store": "not a regular file", "missing/a.gif": "cannot write", "": "needs the name",
		} {
			refused(t, home.Run(append(command, "a.bundle", "--run", run, "-o", output)...), 2, says)
		}
	}
	refused(t, home.Run("export", "a.bundle", "--all", "-o", "a.xlsx"), 2, "--format")
	refused(t, home.Run("export", "a.bundle", "--all", "--signal", "qpos", "-o", "b.bundle"), 2, "--signal")
	refused(t, home.Run("export", "a.bundle", "--all", "--signal", "qpoz", "-o", "b.csv"), 2, "qpos")
	home.MustRun("verify", "a.bundle", "--signer", publicKey(home))
	drafts, err := filepath.Glob(home.Path(".draft*"))
	require.NoError(t, err)
	require.Empty(t, drafts)
}
