package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// maxSignalNumbers bounds the numbers that one measurement takes.
const maxSignalNumbers = 250_000

// Signal is a quantity that can be measured at any state of one model. It is immutable.
// State replies, trial rows, traces, exports, plots, conditions and programs all get theirs from Sim.Signal.
type Signal struct {
	Name string
	// Width is how many numbers it has. They are one number, a list, or if RowLength is set, the rows of a matrix.
	Width     int
	IsNumber  bool
	RowLength int
	// Groups divides the numbers by unit. The first is the one whose peak is the signal's.
	Groups []Group
	// Gauge is set for a load or a wrench, and Body is then the body's name.
	Gauge Gauge
	Body  string

	channel mujoco.Channel
	// skip is how many of the channel's numbers come before the signal's.
	skip int
	// observed says that the channel is a reading of sensor, to which its noise and bias are added.
	observed bool
	sensor   int
	// orders are those by which a caller finds its numbers: that of the joints for "qpos" or "qpos[2]", and none for "qpos.elbow".
	orders Orders
	// parts names the numbers, if they have fixed names. labels does so in the model's words.
	parts  []string
	labels func() []string
}

// Group is some numbers of a signal that share a unit, and so a plot.
type Group struct {
	Title, Unit string
	Width       int
}

// Gauge tells the signals that measure contact from the others.
type Gauge int

// The kinds of Gauge.
const (
	NoGauge Gauge = iota
	LoadGauge
	WrenchGauge
)

// Cost is how many numbers are computed to measure it.
func (s *Signal) Cost() int { return s.channel.Width }

// Columns names each number, as "qpos[2]" or "body:hand.x".
func (s *Signal) Columns() []string { return s.names(s.parts) }

// Labels is Columns, but after the joints and the actuators where the numbers are theirs, as "qpos.elbow".
func (s *Signal) Labels() []string { return s.names(s.partLabels()) }

func (s *Signal) partLabels() []string {
	if s.labels == nil {
		return s.parts
	}
	return s.labels()
}

func (s *Signal) names(parts []string) []string {
	names := make([]string, s.Width)
	for i := range names {
		switch {
		case s.IsNumber:
			names[i] = s.Name
		case parts != nil:
			names[i] = s.Name + "." + parts[i]
		case s.RowLength > 0:
			names[i] = fmt.Sprintf("%s[%d,%d]", s.Name, i/s.RowLength, i%s.RowLength)
		default:
			names[i] = s.Name + "[" + strconv.Itoa(i) + "]"
		}
	}
	return names
}

// Signal finds a signal by its name, such as "site:tip.pos[2]".
func (s *Sim) Signal(name string) (*Signal, error) {
	const mostRemembered = 4096
	if known := s.signals[name]; known != nil {
		s.usedOrders |= known.orders
		return known, nil
	}
	signal, err := s.parseSignal(name)
	if err == nil && signal.channel.Width > maxSignalNumbers {
		err = fmt.Errorf("it has %d numbers, and the limit is %d", signal.channel.Width, maxSignalNumbers)
	}
	if err != nil {
		return nil, fmt.Errorf("signal %q: %w", args.Clip(name), err)
	}
	signal.Name = name
	s.usedOrders |= signal.orders
	if signal.Groups == nil {
		signal.Groups = []Group{{Width: signal.Width}}
	}
	if s.signals == nil || len(s.signals) >= mostRemembered {
		s.signals = map[string]*Signal{}
	}
	s.signals[name] = &signal
	return &signal, nil
}

// errNoField is in the error for a known object with an unknown ending.
var errNoField = errors.New("has no field")

