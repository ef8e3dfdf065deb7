package ndarray

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// longestFraction bounds the digits after the point that any float needs.
const longestFraction = 350

// PrintOptions are those of numpy's set_printoptions.
type PrintOptions struct {
	Precision, Threshold, EdgeItems, LineWidth int
	Suppress                                   bool
}

// DefaultPrintOptions returns numpy's defaults.
func DefaultPrintOptions() PrintOptions {
	return PrintOptions{Precision: 8, Threshold: 1000, EdgeItems: 3, LineWidth: 75}
}

// Repr is numpy's repr of an array.
func (o PrintOptions) Repr(h Host, a *Array) string {
	const prefix = "array("
	text := prefix + o.Text(h, a, ", ", len(prefix), len(")"))
	var extras []string
	if (a.size == 0 && a.NDim() != 1) || a.size > o.Threshold {
		extras = append(extras, "shape="+strings.ReplaceAll(strings.ReplaceAll(ShapeText(a.Shape), ",", ", "), " )", ")"))
	}
	if a.size == 0 {
		extras = append(extras, "dtype="+a.DType.String())
	}
	if extras == nil {
		return text + ")"
	}
	text += ","
	tail := strings.Join(extras, ", ") + ")"
	if lastLine := len(text) - strings.LastIndexByte(text, '\n') - 1; lastLine+len(tail)+1 > o.LineWidth {
		return text + "\n" + strings.Repeat(" ", len(prefix)) + tail
	}
	return text + " " + tail
}

// Text is numpy's array2string, for text that will stand between a prefix and a suffix of those widths.
func (o PrintOptions) Text(h Host, a *Array, separator string, prefix, suffix int) string {
	if a.size == 0 {
		return "[]"
	}
	p := printer{h: h, separator: separator, edge: math.MaxInt / 4}
	if a.size > o.Threshold {
		p.edge = o.EdgeItems
	}
	shown := p.shown(a, nil)
	h.Alloc(len(shown) * (64 + 4*min(o.Precision, longestFraction) + len(separator) + a.NDim()*(prefix+a.NDim())))
	h.Work(len(shown) * 200)
	p.words = o.words(shown, a)
	return p.block(a.Shape, strings.Repeat(" ", prefix+1), o.LineWidth-suffix)
}

// A printer lays out the words of an array's elements, which it uses up in order.
type printer struct {
	h         Host
	words     []string
	separator string
	edge      int // how many items show at each end of an axis
}

// gap stands among positions for those that are left out.
const gap = -1

func (p *printer) positions(n int) (positions []int) {
	p.h.Alloc(8 * min(n, 2*p.edge))
	for i := 0; i < n; i++ {
		if i == p.edge && n > 2*p.edge {
			positions, i = append(positions, gap), n-p.edge
		}
		positions = append(positions, i)
	}
	return positions
}

// shown appends the elements that are printed.
func (p *printer) shown(a *Array, cells []Cell) []Cell {
	if a.NDim() == 0 {
		return append(cells, a.At(0).Cell)
	}
	for _, i := range p.positions(a.Shape[0]) {
		if i != gap {
			cells = p.shown(a.Row(p.h, i), cells)
		}
	}
	return cells
}

func (p *printer) block(shape []int, indent string, width int) string {
	if len(shape) == 0 {
		word := p.words[0]
		p.words = p.words[1:]
		return word
	}
	var items []string
	for _, i := range p.positions(shape[0]) {
		if i == gap {
			items = append(items, "...")
		} else {
			items = append(items, p.block(shape[1:], indent+" ", width-1))
		}
	}
	lineEnd := strings.TrimRight(p.separator, " ")
	if len(shape) > 1 {
		return "[" + strings.Join(items, lineEnd+strings.Repeat("\n", len(shape)-1)+indent) + "]"
	}
	var lines []string
	line := []byte(indent)
	for i, word := range items {
		if len(line)+len(word) > width-max(len(lineEnd), 1) && len(line) > len(indent) {
			lines = append(lines, strings.TrimRight(string(line), " "))
			line = append(line[:0], indent...)
		}
		line = append(line, word...)
		if i < len(items)-1 {
			line = append(line, p.separator...)
		}
	}
	return "[" + strings.Join(append(lines, string(line)), "\n")[len(indent):] + "]"
}

// words writes elements of a, all in one width.
func (o PrintOptions) words(cells []Cell, a *Array) []string {
	words := make([]string, len(cells))
	width := 0
	switch a.DType {
	case Float:
		o.floatWords(words, cells)
	case Int:
		for i, cell := range cells {
			words[i] = strconv.FormatInt(CellInt(cell), 10)
		}
	case Bool:
		for i, cell := range cells {
			words[i] = [...]string{"False", "True"}[CellInt(cell)]
		}
		width = min(a.NDim(), 1) * len("False")
	}
	for _, word := range words {
		width = max(width, len(word))
	}
	for i, word := range words {
		words[i] = strings.Repeat(" ", width-len(word)) + word
	}
	return words
}

// floatWords writes floats so that their points line up once the words are aligned to the right.
func (o PrintOptions) floatWords(words []string, values []float64) {
	notation := o.notation(values)
	fractionWidth, exponentWidth := 0, 0
	for _, x := range values {
		if finite(x) {
			_, fraction, exponent := o.digits(x, notation)
			fractionWidth, exponentWidth = max(fractionWidth, len(fraction)), max(exponentWidth, len(exponent)-1)
		}
	}
	for i, x := range values {
		switch {
		case !finite(x):
			words[i] = strings.TrimPrefix(strings.ToLower(fmt.Sprint(x)), "+")
		case notation == 'f':
			whole, fraction, _ := o.digits(x, notation)
			words[i] = whole + "." + fraction + strings.Repeat(" ", fractionWidth-len(fraction))
		default:
			whole, fraction, exponent := splitNumber(strconv.FormatFloat(x, 'e', fractionWidth, 64))
			zeros := strings.Repeat("0", max(0, exponentWidth+1-len(exponent)))
			words[i] = whole + "." + fraction + "e" + exponent[:1] + zeros + exponent[1:]
		}
	}
}

// notation chooses between strconv's formats 'e' and 'f'.
func (o PrintOptions) notation(values []float64) byte {
	least, greatest := math.Inf(1), 0.0
	for _, x := range values {
		if finite(x) && x != 0 {
			least, greatest = min(least, math.Abs(x)), max(greatest, math.Abs(x))
		}
	}
	if greatest >= 1e8 || (!o.Suppress && (least < 1e-4 || greatest/least > 1000)) {
		return 'e'
	}
	return 'f'
}

// digits writes x as briefly as identifies it, within the precision.
func (o PrintOptions) digits(x float64, notation byte) (whole, fraction, exponent string) {
	whole, fraction, exponent = splitNumber(strconv.FormatFloat(x, notation, -1, 64))
	if len(fraction) > o.Precision {
		whole, fraction, exponent = splitNumber(strconv.FormatFloat(x, notation, o.Precision, 64))
	}
	return whole, strings.TrimRight(fraction, "0"), exponent
}

func splitNumber(text string) (whole, fraction, exponent string) {
	mantissa, exponent, _ := strings.Cut(text, "e")
	whole, fraction, _ = strings.Cut(mantissa, ".")
	return whole, fraction, exponent
}
