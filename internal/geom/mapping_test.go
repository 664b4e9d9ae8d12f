package geom

import "testing"

var mappings = []Mapping{
	{Rect{0, 0, 1280, 800}, Size{1280, 800}},
	{Rect{0, 0, 3840, 2160}, Size{1430, 804}},
	{Rect{-1920, 37, 1001, 333}, Size{1000, 332}},
	{Rect{5, 5, 99, 7}, Size{1, 1}},
}

func TestPicturePixelMapsIntoTheAreaAndBack(t *testing.T) {
	for _, m := range mappings {
		// The axes are independent, so one walk along both covers every pixel.
		for i := range max(m.Picture.Width, m.Picture.Height) {
			p := Point{i % m.Picture.Width, i % m.Picture.Height}
			shown, at := m.RectToArea(Around(p, 0)), m.ToArea(p)
			if !m.Area.Covers(shown) || !shown.Contains(at) || m.ToPicture(at) != p || !m.RectToPicture(shown).Contains(p) {
				t.Fatalf("%v: %v shows %v, maps to %v and back to %v", m, p, shown, at, m.ToPicture(at))
			}
		}
	}
}

func TestPointOffTheAreaIsOffThePicture(t *testing.T) {
	for _, m := range mappings {
		a := m.Area
		for _, p := range []Point{{a.X - 1, a.Y}, {a.X, a.Y - 1}, {a.X + a.Width, a.Y}, {a.X, a.Y + a.Height}} {
			if got := m.ToPicture(p); m.Picture.Rect().Contains(got) {
				t.Errorf("%v: %v maps to %v", m, p, got)
			}
		}
	}
}
