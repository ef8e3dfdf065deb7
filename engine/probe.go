package engine

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// Probe records signals at each measurement of a stepping command. A state at the border of two
// segments or calls is measured twice: under the old control, then under the new.
type Probe struct {
	Signals []ProbedSignal
	// Width is how many numbers a row has.
	Width int
	// Visit receives each measurement, which is valid during the call only.
	Visit func(*Measurement)

	latest Measurement
	// measured says that latest is of the present state. edited says that a command has set the state since latest.
	measured, edited bool
}

// ProbedSignal is a signal with its place in a row: the numbers from Start up to End.
type ProbedSignal struct {
	*signals.Signal
	Start, End int
}

// Measurement is one row, with the circumstances in which it was taken.
type Measurement struct {
	// Steps is the simulation's step count.
	Steps int64
	Row   []float64
	// GuardedBody and LimitN are the guard's, if there is one. Tripped marks the measurement that tripped it.
	GuardedBody string
	LimitN      float64
	Tripped     bool
	// Contact names, at a trip, the two bodies that pressed hardest: one that counts as guarded, then the other.
	Contact [2]string
	// Edited says that the state was set, and not only stepped, since the measurement before.
	Edited bool
}

// NewProbe prepares to record signals, each once, on any simulation of this one's model.
// A name such as "sensors" stands for many. Set Visit before use.
func (s *Sim) NewProbe(names []string) (*Probe, error) {
	p, added, measured := &Probe{}, map[string]bool{}, 0
	for _, family := range names {
		for _, name := range signals.ExpandFamily(&s.Model.Layout, family) {
			if added[name] {
				continue
			}
			signal, err := s.Signal(name)
			if err != nil {
				return nil, err
			}
			measured += signal.Channel.Width
			if measured > signals.MaxNumbers {
				return nil, fmt.Errorf("these signals have more than %d numbers at each step; ask for fewer", signals.MaxNumbers)
			}
			p.Signals = append(p.Signals, ProbedSignal{signal, p.Width, p.Width + signal.Width})
			p.Width += signal.Width
			added[name] = true
		}
	}
	return p, nil
}

// Columns names each number of a row, as Signal.Columns does.
func (p *Probe) Columns() []string { return p.names((*signals.Signal).Columns) }

// Labels names each number of a row, as Signal.Labels does.
func (p *Probe) Labels() []string { return p.names((*signals.Signal).Labels) }

func (p *Probe) names(of func(*signals.Signal) []string) (names []string) {
	for _, signal := range p.Signals {
		names = append(names, of(signal.Signal)...)
	}
	return names
}

// addChannels adds the signals' channels. They must be the instrument's first, since record reads them from the start of a row.
// It does nothing on nil.
func (p *Probe) addChannels(s *Sim, instrument *mujoco.Instrument) {
	if p == nil {
		return
	}
	for _, signal := range p.Signals {
		s.addChannel(instrument, signal.Channel)
	}
}

// record passes on one measurement, from the numbers of the probe's channels.
func (p *Probe) record(s *Sim, measurement Measurement, channels []float64) {
	measurement.Row, measurement.Edited = p.latest.Row[:0], p.edited
	for _, signal := range p.Signals {
		measurement.Row = append(measurement.Row, s.pick(signal.Signal, measurement.Steps, channels)...)
		channels = channels[signal.Channel.Width:]
	}
	p.latest, p.measured, p.edited = measurement, true, false
	p.Visit(&p.latest)
}

// noteChange says that the latest measurement is out of date. It does nothing on nil.
func (p *Probe) noteChange(edited bool) {
	if p != nil {
		p.measured, p.edited = false, p.edited || edited
	}
}

// Edited reports whether the state was set since the latest measurement.
func (p *Probe) Edited() bool { return p.edited }

// Rewind prepares the probe for another pass.
func (p *Probe) Rewind() { p.measured, p.edited = false, false }

// Measure records the present state, unless the probe's latest measurement is of it.
func (s *Sim) Measure(p *Probe) error {
	if p.measured {
		return nil
	}
	s.scratch.reading.Clear()
	p.addChannels(s, &s.scratch.reading)
	values, err := s.mj.Sample(&s.scratch.reading)
	if err == nil {
		p.record(s, Measurement{Steps: s.steps}, values)
	}
	return err
}
