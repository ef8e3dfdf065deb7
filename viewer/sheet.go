package viewer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
)

const (
	defaultSheetWidth = 1280
	// leastTileSide leaves room for a label.
	leastTileSide = 64
	gutter        = 2
)

// Still is one picture of a sheet.
type Still struct {
	State []float64
	Label string
}

// Sheet draws states side by side, in rows, each under its label. The default camera frames them all.
// The options' width and height are those of the whole sheet.
func (r *Renderer) Sheet(ctx context.Context, model *engine.Model, stills []Still, options Options) (*Picture, error) {
	shot, err := options.resolve(model)
	if err != nil {
		return nil, err
	}
	grid, cell := layOut(len(stills), options)
	if min(cell.X, cell.Y) < leastTileSide {
		return nil, fmt.Errorf("%d frames need a width of at least %d and a height of at least %d, "+
			"which are those of the whole sheet",
			len(stills), grid.X*leastTileSide, grid.Y*leastTileSide)
	}
	shot.Size = cell.Sub(image.Pt(gutter, gutter))
	camera := &photographer{renderer: r, model: model, options: options, shot: shot}
	for _, still := range stills {
		if err := camera.include(ctx, still.State); err != nil {
			return nil, err
		}
	}
	face, err := labelFace(cell.X)
	if err != nil {
		return nil, err
	}
	sheet := image.NewRGBA(image.Rect(0, 0, grid.X*cell.X, grid.Y*cell.Y))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
	for i, still := range stills {
		tile, err := camera.take(ctx, still.State)
		if err != nil {
			return nil, err
		}
		if options.Contacts {
			still.Label += fmt.Sprintf(", arrow %.3g N", camera.last.LongestArrowN)
		}
		label(tile, face, still.Label)
		corner := image.Pt(i%grid.X*cell.X+gutter/2, i/grid.X*cell.Y+gutter/2)
		draw.Draw(sheet, tile.Rect.Add(corner), tile, image.Point{}, draw.Src)
	}
	return camera.develop(sheet)
}

// layOut returns the numbers of columns and rows, and the size of each cell.
func layOut(count int, options Options) (grid, cell image.Point) {
	grid.X = int(math.Ceil(math.Sqrt(float64(count))))
	grid.Y = (count + grid.X - 1) / grid.X
	cell.X = cmp.Or(options.Width, defaultSheetWidth) / grid.X
	cell.Y = cell.X * DefaultHeight / DefaultWidth
	if options.Height != 0 {
		cell.Y = options.Height / grid.Y
	}
	return grid, cell
}

func labelFace(tileWidth int) (font.Face, error) {
	const leastSize, widthOverSize = 10, 26
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(typeface,
		&opentype.FaceOptions{Size: float64(max(leastSize, tileWidth/widthOverSize)), DPI: 72})
}

func label(tile *image.RGBA, face font.Face, text string) {
	const padding = 3
	metrics := face.Metrics()
	band := image.Rect(0, 0, font.MeasureString(face, text).Ceil()+2*padding, metrics.Height.Ceil()+2*padding)
	draw.Draw(tile, band, image.NewUniform(color.NRGBA{A: 170}), image.Point{}, draw.Over)
	pen := font.Drawer{Dst: tile, Src: image.White, Face: face, Dot: fixed.P(padding, padding+metrics.Ascent.Ceil())}
	pen.DrawString(text)
}
