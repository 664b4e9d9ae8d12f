package screencopy

import (
	"encoding/binary"
	"slices"
	"testing"

	"odin-computerd/internal/geom"
)

func fourLetters(letters string) uint32 { return binary.LittleEndian.Uint32([]byte(letters)) }

func converted(t *testing.T, buffer []byte, s shape, o orientation) []byte {
	t.Helper()
	p, err := s.packing()
	if err != nil {
		t.Fatal(err)
	}
	picture := make([]byte, 4*s.size.Width*s.size.Height)
	convert(picture, buffer, s, p, o)
	return picture
}

// The bytes follow drm_fourcc.h, for red 0xc0, green 0x80 and blue 0x40.
func TestEveryFormatGivesTheSameColour(t *testing.T) {
	for format, pixel := range map[uint32][]byte{
		formatXRGB: {0x40, 0x80, 0xc0, 0}, formatARGB: {0x40, 0x80, 0xc0, 0xff},
		fourLetters("XB24"): {0xc0, 0x80, 0x40, 0}, fourLetters("AB24"): {0xc0, 0x80, 0x40, 0xff},
		fourLetters("RX24"): {0, 0x40, 0x80, 0xc0}, fourLetters("RA24"): {0xff, 0x40, 0x80, 0xc0},
		fourLetters("BX24"): {0, 0xc0, 0x80, 0x40}, fourLetters("BA24"): {0xff, 0xc0, 0x80, 0x40},
		fourLetters("RG24"): {0x40, 0x80, 0xc0}, fourLetters("BG24"): {0xc0, 0x80, 0x40},
		fourLetters("XR30"): {0x01, 0x09, 0x38, 0x30}, fourLetters("AR30"): {0x01, 0x09, 0x38, 0xf0},
		fourLetters("XB30"): {0x03, 0x0b, 0x18, 0x10}, fourLetters("AB30"): {0x03, 0x0b, 0x18, 0xd0},
	} {
		got := converted(t, pixel, shape{format, geom.Size{Width: 1, Height: 1}, len(pixel)}, orientation{})
		if !slices.Equal(got[:3], []byte{0x40, 0x80, 0xc0}) {
			t.Errorf("format %#x gives % x", format, got)
		}
	}
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	// Two padded rows, abc and def.
	buffer := []byte("a...b...c...????d...e...f...????")
	for o, want := range map[orientation]string{
		{0, false}: "abcdef", {1, false}: "daebfc", {2, false}: "fedcba", {3, false}: "cfbead",
		{4, false}: "cbafed", {5, false}: "adbecf", {6, false}: "defabc", {7, false}: "fcebda",
		{0, true}: "defabc", {1, true}: "adbecf", {6, true}: "abcdef",
	} {
		got := ""
		for pixel := range slices.Chunk(converted(t, buffer, shape{formatXRGB, geom.Size{Width: 3, Height: 2}, 16}, o), 4) {
			got += string(pixel[0])
		}
		if got != want {
			t.Errorf("%+v gives %s, want %s", o, got, want)
		}
	}
}

func TestABufferThatCannotBeReadIsRefused(t *testing.T) {
	size := geom.Size{Width: 10, Height: 10}
	for name, s := range map[string]shape{
		"an unknown format": {fourLetters("NV12"), size, 40},
		"short rows":        {formatXRGB, size, 39},
		"huge rows":         {formatXRGB, size, 1 << 30},
		"no pixels":         {},
		"too many pixels":   {formatXRGB, geom.Size{Width: 10, Height: 1 << 20}, 40},
	} {
		if _, err := s.packing(); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
