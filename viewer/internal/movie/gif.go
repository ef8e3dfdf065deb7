package movie

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"os"
)

const (
	// paletteFrames is how many frames, spread over the clip, choose its colours.
	paletteFrames = 8
	// unchanged is the transparent entry of the palette, through which the last frame shows.
	unchanged = 0

	gifHeaderBytes = 13 // with no global palette
	gifLoopForever = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer     = ";"
)

func writeGIFFile(_ context.Context, file *os.File, fps int, clip Clip) error {
	mapper, err := mapperOf(clip, 255)
	if err != nil {
		return err
	}
	return writeGIF(file, fps, clip, mapper, 0)
}

// SmallGIF has few colours, and leaves out the more of the slight changes, the further it would be above aimBytes.
func SmallGIF(fps int, clip Clip, aimBytes int) ([]byte, error) {
	const colours = 63
	mapper, err := mapperOf(clip, colours)
	if err != nil {
		return nil, err
	}
	var encoded boundedBuffer
	for _, try := range []struct {
		tolerance uint8
		mostBytes int
	}{{8, aimBytes}, {20, aimBytes}, {40, math.MaxInt}} {
		encoded = boundedBuffer{most: try.mostBytes}
		if err = writeGIF(&encoded, fps, clip, mapper, try.tolerance); !errors.Is(err, errTooLarge) {
			break
		}
	}
	return encoded.bytes, err
}

var errTooLarge = errors.New("the GIF is too large")

type boundedBuffer struct {
	bytes []byte
	most  int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.bytes = append(b.bytes, data...); len(b.bytes) > b.most {
		return 0, errTooLarge
	}
	return len(data), nil
}

// mapperOf chooses one palette for all frames, so that still parts neither flicker nor take space.
func mapperOf(clip Clip, colours int) (mapper, error) {
	counts, samples := histogram{}, min(paletteFrames, clip.Frames)
	for sample := range samples {
		picture, err := clip.Draw(sample * (clip.Frames - 1) / max(samples-1, 1))
		if err != nil {
			return mapper{}, err
		}
		counts.add(picture)
	}
	return newMapper(counts.palette(colours)), nil
}

// writeGIF encodes each frame as a GIF of its own and splices them, because image/gif takes a movie only whole.
// A pixel keeps its colour while each channel is within the tolerance of it.
func writeGIF(w io.Writer, fps int, clip Clip, mapper mapper, tolerance uint8) error {
	palette := append(color.Palette{unchanged: color.RGBA{}}, mapper.palette...)
	shown := make([]uint8, clip.Size.X*clip.Size.Y)
	for frame := range clip.Frames {
		picture, err := clip.Draw(frame)
		if err != nil {
			return err
		}
		changes := image.NewPaletted(picture.Rect, palette)
		for i := range shown {
			pixel := picture.Pix[4*i:]
			if frame > 0 && isNear(palette[shown[i]], pixel, tolerance) {
				continue
			}
			if index := 1 + mapper.index(pixel); index != shown[i] {
				shown[i], changes.Pix[i] = index, index
			}
		}
		var single bytes.Buffer
		centiseconds := 100*(frame+1)/fps - 100*frame/fps // rounded so that the errors do not add up
		if frame == clip.Frames-1 {
			centiseconds += clip.RestCentiseconds
		}
		alone := &gif.GIF{Image: []*image.Paletted{changes}, Delay: []int{centiseconds}, Disposal: []byte{gif.DisposalNone}}
		if err := gif.EncodeAll(&single, alone); err != nil {
			return err
		}
		header, body := single.Next(gifHeaderBytes), bytes.TrimSuffix(single.Bytes(), []byte(gifTrailer))
		if frame == 0 {
			body = append([]byte(string(header)+gifLoopForever), body...)
		}
		if _, err := w.Write(body); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, gifTrailer)
	return err
}

func isNear(shown color.Color, rgb []byte, tolerance uint8) bool {
	c := shown.(color.RGBA)
	gap := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	return max(gap(c.R, rgb[0]), gap(c.G, rgb[1]), gap(c.B, rgb[2])) <= tolerance
}
