package movie

import (
	"cmp"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"
)

// Colours are counted and matched in cells of 7 bits a channel.
const cells = 1 << 21

func cellOf(rgb []byte) int { return int(rgb[0]>>1)<<14 | int(rgb[1]>>1)<<7 | int(rgb[2]>>1) }

func channelOf(cell, channel int) float64 { return float64(cell>>(14-7*channel)&127) * 255 / 127 }

// histogram counts the pixels in each cell.
type histogram map[int]int

// add counts each run of pixels in one cell at once.
func (h histogram) add(picture *image.RGBA) {
	for rest := picture.Pix; len(rest) > 0; {
		cell, run := cellOf(rest), 0
		for ; len(rest) > 0 && cellOf(rest) == cell; rest = rest[4:] {
			run++
		}
		h[cell] += run
	}
}

// cluster is a set of cells that one colour stands for.
type cluster struct {
	cells []int
	mean  [3]float64
	// spread is the squared error along widest, the channel in which it is greatest.
	spread float64
	widest int
}

func (h histogram) cluster(cells []int) cluster {
	c := cluster{cells: cells}
	for channel := range 3 {
		var weights, sum, squares float64
		for _, cell := range cells {
			// The root keeps a wide background from taking the colours that a small subject needs.
			weight, value := math.Sqrt(float64(h[cell])), channelOf(cell, channel)
			weights, sum, squares = weights+weight, sum+weight*value, squares+weight*value*value
		}
		c.mean[channel] = sum / weights
		if spread := squares - sum*sum/weights; spread > c.spread {
			c.spread, c.widest = spread, channel
		}
	}
	return c
}

// palette chooses up to size colours, by splitting the cluster with the most error at its mean.
func (h histogram) palette(size int) color.Palette {
	const roundingError = 0.1
	clusters := []cluster{h.cluster(slices.Sorted(maps.Keys(h)))}
	for len(clusters) < size && clusters[0].spread > roundingError {
		worst := clusters[0]
		var low, high []int
		for _, cell := range worst.cells {
			if channelOf(cell, worst.widest) < worst.mean[worst.widest] {
				low = append(low, cell)
			} else {
				high = append(high, cell)
			}
		}
		clusters = append(clusters[1:], h.cluster(low), h.cluster(high))
		slices.SortFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.spread, a.spread) })
	}
	palette := make(color.Palette, len(clusters))
	for i, c := range clusters {
		palette[i] = color.RGBA{uint8(c.mean[0] + 0.5), uint8(c.mean[1] + 0.5), uint8(c.mean[2] + 0.5), 0xff}
	}
	return palette
}

// mapper finds the nearest of at most 255 colours, searching once for each cell.
type mapper struct {
	palette color.Palette
	found   []uint8 // by cell: one more than the index, or 0
}

func newMapper(palette color.Palette) mapper { return mapper{palette, make([]uint8, cells)} }

func (m mapper) index(rgb []byte) uint8 {
	found := &m.found[cellOf(rgb)]
	if *found == 0 {
		*found = 1 + uint8(m.palette.Index(color.RGBA{rgb[0], rgb[1], rgb[2], 0xff}))
	}
	return *found - 1
}
