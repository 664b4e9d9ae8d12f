package frame

import (
	"bytes"
	"image/color"
	"testing"

	"pgregory.net/rapid"
)

func TestAverageFilterIsThatOfTheSpecification(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rgbBytes * rapid.IntRange(1, 20).Draw(t, "width")
		line := rapid.SliceOfN(rapid.Byte(), length, length)
		row, above := line.Draw(t, "row"), line.Draw(t, "above")
		want, padded := make([]byte, length), append(make([]byte, rgbBytes), row...)
		for i := range want {
			want[i] = row[i] - byte((int(padded[i])+int(above[i]))/2)
		}
		if subtractAverage(row, above); !bytes.Equal(row, want) {
			t.Fatalf("got %v, want %v", row, want)
		}
	})
}

// Coded without a search for repeats, as a photograph is, it would take 450 kB.
func TestAGradientStaysSmall(t *testing.T) {
	screen := blankScreen(laptop)
	for i := range laptop.Width * laptop.Height {
		x, y := i%laptop.Width, i/laptop.Width
		screen.SetRGBA(x, y, color.RGBA{byte(x / 5), byte(y / 4), byte((x + y) / 9), 255})
	}
	if file := new(Encoder).PNG(frameOf(screen, nil), laptop.Rect(), laptop); len(file) > 50_000 {
		t.Fatalf("it takes %d bytes", len(file))
	}
}
