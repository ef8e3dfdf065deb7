package signals

import "slices"

// Row is the numbers of one measurement, at a step that counts from wherever its user starts.
type Row struct {
	Step   int64
	Values []float64
}

// Set copies a measurement into the row's own memory.
func (r *Row) Set(step int64, values []float64) {
	r.Step, r.Values = step, append(r.Values[:0], values...)
}

// Share is the row that a Thinner keeps for some consecutive steps.
type Share struct {
	Row
	Height float64
}

// Thinner divides steps into equal shares and keeps the highest row of each, or of equally high
// ones the first. When it has too many shares, it joins them in pairs.
type Thinner struct {
	// Shares has those that had a row, in order. Last is the latest row.
	Shares []Share
	Last   Row

	first int64
	// There are count shares to every span steps, and most in all.
	count, span int64
	most        int
}

// NewThinner starts at the step first, with count shares to every span steps, and keeps at most most of them.
func NewThinner(first, count, span int64, most int) *Thinner {
	return &Thinner{first: first, count: count, span: span, most: most}
}

func (t *Thinner) share(step int64) int64 { return (step - t.first) * t.count / t.span }

// Add takes the next measurement.
func (t *Thinner) Add(step int64, values []float64, height float64) {
	isNewStep := t.Last.Values == nil || step != t.Last.Step
	t.Last.Set(step, values)
	if isNewStep && len(t.Shares) >= t.most {
		t.span *= 2
		shares := t.Shares
		t.Shares = t.Shares[:0]
		for _, share := range shares {
			if place := t.place(share.Step, share.Height); place != nil {
				*place = share
			}
		}
		clear(shares[len(t.Shares):])
	}
	if place := t.place(step, height); place != nil {
		place.Set(step, values)
		place.Height = height
	}
}

// place returns where a row belongs, or nil if its share has one that is as high.
func (t *Thinner) place(step int64, height float64) *Share {
	count := len(t.Shares)
	if count == 0 || t.share(t.Shares[count-1].Step) != t.share(step) {
		t.Shares = slices.Grow(t.Shares, 1)[:count+1]
		return &t.Shares[count]
	}
	if last := &t.Shares[count-1]; height > last.Height {
		return last
	}
	return nil
}
