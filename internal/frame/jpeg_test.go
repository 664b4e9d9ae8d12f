package frame

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"

	"pgregory.net/rapid"

	"odin-computerd/internal/geom"
)

func decodeJPEG(t failer, file []byte) *image.RGBA {
	t.Helper()
	picture, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("decode the JPEG: %v", err)
	}
	return copyOf(picture)
}

func TestJPEGIsCloseToTheSource(t *testing.T) {
	screen := photoScreen(geom.Size{Width: 150, Height: 120})
	f := frameOf(screen, nil)
	rapid.Check(t, func(t *rapid.T) {
		area := drawArea(t, f.Size())
		divisor := rapid.IntRange(1, 3).Draw(t, "divisor")
		out := geom.Size{Width: max(1, area.Width/divisor), Height: max(1, area.Height/divisor)}
		got := decodeJPEG(t, new(Encoder).JPEG(f, area, out, 0))
		if _, mean := difference(t, got, areaAverage(screen, area, out)); mean > 3 {
			t.Fatalf("off by %.1f on average", mean)
		}
	})
}

func TestJPEGLosesOnlyTheQualityThatItMust(t *testing.T) {
	var e Encoder
	size := geom.Size{Width: 200, Height: 150}
	f := frameOf(noiseScreen(size, 1), nil)
	good := len(e.JPEG(f, size.Rect(), size, 0))
	for _, limit := range []int{good, good - 1, good / 2, good / 4} {
		file := e.JPEG(f, size.Rect(), size, limit)
		if len(file) > limit || len(file) < limit*9/10 || sizeOf(decodeJPEG(t, file)) != size {
			t.Errorf("%d bytes for a limit of %d", len(file), limit)
		}
	}
	if file := e.JPEG(f, size.Rect(), size, 1); len(file) > good/8 || sizeOf(decodeJPEG(t, file)) != size {
		t.Errorf("%d bytes for a limit that nothing meets", len(file))
	}
}
