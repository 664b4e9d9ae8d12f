package geom

import "math"

// Mapping relates a picture to the area that it shows, which may be larger.
type Mapping struct {
	Area    Rect
	Picture Size
}

// ToArea returns the pixel under the middle of the picture's pixel p.
func (m Mapping) ToArea(p Point) Point {
	return Point{
		m.Area.X + middle(p.X, m.Picture.Width, m.Area.Width),
		m.Area.Y + middle(p.Y, m.Picture.Height, m.Area.Height),
	}
}

// ToPicture returns the picture's pixel that shows p. It lies off the picture
// when p lies off the area.
func (m Mapping) ToPicture(p Point) Point {
	return Point{
		middle(p.X-m.Area.X, m.Area.Width, m.Picture.Width),
		middle(p.Y-m.Area.Y, m.Area.Height, m.Picture.Height),
	}
}

// RectToArea returns the part of the area that the picture's r shows.
func (m Mapping) RectToArea(r Rect) Rect {
	return rescale(r, m.Picture, m.Area.Size()).Moved(m.Area.X, m.Area.Y)
}

// RectToPicture returns the part of the picture that shows r.
func (m Mapping) RectToPicture(r Rect) Rect {
	return rescale(r.Moved(-m.Area.X, -m.Area.Y), m.Area.Size(), m.Picture)
}

func middle(at, from, to int) int {
	return int(math.Floor((float64(at) + 0.5) * float64(to) / float64(from)))
}

// rescale rounds outwards, so that no pixel of r is lost.
func rescale(r Rect, from, to Size) Rect {
	x, width := span(r.X, r.Width, from.Width, to.Width)
	y, height := span(r.Y, r.Height, from.Height, to.Height)
	return Rect{x, y, width, height}
}

func span(start, length, from, to int) (int, int) {
	first := int(math.Floor(float64(start*to) / float64(from)))
	return first, int(math.Ceil(float64((start+length)*to)/float64(from))) - first
}
