package viewer

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"

	"golang.org/x/image/draw"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// Picture is a PNG, with what it does not tell by itself.
type Picture struct {
	PNG  []byte
	Size image.Point
	// Pose is where the free camera stood, if it took the picture.
	Pose *scene.Pose
	// LongestArrowN is the greatest contact force in a single picture that draws them.
	LongestArrowN float64
	// Warnings say why the subject cannot be seen, or what was done to show it.
	Warnings []string
}

// Picture draws a state, which is the model's mjSTATE_INTEGRATION.
func (r *Renderer) Picture(ctx context.Context, model *engine.Model, state []float64, options Options) (*Picture, error) {
	shot, err := options.resolve(model)
	if err != nil {
		return nil, err
	}
	camera := &photographer{renderer: r, model: model, options: options, shot: shot}
	pixels, err := camera.take(ctx, state)
	if err != nil {
		return nil, err
	}
	picture, err := camera.develop(pixels)
	picture.LongestArrowN = camera.last.LongestArrowN
	return picture, err
}

func encode(pixels image.Image) ([]byte, error) {
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, pixels)
	return encoded.Bytes(), err
}

// Shrink scales the picture down, if it must, until its PNG has at most so many bytes.
func (p *Picture) Shrink(mostBytes int) error {
	if len(p.PNG) <= mostBytes {
		return nil
	}
	original, err := png.Decode(bytes.NewReader(p.PNG))
	if err != nil {
		return err
	}
	const margin = 0.9 // a smaller picture has more detail in each pixel
	whole, scale := original.Bounds().Size(), 1.0
	for err == nil && len(p.PNG) > mostBytes {
		scale *= margin * math.Sqrt(float64(mostBytes)/float64(len(p.PNG)))
		p.Size = image.Pt(int(scale*float64(whole.X)), int(scale*float64(whole.Y)))
		smaller := image.NewRGBA(image.Rectangle{Max: p.Size})
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, original, original.Bounds(), draw.Src, nil)
		p.PNG, err = encode(smaller)
	}
	p.Warnings = append(p.Warnings,
		fmt.Sprintf("scaled down from %d×%d pixels, since clients refuse a picture of that many bytes", whole.X, whole.Y))
	return err
}