// parseSignal takes an ending such as "[2]" or ".z" for one of a signal's numbers only if no object has it in its name.
func (s *Sim) parseSignal(name string) (Signal, error) {
	signal, err := s.parseWholeSignal(name)
	if err == nil {
		return signal, nil
	}
	if open := strings.LastIndexByte(name, '['); open >= 0 && strings.HasSuffix(name, "]") {
		var whole Signal
		whole, err = s.parseWholeSignal(name[:open])
		if err == nil {
			return whole.at(name[open+1 : len(name)-1])
		}
	}
	// A joint's name may hold dots, as in "qpos.arm.elbow", and a part's holds none, as in "body:arm.hand.z".
	dot := strings.IndexByte(name, '.')
	if before, _, _ := strings.Cut(name, "."); strings.Contains(before, ":") {
		dot = strings.LastIndexByte(name, '.')
	}
	if dot < 0 {
		return Signal{}, err
	}
	whole, wholeErr := s.parseWholeSignal(name[:dot])
	if wholeErr != nil {
		return Signal{}, err
	}
	parts, part := whole.partLabels(), name[dot+1:]
	if index := slices.Index(parts, part); index >= 0 {
		picked := whole.element(index)
		picked.orders = 0
		return picked, nil
	}
	if errors.Is(err, errNoField) {
		return Signal{}, err
	}
	if parts == nil {
		return Signal{}, fmt.Errorf("the numbers of %s have no names; pick one by its index, as in %[1]s[0]", name[:dot])
	}
	return Signal{}, fmt.Errorf("%s has no part %q%s", name[:dot], args.Clip(part), args.Suggest(part, parts))
}

// at is the number at an index: "7", or in a matrix also "2,1".
func (s *Signal) at(index string) (Signal, error) {
	below := func(text string, count int) (int, error) {
		number, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || number < 0 || number >= count {
			return 0, fmt.Errorf("the index must be a whole number from 0 to %d", count-1)
		}
		return number, nil
	}
	if s.Width == 0 {
		return Signal{}, errors.New("it has no numbers in this model")
	}
	if rowText, columnText, both := strings.Cut(index, ","); both && s.RowLength > 0 {
		row, rowErr := below(rowText, s.Width/s.RowLength)
		column, columnErr := below(columnText, s.RowLength)
		return s.element(row*s.RowLength + column), cmp.Or(rowErr, columnErr)
	}
	number, err := below(index, s.Width)
	return s.element(number), err
}

func (s *Signal) element(index int) Signal {
	return Signal{
		Width: 1, IsNumber: true,
		channel: s.channel, skip: s.skip + index, observed: s.observed, sensor: s.sensor, orders: s.orders,
	}
}

// parseWholeSignal takes an ending such as ".pos" for a field only if no object has it in its name.
func (s *Sim) parseWholeSignal(name string) (Signal, error) {
	prefix, object, named := strings.Cut(name, ":")
	i := slices.IndexFunc(signalKinds, func(kind signalKind) bool { return kind.name == prefix && (kind.find != nil) == named })
	if i < 0 {
		if signalFamilies[name] != nil {
			return Signal{}, errors.New("it stands for many signals, and here one is needed, " +
				"such as sensor:NAME or body:NAME.pos")
		}
		return Signal{}, fmt.Errorf("unknown signal%s", args.Suggest(name, SignalForms()))
	}
	kind := signalKinds[i]
	if !named {
		return kind.fields[0].build(s.Model, 0), nil
	}
	id, wholeErr := kind.find(s, object)
	if wholeErr == nil {
		return kind.fields[0].build(s.Model, id), nil
	}
	dot := strings.LastIndexByte(object, '.')
	if dot < 0 || len(kind.fields) == 1 && kind.fields[0].name == "" {
		return Signal{}, wholeErr
	}
	id, err := kind.find(s, object[:dot])
	for _, field := range kind.fields {
		if field.name != "" && field.name == object[dot+1:] {
			if err != nil {
				return Signal{}, err
			}
			return field.build(s.Model, id), nil
		}
	}
	if err != nil {
		return Signal{}, wholeErr
	}
	field := object[dot+1:]
	return Signal{}, fmt.Errorf("a %s %w %q%s", kind.name, errNoField, args.Clip(field), args.Suggest(field, kind.fieldNames()))
}

// SignalForms lists how signals are written.
func SignalForms() (forms []string) {
	for _, kind := range signalKinds {
		if kind.find == nil {
			forms = append(forms, kind.name)
		} else {
			forms = append(forms, kind.name+":"+cmp.Or(kind.placeholder, "NAME"))
		}
	}
	return append(forms, "sensors", "sensors_raw", "bodies")
}

// expandFamily gives the names that a name such as "sensors" stands for, or else the name itself.
func (m *Model) expandFamily(name string) []string {
	if family := signalFamilies[name]; family != nil {
		return family(m)
	}
	return []string{name}
}
