package engine

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// SignalForms lists the signals that a Probe records.
var SignalForms = []string{"time", "qpos", "qvel", "ctrl", "sensor:NAME", "body:NAME", "load:BODY", "wrench:BODY"}

// Probe records signals at each measurement of a stepping command. A state at the border of two
// segments or calls is measured twice: under the old control, then under the new.
type Probe struct {
	Signals []Signal
	// Columns names each number of a row.
	Columns []string
	// Visit receives each measurement with the step count. The row is valid during the call only.
	Visit func(steps int64, row []float64)

	channels []mujoco.Channel
	row      []float64
}

// Signal is one requested quantity: the columns from Start up to End.
type Signal struct {
	Name       string
	Start, End int

	channel mujoco.Channel
	offset  int // where its numbers start among the channels'
}

// LeadEnd ends the signal's first columns of one unit: a wrench's force, a pose's position, or else all.
func (s *Signal) LeadEnd() int {
	if s.channel.Kind == mujoco.Wrench || s.channel.Kind == mujoco.Pose {
		return min(s.End, s.Start+3)
	}
	return s.End
}

// NewProbe prepares to record signals on any simulation of this one's model. Set Visit before use.
func (s *Sim) NewProbe(signals []string) (*Probe, error) {
	p, offset := &Probe{}, 0
	for _, name := range signals {
		channel, parts, skip, err := s.parseSignal(name)
		if err != nil {
			return nil, fmt.Errorf("signal %q: %w", args.Clip(name), err)
		}
		signal := Signal{Name: name, Start: len(p.Columns), End: len(p.Columns) + len(parts), channel: channel, offset: offset + skip}
		for _, part := range parts {
			p.Columns = append(p.Columns, name+part)
		}
		p.Signals, p.channels = append(p.Signals, signal), append(p.channels, channel)
		offset += s.Model.Width(channel)
	}
	p.row = make([]float64, len(p.Columns))
	return p, nil
}

// parseSignal gives a signal's channel, the endings of its column names, and how many of the channel's numbers precede them.
func (s *Sim) parseSignal(name string) (channel mujoco.Channel, parts []string, skip int, err error) {
	model := s.Model
	kind, object, named := strings.Cut(name, ":")
	if named {
		kind += ":"
	}
	switch kind {
	case "time":
		return mujoco.Channel{Kind: mujoco.Time}, []string{""}, 0, nil
	case "qpos":
		return mujoco.Channel{Kind: mujoco.Qpos}, indexes(model.NQ), 0, nil
	case "qvel":
		return mujoco.Channel{Kind: mujoco.Qvel}, indexes(model.NV), 0, nil
	case "ctrl":
		return mujoco.Channel{Kind: mujoco.Ctrl}, indexes(model.NU), 0, nil
	case "sensor:":
		channel.Kind, parts = mujoco.Reading, []string{""}
		if channel.ID, err = find(&model.Sensors, object); err == nil && model.Width(channel) != 1 {
			parts = indexes(model.Width(channel))
		}
	case "body:":
		channel.Kind, parts = mujoco.Pose, []string{".x", ".y", ".z", ".qw", ".qx", ".qy", ".qz"}
		channel.ID, err = find(&model.Bodies, object)
	case "load:":
		channel.Kind, parts = mujoco.Wrench, []string{""}
		channel.ID, err = s.measurableBody(object)
	case "wrench:":
		channel.Kind, parts, skip = mujoco.Wrench, []string{".fx", ".fy", ".fz", ".tx", ".ty", ".tz"}, 1
		channel.ID, err = s.measurableBody(object)
	default:
		err = fmt.Errorf("unknown signal%s", args.Suggest(name, SignalForms))
	}
	return channel, parts, skip, err
}

func indexes(count int) []string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = "[" + strconv.Itoa(i) + "]"
	}
	return parts
}

func (p *Probe) channelList() []mujoco.Channel {
	if p == nil {
		return nil
	}
	return p.channels
}

// record passes on one measurement. Sensors are as observed, noise included.
func (p *Probe) record(s *Sim, steps int64, values []float64) {
	for i := range p.Signals {
		signal := &p.Signals[i]
		columns := p.row[signal.Start:signal.End]
		copy(columns, values[signal.offset:])
		if signal.channel.Kind == mujoco.Reading {
			s.observeSensor(signal.channel.ID, steps, columns)
		}
	}
	p.Visit(steps, p.row)
}

// Measure records the current state.
func (s *Sim) Measure(p *Probe) error {
	instrument := s.Model.NewInstrument(mujoco.NoGuard, 0, p.channels)
	values, err := s.mj.Sample(&instrument)
	if err == nil {
		p.record(s, s.steps, values)
	}
	return err
}
