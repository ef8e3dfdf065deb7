package viewertest

import (
	"image"
	"image/color"
)

// Orange matches, in any light, the colour of the moving part of the peg, box_drop and pendulum samples.
func Orange(c color.RGBA) bool {
	red, green, blue := int(c.R), int(c.G), int(c.B)
	return red > 60 && 10*green > 4*red && 10*green < 8*red && 10*blue < 4*red
}

// Red matches the banner that shows a runtime error.
func Red(c color.RGBA) bool { return c.R > 100 && c.G < 40 }

// Find returns the smallest rectangle that holds every matching pixel. It is empty if there is none.
func Find(picture image.Image, matches func(color.RGBA) bool) (found image.Rectangle) {
	bounds := picture.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if matches(rgbaAt(picture, x, y)) {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return found
}

// Centre is the middle of a rectangle.
func Centre(box image.Rectangle) image.Point { return box.Min.Add(box.Max).Div(2) }

// Changed is the fraction of pixels that differ between two pictures of one size.
func Changed(a, b image.Image) float64 {
	bounds, count := a.Bounds(), 0
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if rgbaAt(a, x, y) != rgbaAt(b, x, y) {
				count++
			}
		}
	}
	return float64(count) / float64(bounds.Dx()*bounds.Dy())
}

func rgbaAt(picture image.Image, x, y int) color.RGBA {
	if direct, isRGBA := picture.(*image.RGBA); isRGBA { // spares an allocation for each pixel
		return direct.RGBAAt(x, y)
	}
	return color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
}
