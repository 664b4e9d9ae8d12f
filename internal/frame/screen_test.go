package frame

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"odin-computerd/internal/geom"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed afterwards.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

var (
	laptop = geom.Size{Width: 1280, Height: 800}
	fourK  = geom.Size{Width: 3840, Height: 2160}
)

func grey(level uint8) color.RGBA { return color.RGBA{level, level, level, 255} }

func bounds(r geom.Rect) image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

func sizeOf(screen image.Image) geom.Size {
	return geom.Size{Width: screen.Bounds().Dx(), Height: screen.Bounds().Dy()}
}

func fill(screen *image.RGBA, r image.Rectangle, c color.Color) {
	draw.Draw(screen, r, image.NewUniform(c), image.Point{}, draw.Src)
}

func copyOf(picture image.Image) *image.RGBA {
	screen := image.NewRGBA(bounds(sizeOf(picture).Rect()))
	draw.Draw(screen, screen.Rect, picture, picture.Bounds().Min, draw.Src)
	return screen
}

func blankScreen(size geom.Size) *image.RGBA {
	screen := image.NewRGBA(bounds(size.Rect()))
	fill(screen, screen.Rect, color.White)
	return screen
}

func noiseScreen(size geom.Size, seed uint64) *image.RGBA {
	screen, random := blankScreen(size), rand.New(rand.NewPCG(seed, 0))
	for i := range screen.Pix {
		if i%4 != 3 {
			screen.Pix[i] = byte(random.Uint32())
		}
	}
	return screen
}

// photoScreen has shading at several scales, and a sensor's grain.
func photoScreen(size geom.Size) *image.RGBA {
	screen, random := blankScreen(size), rand.New(rand.NewPCG(1, 0))
	for y := range size.Height {
		for x := range size.Width {
			u, v := float64(x), float64(y)
			light := 128 + 55*math.Sin(u/83+v/140) + 25*math.Sin(v/9+3*math.Sin(u/31)) + 6*random.Float64()
			tint := 30 * math.Sin(u/200-v/60)
			screen.SetRGBA(x, y, color.RGBA{byte(light + tint), byte(light), byte(light - tint), 255})
		}
	}
	return screen
}

// penOn returns a pen for small antialiased text.
func penOn(t failer, screen *image.RGBA) *font.Drawer {
	t.Helper()
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatalf("parse the font: %v", err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 14, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		t.Fatalf("size the font: %v", err)
	}
	return &font.Drawer{Dst: screen, Src: image.NewUniform(grey(30)), Face: face}
}

func textScreen(t failer, size geom.Size) *image.RGBA {
	t.Helper()
	words := []string{"the", "monitor", "shows", "a", "Window", "with", "42", "files,", "and", "every", "key", "is", "up."}
	screen, random := blankScreen(size), rand.New(rand.NewPCG(1, 0))
	pen := penOn(t, screen)
	for y := 16; y < size.Height; y += 18 {
		for pen.Dot = fixed.P(4, y); pen.Dot.X.Round() < size.Width-60; {
			pen.DrawString(words[random.IntN(len(words))] + " ")
		}
	}
	return screen
}

// capture returns screen as a capture buffer, with unused in the spare bytes.
func capture(screen *image.RGBA, unused byte) []byte {
	bgrx := bytes.Clone(screen.Pix)
	for i := 0; i < len(bgrx); i += bgrxBytes {
		bgrx[i], bgrx[i+2], bgrx[i+3] = bgrx[i+2], bgrx[i], unused
	}
	return bgrx
}

// frameOf gives each frame in a chain other unused bytes.
func frameOf(screen *image.RGBA, previous *Frame) *Frame {
	return New(capture(screen, byte(lastStripID.Load())), sizeOf(screen), previous)
}

func decodePNG(t failer, file []byte) *image.RGBA {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("decode the PNG: %v", err)
	}
	return copyOf(picture)
}

// difference returns the largest and the mean difference in a byte.
func difference(t failer, got, want *image.RGBA) (largest int, mean float64) {
	t.Helper()
	if got.Rect != want.Rect {
		t.Fatalf("the picture is %v, want %v", got.Rect, want.Rect)
	}
	total := 0
	for i := range got.Pix {
		d := abs(int(got.Pix[i]) - int(want.Pix[i]))
		largest, total = max(largest, d), total+d
	}
	return largest, float64(total) / float64(len(got.Pix))
}
