package frame

import (
	"image"
	"testing"

	"odin-computerd/internal/geom"
)

// eachScreen runs a benchmark on text and on a photograph, small and scaled.
func eachScreen(b *testing.B, run func(b *testing.B, bgrx []byte, size, out geom.Size)) {
	screens := []struct {
		name string
		draw func() *image.RGBA
	}{
		{"text", func() *image.RGBA { return textScreen(b, laptop) }},
		{"photo", func() *image.RGBA { return photoScreen(laptop) }},
		{"text4K", func() *image.RGBA { return textScreen(b, fourK) }},
		{"photo4K", func() *image.RGBA { return photoScreen(fourK) }},
	}
	for _, s := range screens {
		b.Run(s.name, func(b *testing.B) {
			screen := s.draw()
			b.ReportAllocs()
			run(b, capture(screen, 0), sizeOf(screen), Fit(sizeOf(screen), 1568, 1150000))
		})
	}
}

func BenchmarkSmallChange(b *testing.B) {
	eachScreen(b, func(b *testing.B, bgrx []byte, size, out geom.Size) {
		var e Encoder
		f := New(bgrx, size, nil)
		e.PNG(f, size.Rect(), out)
		for b.Loop() {
			bgrx[(300*size.Width+500)*bgrxBytes]++
			f = New(bgrx, size, f)
			e.PNG(f, size.Rect(), out)
		}
	})
}

func BenchmarkWholeScreen(b *testing.B) {
	eachScreen(b, func(b *testing.B, bgrx []byte, size, out geom.Size) {
		var e Encoder
		var file []byte
		for b.Loop() {
			file = e.PNG(New(bgrx, size, nil), size.Rect(), out)
		}
		b.ReportMetric(float64(len(file))/1000, "kB/file")
	})
}

func BenchmarkJPEG(b *testing.B) {
	eachScreen(b, func(b *testing.B, bgrx []byte, size, out geom.Size) {
		var e Encoder
		var file []byte
		f := New(bgrx, size, nil)
		for b.Loop() {
			file = e.JPEG(f, size.Rect(), out, 0)
		}
		b.ReportMetric(float64(len(file))/1000, "kB/file")
	})
}
