package frame

import "odin-computerd/internal/geom"

// Changed reports whether any pixel of area, clipped to the frames, differs.
// Frames of different sizes have changed.
func Changed(a, b *Frame, area geom.Rect) bool {
	if a.size != b.size {
		return true
	}
	area = area.Intersect(a.size.Rect())
	for y := area.Y; y < area.Y+area.Height; y++ {
		if !shareRow(a, b, y) && !sameColors(a.row(area.X, y, area.Width), b.row(area.X, y, area.Width)) {
			return true
		}
	}
	return false
}

func shareRow(a, b *Frame, y int) bool {
	return a.strips[y/stripRows].id == b.strips[y/stripRows].id
}

// distanceAt returns how far pixel p differs in two frames of one size, and 0
// if it lies off them.
func distanceAt(a, b *Frame, p geom.Point) int {
	if !a.size.Rect().Contains(p) || shareRow(a, b, p.Y) {
		return 0
	}
	return colorDistance(a.row(p.X, p.Y, 1), b.row(p.X, p.Y, 1))
}

// colorDistance returns the largest difference in a channel of two pixels.
func colorDistance(a, b []byte) int {
	return max(abs(int(a[0])-int(b[0])), abs(int(a[1])-int(b[1])), abs(int(a[2])-int(b[2])))
}

func abs(n int) int { return max(n, -n) }
