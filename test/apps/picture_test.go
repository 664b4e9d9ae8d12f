package apps

import (
	"image"
	"image/color"

	"odin-computerd/test/rig"
)

func rgb(c color.Color) (red, green, blue int) {
	r, g, b, _ := c.RGBA()
	return int(r >> 8), int(g >> 8), int(b >> 8)
}

func isWhite(c color.Color) bool {
	r, g, b := rgb(c)
	return min(r, g, b) == 255
}

func isBlack(c color.Color) bool {
	r, g, b := rgb(c)
	return max(r, g, b) == 0
}

func areaOf(r rig.Rect) image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

func isRed(c color.Color) bool {
	r, g, b := rgb(c)
	return r > max(g, b)+100
}

func isGreen(c color.Color) bool {
	r, g, b := rgb(c)
	return g > max(r, b)+40
}

// find returns the box around an area's matching pixels, and their number.
func find(area image.Rectangle, matches func(x, y int) bool) (box image.Rectangle, count int) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if matches(x, y) {
				box, count = box.Union(image.Rect(x, y, x+1, y+1)), count+1
			}
		}
	}
	return box, count
}

// whiteAround returns the white sheet that holds p, by walking out from it.
func whiteAround(picture image.Image, p image.Point) image.Rectangle {
	edge := func(step image.Point) image.Point {
		at := p
		for at.Add(step).In(picture.Bounds()) && isWhite(picture.At(at.X+step.X, at.Y+step.Y)) {
			at = at.Add(step)
		}
		return at
	}
	return image.Rect(edge(image.Pt(-1, 0)).X, edge(image.Pt(0, -1)).Y, edge(image.Pt(1, 0)).X+1, edge(image.Pt(0, 1)).Y+1)
}

func middle(area image.Rectangle) image.Point { return area.Min.Add(area.Max).Div(2) }
