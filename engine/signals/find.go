package signals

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

// Finder reads the names of a model's signals.
type Finder struct {
	Model *mujoco.Layout
	// MeasurableBody looks up the body of a load or a wrench, and refuses one on which none can be measured.
	MeasurableBody func(name string) (id int, err error)
	// Records is nil unless a past run is being read.
	Records Records
	// AsInVersion1 leaves out the signals that the first version of programs lacked, since those could catch the error.
	AsInVersion1 bool
}

// Find gives the signal of a name, such as "site:tip.pos[2]".
func (s Finder) Find(name string) (*Signal, error) {
	signal, err := s.parseSignal(name)
	if err == nil && signal.Channel.Width > MaxNumbers {
		err = fmt.Errorf("it has %d numbers, and the limit is %d", signal.Channel.Width, MaxNumbers)
	}
	if err != nil {
		return nil, fmt.Errorf("signal %q: %w", args.Clip(name), err)
	}
	signal.Name = name
	if signal.Groups == nil {
		signal.Groups = []Group{{Width: signal.Width}}
	}
	return &signal, nil
}

// errNoField is in the error for a known object with an unknown ending.
var errNoField = errors.New("has no field")

// parseSignal takes an ending such as "[2]" or ".z" for one of a signal's numbers only if no object has it in its name.
func (s Finder) parseSignal(name string) (Signal, error) {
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
		picked.Orders = 0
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
		Channel: s.Channel, Skip: s.Skip + index, Observed: s.Observed, Sensor: s.Sensor, Series: s.Series, Orders: s.Orders,
	}
}

// parseWholeSignal takes an ending such as ".pos" for a field only if no object has it in its name.
func (s Finder) parseWholeSignal(name string) (Signal, error) {
	if record, isRecord := strings.CutPrefix(name, RecordPrefix); isRecord && (!s.AsInVersion1 || s.Records != nil) {
		return s.findRecord(record)
	}
	prefix, object, named := strings.Cut(name, ":")
	kinds := s.kinds()
	i := slices.IndexFunc(kinds, func(kind signalKind) bool { return kind.name == prefix && (kind.find != nil) == named })
	if i < 0 {
		if signalFamilies[name] != nil {
			return Signal{}, errors.New("it stands for many signals, and here one is needed, " +
				"such as sensor:NAME or body:NAME.pos")
		}
		return Signal{}, fmt.Errorf("unknown signal%s", args.Suggest(name, s.forms()))
	}
	kind := kinds[i]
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

func (s Finder) kinds() []signalKind {
	if s.AsInVersion1 {
		return version1Kinds
	}
	return signalKinds
}

// forms lists how signals are written.
func (s Finder) forms() (written []string) {
	for _, kind := range s.kinds() {
		if kind.find == nil {
			written = append(written, kind.name)
		} else {
			written = append(written, kind.name+":"+cmp.Or(kind.placeholder, "NAME"))
		}
	}
	return append(written, "sensors", "sensors_raw", "bodies")
}

// ExpandFamily gives the names that a name such as "sensors" stands for, or else the name itself.
func ExpandFamily(m *mujoco.Layout, name string) []string {
	if family := signalFamilies[name]; family != nil {
		return family(m)
	}
	return []string{name}
}
