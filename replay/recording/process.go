package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// interpreter is a process's Python, and the version of its MuJoCo.
type interpreter struct {
	Python string `json:"python"`
	MuJoCo string `json:"mujoco"`
}

// process turns the frames of one of the script's processes into episodes.
type process struct {
	*Recorder
	interpreter
	number uint32
	stream *stream
	// open has each simulation's present episode, and held the finished ones that wait.
	open      map[uint32]*episode
	held      []*episode
	heldSince time.Time
	backlogs  map[uint32]*backlog
	// horizon is the length of the longest rollout that was seen.
	horizon int64
	// leases has the compiled models of the open episodes, by number.
	leases map[uint32]*lease
	// unusable says why models could not be stored. That matters only if one is stepped.
	unusable []string
	doubles  []float64
}

type lease struct {
	record.Model
	episodes int
}

// serve reads a process to its end. After an error, its open episodes are dropped: cut short, they would count as trials that did not succeed.
func (r *Recorder) serve(ctx context.Context, socket *net.UnixConn, number uint32) (err error) {
	p := &process{
		Recorder: r, number: number,
		open: map[uint32]*episode{}, backlogs: map[uint32]*backlog{}, leases: map[uint32]*lease{},
	}
	if p.stream, err = openStream(socket, filepath.Join(r.folder, fmt.Sprint("buffer-", number)), number); err != nil {
		return err
	}
	for err == nil {
		var f *frame
		if f, err = p.stream.next(); err == nil {
			err = p.take(ctx, f)
		}
	}
	if errors.Is(err, io.EOF) {
		err = p.catchUpAll(ctx)
	}
	for _, simulation := range slices.Sorted(maps.Keys(p.open)) {
		if err == nil {
			err = p.endForGood(simulation)
		} else {
			p.drop(simulation)
		}
	}
	p.releaseIdleModels()
	return cmp.Or(err, p.logHeld(), p.stream.close())
}

func (p *process) take(ctx context.Context, f *frame) error {
	switch f.kind {
	case helloFrame:
		return decode(f.payload, &p.interpreter)
	case modelFrame:
		return p.addModel(ctx, f.payload)
	case rolloutFrame:
		return p.dropRollouts(ctx, f.simulation, f.count)
	}
	return p.delay(ctx, f)
}

// apply takes a frame of a simulation, once it is known not to be part of a rollout.
func (p *process) apply(ctx context.Context, f *frame) error {
	switch f.kind {
	case beginFrame:
		return p.begin(ctx, f)
	case endFrame:
		return p.endForGood(f.simulation)
	case failureFrame:
		p.fail(fmt.Errorf("a simulation could not be recorded: %s", f.payload))
		return p.end(f.simulation)
	}
	e := p.open[f.simulation]
	switch {
	case e == nil: // it could not begin, or it is a rollout
		return nil
	case f.kind == stepsFrame:
		return p.step(e, tape.RawSteps, f)
	case f.kind == secondHalfFrame:
		return p.step(e, tape.SecondHalf, f)
	case f.kind == controlledFrame:
		return p.step(e, tape.ControlledStep, f)
	}
	return e.note(f)
}

// addModel answers with the model's number. After a 0 the script offers a poorer form of it, which a full disk must not cause.
func (p *process) addModel(ctx context.Context, payload []byte) error {
	model, number, err := p.storeModel(ctx, payload)
	switch {
	case errors.Is(err, record.ErrModelLost):
		return err
	case err != nil:
		p.unusable = listOnce(p.unusable, err.Error())
	case p.leases[number] != nil:
		model.Release()
	default:
		p.releaseIdleModels()
		p.leases[number] = &lease{Model: model}
	}
	p.stream.answer(number)
	return nil
}

func (p *process) releaseIdleModels() {
	for number, model := range p.leases {
		if model.episodes == 0 {
			model.Release()
			delete(p.leases, number)
		}
	}
}

// beginning describes an episode.
type beginning struct {
	Model      uint32             `json:"model"`
	Components []engine.Component `json:"components"`
	Every      int64              `json:"every"`
	// CopiedFrom is the simulation at whose last step's end it starts, or 0.
	CopiedFrom uint32 `json:"copied_from"`
}

func (p *process) begin(ctx context.Context, f *frame) error {
	e := &episode{process: p, simulation: f.simulation}
	err := decode(f.payload, &e.beginning)
	if previous := p.open[f.simulation]; previous != nil {
		previous.wasReset, previous.precedesCopy = true, e.CopiedFrom != 0
	}
	if err := cmp.Or(p.end(f.simulation), err); err != nil {
		return err
	}
	stored, isStored := p.models.find(e.Model)
	if !isStored {
		for _, cause := range p.unusable {
			p.fail(fmt.Errorf("the episodes of a model are missing, since it could not be stored: %s", cause))
		}
		return nil
	}
	if p.leases[e.Model] == nil {
		model, err := p.leaseModel(ctx, stored)
		if err != nil {
			return err
		}
		p.releaseIdleModels()
		p.leases[e.Model] = &lease{Model: model}
	}
	if err := e.open(p.leases[e.Model].Model); err != nil {
		p.fail(fmt.Errorf("the episodes of %s are missing, since %w", stored.source, err))
		return nil
	}
	p.open[f.simulation] = e
	p.leases[e.Model].episodes++
	return nil
}

func (p *process) step(e *episode, kind tape.Kind, f *frame) error {
	p.doubles = appendDoubles(p.doubles[:0], f.payload)
	size := e.taper.StateSize()
	if len(p.doubles) < 2*size {
		return errors.New("the script sent a state that does not fit its model")
	}
	call := engine.RawCall{Kind: kind, Steps: int(f.count), Before: p.doubles[:size], After: p.doubles[size : 2*size], Inner: p.doubles[2*size:]}
	if hasGoneBack := !(call.After[0] > call.Before[0]); hasGoneBack {
		e.outcome = cmp.Or(e.outcome, unstable) // MuJoCo has reset it, and the next step begins another episode
		return nil
	}
	return e.taper.Add(&call)
}

// end closes a simulation's episode, if it has one.
func (p *process) end(simulation uint32) error {
	e := p.open[simulation]
	if e == nil {
		return nil
	}
	p.drop(simulation)
	if e.taper.Steps() == 0 {
		return nil
	}
	if err := e.close(); err != nil {
		return err
	}
	if e.envSteps > 0 {
		p.noteEnding(e)
	}
	return p.hold(e)
}

// endForGood is end for a simulation that is not stepped again.
func (p *process) endForGood(simulation uint32) error {
	if e := p.open[simulation]; e != nil {
		e.wasLeft = e.mayGoOn()
	}
	return p.end(simulation)
}

// drop forgets a simulation's open episode.
func (p *process) drop(simulation uint32) {
	p.leases[p.open[simulation].Model].episodes--
	delete(p.open, simulation)
}
