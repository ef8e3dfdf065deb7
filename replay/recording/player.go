package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Player plays recorded episodes on the MuJoCo of a Python interpreter. That runs python/_mujoco_mcp_player.py,
// and nothing from the record. It starts when it is first needed, and plays one episode at a time.
//
// It is sent operations: three numbers of 4 bytes (the length of the kind's name, the steps, the parts), that name, and the parts.
// A part is three such numbers (the lengths of its name, of its Of and of its values), and then those. An episode is "start" with
// its model's path, engine.ScriptInputs.Ops, and "end", which is answered by a line of JSON.
type Player struct {
	Python      string
	Environment []string
	// IsHumble has it yield the cores to other programs, such as the script.
	IsHumble bool

	mu      sync.Mutex
	folder  string
	process *exec.Cmd
	input   io.WriteCloser
	writer  *bufio.Writer
	answers *bufio.Reader
	printed bytes.Buffer
	// model is the one whose files are in the folder, and modelPath its top file.
	model     content.Hash
	modelPath string
}

type answer struct {
	MuJoCo string `json:"mujoco"`
	// Problem is empty if every bit was the recorded one. Otherwise it was found after Step steps.
	Problem string `json:"problem"`
	Step    int64  `json:"step"`
}

func (p *Player) start(ctx context.Context) (err error) {
	if p.folder, err = unpackPython(); err != nil {
		return err
	}
	process := exec.CommandContext(ctx, p.Python, filepath.Join(p.folder, "_mujoco_mcp_player.py"))
	// In a group of its own, it outlives the Ctrl-C that ends a script. It ends when its input does.
	process.Stderr, process.SysProcAttr = &p.printed, &syscall.SysProcAttr{Setpgid: true}
	process.Env = append(slices.Clip(p.Environment), "MUJOCO_GL=disable") // it draws nothing, so it needs no display library
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err = errors.Join(inputErr, outputErr); err == nil {
		err = process.Start()
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(p.folder))
	}
	if p.IsHumble {
		const niceness = 10
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, process.Process.Pid, niceness) // it may be nicer already
	}
	p.process, p.input, p.writer, p.answers = process, input, bufio.NewWriterSize(input, 64<<10), bufio.NewReader(output)
	return nil
}

// Close ends the interpreter, if it runs, and returns its exit's error. The player may be used again.
func (p *Player) Close() error {
	if p.process == nil {
		return nil
	}
	_ = p.input.Close() // Wait tells how it ended
	err := errors.Join(p.process.Wait(), os.RemoveAll(p.folder))
	p.process, p.model = nil, content.Hash{}
	return err
}

// Play checks the episode of a cursor that is at its start. The error for one that gives other bits is a *replay.Divergence.
func (p *Player) Play(ctx context.Context, r *replay.Replayer, c *replay.Cursor) error {
	script, inputs, err := c.Script()
	if err != nil {
		return err
	}
	arguments, err := record.ArgumentsAs[calls.ScriptArguments](c.Log(), script)
	if err != nil {
		return err
	}
	build, err := r.Build(c.First.Build)
	if err != nil {
		return err
	}
	found, err := p.ask(ctx, r, c.First, script, inputs)
	if err != nil || found.Problem == "" {
		return err
	}
	d := &replay.Divergence{Seq: script.Seq, Run: script.Run, Tool: script.Tool}
	d.Problem = fmt.Sprintf("by step %d, %s", found.Step, found.Problem)
	if recorded := build.Engine.MuJoCoVersion; recorded != found.MuJoCo {
		d.EngineChange = fmt.Sprintf("MuJoCo %s then, %s under %s", recorded, found.MuJoCo, p.Python)
	} else if len(arguments.Caveats) > 0 {
		d.Cause = "The likely cause: " + strings.Join(arguments.Caveats, "; ")
	} else {
		d.Cause = unknownCause
	}
	return d
}

const unknownCause = "Likely causes: the script writes to something that MuJoCo computes, between the two halves or in a callback; " +
	"it edits a mesh or a large height field in mid-episode; or this is another build of MuJoCo, another CPU, or an altered record"

func (p *Player) ask(ctx context.Context, r *replay.Replayer, first, script *eventlog.Event, inputs engine.ScriptInputs) (found answer, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process == nil {
		if err := p.start(ctx); err != nil {
			return found, err
		}
	}
	if err := p.writeModel(r, first.Start); err != nil {
		return found, err
	}
	isHeard := p.send("start", &tape.Op{Parts: []tape.Part{{Name: "path", Of: p.modelPath}}})
	var tapeErr error
	for op, err := range inputs.Ops() {
		if tapeErr = err; err != nil || !isHeard {
			break
		}
		isHeard = p.send(op.Kind.String(), op)
	}
	p.send("end", &tape.Op{})
	_ = p.writer.Flush() // then no answer comes either
	line, err := p.answers.ReadBytes('\n')
	if err != nil {
		ending := p.Close()
		last := p.printed.String()
		last = last[strings.LastIndexByte(strings.TrimSpace(last), '\n')+1:]
		p.printed.Reset()
		return found, cmp.Or(context.Cause(ctx), fmt.Errorf("%s could not play the episode (%w): %s", p.Python, cmp.Or(ending, err), wording.Excerpt(strings.TrimSpace(last))))
	}
	return found, cmp.Or(record.TapeError(script, tapeErr), tapeErr, decode(line, &found))
}

// writeModel lays a model's files out in place of the last one's.
func (p *Player) writeModel(r *replay.Replayer, start *eventlog.RunStart) error {
	if p.model == start.Model {
		return nil
	}
	sources, err := r.Log.Sources(start.Sources)
	if err != nil {
		return err
	}
	unpacked, err := r.Models.Unpack(sources, r.Log.Blob)
	if err != nil {
		return err
	}
	all := filepath.Join(p.folder, "models")
	folder := filepath.Join(all, start.Model.String())
	p.model, err = content.Hash{}, os.RemoveAll(all)
	for name, data := range unpacked.Files {
		path := filepath.Join(folder, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	top := unpacked.Input.Path
	if top == standInName && unpacked.Files[originalName] != nil {
		top = originalName
	}
	if err == nil {
		p.model, p.modelPath = start.Model, filepath.Join(folder, top)
	}
	return err
}

// send reports whether the interpreter still listens.
func (p *Player) send(kind string, op *tape.Op) bool {
	counts := func(b []byte, first, second, third int) []byte {
		order := binary.LittleEndian
		return order.AppendUint32(order.AppendUint32(order.AppendUint32(b, uint32(first)), uint32(second)), uint32(third))
	}
	b := append(counts(p.writer.AvailableBuffer(), len(kind), op.Steps, len(op.Parts)), kind...)
	for _, part := range op.Parts {
		b = append(append(counts(b, len(part.Name), len(part.Of), len(part.Values)), part.Name...), part.Of...)
		for _, value := range part.Values {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(value))
		}
	}
	_, err := p.writer.Write(b)
	return err == nil
}
