package apps

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"io"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// linesOf returns the text of each outermost element of that name as a line.
func linesOf(t *testing.T, document io.Reader, element string) string {
	t.Helper()
	var text strings.Builder
	for decoder, depth := xml.NewDecoder(document), 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return strings.TrimSuffix(text.String(), "\n")
		}
		rig.Must(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			if depth > 0 || token.Name.Local == element {
				depth++
				text.WriteString(map[string]string{"tab": "\t", "s": " "}[token.Name.Local])
			}
		case xml.EndElement:
			if depth == 1 {
				text.WriteByte('\n')
			}
			depth = max(0, depth-1)
		case xml.CharData:
			if depth > 0 {
				text.Write(token)
			}
		}
	}
}

// beginText puts a caret on Inkscape's page, which is in the middle of its window.
func beginText(c rig.Client, seen *rig.Reply) *rig.Reply {
	c.T.Helper()
	return c.Do(seen, rig.Key("t"), rig.Obj{"op": "click", "x": seen.Width / 2, "y": seen.Height / 2})
}

func TestInkscapeSavesTypedText(t *testing.T) {
	c, seen := open(t, "inkscape")
	const text = "Café <À> & \"e\u0301\" 1+2\n日本語 한국어 🙂 end"
	seen = c.Do(beginText(c, seen), rig.Type(text))
	requireText(t, linesOf(t, bytes.NewReader(save(c, seen, "text.svg")), "tspan"), text)
}

// Inkscape's text is too small to judge until it is zoomed, and has no colour.
func TestInkscapeDrawsGlyphs(t *testing.T) {
	c, seen := open(t, "inkscape")
	for char, aspect := range map[string][2]float64{"一": {5, 50}, "😀": {0.9, 1.1}} {
		seen = c.Do(beginText(c, seen), rig.Type(char), rig.Key("F1"), rig.Key("3"), rig.Key("Escape"))
		var canvas image.Rectangle
		for _, element := range c.Observe(rig.Obj{"elements": true}).Elements {
			if area := areaOf(element.Bounds); element.Role == "drawing area" && area.Dx()*area.Dy() > canvas.Dx()*canvas.Dy() {
				canvas = area
			}
		}
		rig.Eventually(t, "the ink has the shape of "+char, true, func() bool {
			seen = c.Observe()
			picture := seen.Picture(t)
			ink, _ := find(canvas, func(x, y int) bool { return isBlack(picture.At(x, y)) })
			ratio := float64(ink.Dx()) / float64(ink.Dy())
			return ratio > aspect[0] && ratio < aspect[1]
		})
		seen = c.Do(seen, rig.Key("ctrl+a"), rig.Key("Delete"))
	}
}

func TestWriterSavesTextAsTyped(t *testing.T) {
	text := strings.Join([]string{
		// Writer takes emoji and Return by other routes than letters, and must keep their order.
		"Café À ñ e\u0301 日本語 中文 한국어 🙂 " + family + " 🇩🇪 ❤\ufe0f\tend",
		"teh start. lower \"straight\" it's a - b -- c (c) 1/2 1st TWo i *bold* _under_ www.example.org ...",
		"1. no list", "- nor this", "---", "extraordinary", "extra", "Janu", "a🙂b🙂c 🙂",
		distinct('一', 2) + "last",
	}, "\n")
	quietAndBusy(t, func(t *testing.T) {
		c, seen := open(t, "writer")
		file := save(c, c.Do(seen, rig.Type(text)), "text.odt")
		archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
		rig.Must(t, err)
		content, err := archive.Open("content.xml")
		rig.Must(t, err)
		requireText(t, linesOf(t, content, "p"), text)
	})
}
