package frame

import (
	"runtime"
	"testing"
	"weak"

	"pgregory.net/rapid"

	"odin-computerd/internal/geom"
)

func TestNewSharesUnchangedStrips(t *testing.T) {
	size := geom.Size{Width: 7, Height: 35}
	screen, stride := blankScreen(size), size.Width*bgrxBytes
	first := New(capture(screen, 0), size, nil)
	same := New(capture(screen, 255), size, first)
	screen.Set(6, 34, grey(254))
	touched := New(capture(screen, 0), size, same)
	turned := New(capture(screen, 0), geom.Size{Width: 35, Height: 7}, touched)
	got := [...]int{first.FreshBytes(), same.FreshBytes(), touched.FreshBytes(), turned.FreshBytes()}
	// The first frame's second strip repeats its first.
	if want := [...]int{(35 - stripRows) * stride, 0, 3 * stride, 35 * stride}; got != want {
		t.Errorf("fresh bytes are %v, want %v", got, want)
	}
}

func TestNewCopiesTheBuffer(t *testing.T) {
	size := geom.Size{Width: 8, Height: 20}
	screen := noiseScreen(size, 1)
	buffer := capture(screen, 0)
	f := New(buffer, size, nil)
	clear(buffer)
	if Changed(f, frameOf(screen, nil), size.Rect()) {
		t.Error("the frame changed with its buffer")
	}
}

func TestReplacedPixelsAreNotKeptAlive(t *testing.T) {
	var e Encoder
	size := geom.Size{Width: 64, Height: 64}
	screen := noiseScreen(size, 1)
	f := frameOf(screen, nil)
	e.PNG(f, size.Rect(), size)
	old := weak.Make(&f.strips[0].bgrx[0])
	screen.Set(0, 0, grey(0))
	f = frameOf(screen, f)
	runtime.GC()
	if old.Value() != nil {
		t.Error("the old strip is still reachable")
	}
	runtime.KeepAlive(f)
	runtime.KeepAlive(&e)
}

func TestChangedSeesOneBitInsideTheAreaOnly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		screen := drawScreen(t)
		size := sizeOf(screen)
		before := frameOf(screen, nil)
		p := drawArea(t, size).Center()
		screen.Pix[screen.PixOffset(p.X, p.Y)+rapid.IntRange(0, 2).Draw(t, "channel")] ^= 1
		area := drawArea(t, geom.Size{Width: size.Width + 20, Height: size.Height + 20}).Moved(-10, -10)
		for _, previous := range []*Frame{before, nil} {
			if got := Changed(before, frameOf(screen, previous), area); got != area.Contains(p) {
				t.Fatalf("got %v for %v in %v", got, p, area)
			}
		}
	})
}

func TestAnotherSizeHasChanged(t *testing.T) {
	a := frameOf(blankScreen(geom.Size{Width: 9, Height: 9}), nil)
	b := frameOf(blankScreen(geom.Size{Width: 9, Height: 8}), a)
	if !Changed(a, b, geom.Rect{}) || !ChangedAround(a, b, geom.Point{}) || !PathChanged(a, b, nil) {
		t.Error("frames of different sizes passed as unchanged")
	}
}

func TestFit(t *testing.T) {
	size := func(width, height int) geom.Size { return geom.Size{Width: width, Height: height} }
	cases := []struct {
		size            geom.Size
		maxEdge, pixels int
		want            geom.Size
	}{
		{laptop, 1568, 1150000, laptop},
		{laptop, 1280, 1280 * 800, laptop},
		{laptop, 640, 1150000, size(640, 400)},
		{fourK, 1568, 1150000, size(1430, 804)},
		{size(2160, 3840), 1568, 1150000, size(804, 1430)},
		{size(5000, 1), 100, 1150000, size(100, 1)},
		{size(5000, 1), 1568, 10, size(10, 1)},
		{laptop, 0, 0, size(1, 1)},
	}
	for _, c := range cases {
		if got := Fit(c.size, c.maxEdge, c.pixels); got != c.want {
			t.Errorf("Fit(%v, %d, %d) = %v, want %v", c.size, c.maxEdge, c.pixels, got, c.want)
		}
	}
}
