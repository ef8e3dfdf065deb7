// Package evidence_test checks, through the real binary, what can be asked and proven about the past.
package evidence_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = harness.Args

const forceLimit = 20.0

func socketAt(x, y, friction float64, metadata args) args {
	config := pegstudy.Socket{X: x, Y: y, Friction: friction}.Config()
	config["metadata"] = metadata
	return config
}

// trials inserts the peg of the session "peg" under each config, and returns the reply.
func trials(s *harness.Server, configs []args) *harness.Reply {
	call := args{"tool": "mujoco_step_guarded", "arguments": args{"body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent()}}
	return s.Call("run_trials", args{"session_id": "peg", "configs": configs, "calls": []args{call}})
}

// studyConfigs draws misaligned sockets. Trial 9 is sure to jam.
func studyConfigs(t *testing.T, count int) (configs []args) {
	const seed = 4
	t.Log("seed", seed)
	for i, socket := range pegstudy.DrawSockets(rand.New(rand.NewPCG(seed, 0)), count) {
		configs = append(configs, socketAt(socket.X, socket.Y, socket.Friction, args{"trial_id": i}))
	}
	configs[9] = socketAt(0.003, 0, 0.8, args{"trial_id": 9})
	return configs
}

func load(s *harness.Server, id, sample string) uint64 {
	return s.Call("load_model", args{"session_id": id, "sample": sample}).Run
}

// jam makes a session whose peg trips the guard on the socket's rim, and returns the call that tripped.
func jam(t *testing.T, s *harness.Server, id string, metadata args) *harness.Reply {
	t.Helper()
	load(s, id, "peg")
	s.Call("configure_experiment", args{"session_id": id, "config": socketAt(0.0012, 0, 0.9, metadata)})
	reply := s.Call("step_guarded", args{"session_id": id, "body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent(), "precision": 17})
	require.Equal(t, true, reply.Get("guard", "tripped"))
	return reply
}

func column(rows []args, name string) (cells []any) {
	for _, row := range rows {
		cells = append(cells, row[name])
	}
	return cells
}

// refused requires a command to end with a status, and to say each of the phrases.
func refused(t *testing.T, out harness.Output, status int, phrases ...string) {
	t.Helper()
	require.Equal(t, status, out.Status, out.Stdout+out.Stderr)
	require.NotContains(t, out.Stderr, "goroutine ")
	for _, phrase := range phrases {
		require.Contains(t, out.Stdout+out.Stderr, phrase)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

type csvRow map[string]string

func readCSV(t *testing.T, path string) (header []string, rows []csvRow) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := csvRow{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return records[0], rows
}

func (row csvRow) number(t *testing.T, name string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(row[name], 64)
	require.NoError(t, err, name)
	return value
}

func (row csvRow) vector(t *testing.T, name string) (values []float64) {
	t.Helper()
	for row[fmt.Sprintf("%s[%d]", name, len(values))] != "" {
		values = append(values, row.number(t, fmt.Sprintf("%s[%d]", name, len(values))))
	}
	return values
}
