// Package geom holds points and rectangles. It stands in for the standard
// library's, which would pull image code into the guardian.
package geom

// Point is a pixel's position.
type Point struct {
	X int `json:"x" required:"true"`
	Y int `json:"y" required:"true"`
}

// Size is an extent in pixels.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Rect is an area of pixels, with X and Y at its top left corner.
type Rect struct {
	X      int `json:"x" required:"true"`
	Y      int `json:"y" required:"true"`
	Width  int `json:"width" required:"true"`
	Height int `json:"height" required:"true"`
}

// Around returns the square that reaches radius pixels from p each way.
func Around(p Point, radius int) Rect {
	return Rect{p.X - radius, p.Y - radius, 2*radius + 1, 2*radius + 1}
}

// Rect returns the area of this size at the origin.
func (s Size) Rect() Rect { return Rect{0, 0, s.Width, s.Height} }

// Size returns the extent of r.
func (r Rect) Size() Size { return Size{r.Width, r.Height} }

// Empty reports whether r holds no pixel.
func (r Rect) Empty() bool { return r.Width <= 0 || r.Height <= 0 }

// Center returns the pixel in the middle of r.
func (r Rect) Center() Point { return Point{r.X + r.Width/2, r.Y + r.Height/2} }

// Moved returns r shifted by dx and dy.
func (r Rect) Moved(dx, dy int) Rect { return Rect{r.X + dx, r.Y + dy, r.Width, r.Height} }

// Contains reports whether p is one of r's pixels.
func (r Rect) Contains(p Point) bool {
	return p.X >= r.X && p.Y >= r.Y && p.X < r.X+r.Width && p.Y < r.Y+r.Height
}

// Covers reports whether inner has pixels and all of them are in r.
func (r Rect) Covers(inner Rect) bool { return !inner.Empty() && r.Intersect(inner) == inner }

// Intersect returns the pixels that both hold, or the zero Rect.
func (r Rect) Intersect(other Rect) Rect {
	x, y := max(r.X, other.X), max(r.Y, other.Y)
	common := Rect{x, y, min(r.X+r.Width, other.X+other.Width) - x, min(r.Y+r.Height, other.Y+other.Height) - y}
	if common.Empty() {
		return Rect{}
	}
	return common
}

// Union returns the smallest rectangle that holds the pixels of both.
func (r Rect) Union(other Rect) Rect {
	if r.Empty() {
		return other
	}
	if other.Empty() {
		return r
	}
	x, y := min(r.X, other.X), min(r.Y, other.Y)
	return Rect{x, y, max(r.X+r.Width, other.X+other.Width) - x, max(r.Y+r.Height, other.Y+other.Height) - y}
}
