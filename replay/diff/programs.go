package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	lines "github.com/rogpeppe/go-internal/diff"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
)

// ProgramChange is how two programs differ, or the params that they got.
type ProgramChange struct {
	// A and B are their program_sha256.
	A      content.Hash     `json:"a"`
	B      content.Hash     `json:"b"`
	Params []configs.Change `json:"params,omitempty"`
	// Diff has every changed line of every file, as a unified diff.
	Diff string `json:"diff,omitempty"`
}

// diffPrograms pairs the two runs' calls of programs, in order. Params that their configs give are left to the Diff's Config.
func (d *Diff) diffPrograms(r *replay.Replayer, runA, runB *eventlog.Run) error {
	calledA, errA := r.ProgramsOf(runA)
	calledB, errB := r.ProgramsOf(runB)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	for i := range min(len(calledA), len(calledB)) {
		a, b := calledA[i], calledB[i]
		params := slices.DeleteFunc(configs.Compare(configs.Config{Params: a.Params}, configs.Config{Params: b.Params}),
			func(own configs.Change) bool {
				return slices.ContainsFunc(d.Config, func(listed configs.Change) bool {
					return listed.Key == own.Key && bytes.Equal(listed.A, own.A) && bytes.Equal(listed.B, own.B)
				})
			})
		switch {
		case a.Hash == b.Hash && len(params) == 0:
		case len(d.Programs) == maxListed:
			d.Unlisted++
		default:
			text, err := diffFiles(r.Log, a, b)
			if err != nil {
				return err
			}
			d.Programs = append(d.Programs, ProgramChange{a.Hash, b.Hash, d.listedChanges(params), text})
		}
	}
	return nil
}

// ownFile stands for the file that defines run, whatever it is called.
const ownFile = "(program)"

func diffFiles(log *eventlog.Log, a, b programs.Invocation) (string, error) {
	if a.Hash == b.Hash {
		return "", nil
	}
	filesA, errA := filesOf(log, a)
	filesB, errB := filesOf(log, b)
	if err := cmp.Or(errA, errB); err != nil {
		return "", err
	}
	either := maps.Clone(filesA)
	maps.Copy(either, filesB)
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(either)) {
		old, inA := filesA[path]
		now, inB := filesB[path]
		switch {
		case bytes.Equal(old, now) && inA == inB:
		case isText(old) && isText(now) && !bytes.Equal(old, now):
			text.Write(lines.Diff("a/"+path, old, "b/"+path, now))
		default:
			fmt.Fprintf(&text, "Files a/%s and b/%[1]s differ\n", path)
		}
	}
	return text.String(), nil
}

func filesOf(log *eventlog.Log, call programs.Invocation) (map[string][]byte, error) {
	if !call.Python {
		return map[string][]byte{ownFile: []byte(call.Text)}, nil
	}
	code, err := programs.Read(log, call.Hash)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{ownFile: code.Contents[0]}
	for i, file := range code.Listing.Files[1:] {
		files[file.Path] = code.Contents[1+i]
	}
	return files, nil
}

func isText(data []byte) bool {
	const mostBytes = 4 << 20
	return len(data) <= mostBytes && utf8.Valid(data) && !bytes.Contains(data, []byte{0})
}
