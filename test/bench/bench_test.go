// Package bench_test times the product, through its HTTP API, beside other
// tools on the same desktop in the same run. Each row checks its result. Run it
// with `make bench` on a quiet machine.
package bench_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/kbinani/screenshot"

	"odin-computerd/test/rig"
)

const rounds = 41

var prose = strings.Repeat("Pack my box with five dozen liquor jugs, 12 at a time. ", 60)

// timings holds each contender's times, ours under "odin".
type timings map[string][]time.Duration

func (all timings) time(name string, work func()) {
	start := time.Now()
	work()
	all[name] = append(all[name], time.Since(start))
}

func (all timings) percentile(name string, percent int) float64 {
	sorted := slices.Sorted(slices.Values(all[name]))
	return sorted[(len(sorted)-1)*percent/100].Seconds() * 1000
}

func (all timings) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	ours := all.percentile("odin", 50)
	b.ReportMetric(all.percentile("odin", 95), "odin-p95-ms")
	for name := range all {
		b.ReportMetric(all.percentile(name, 50), name+"-ms")
		if name != "odin" {
			b.ReportMetric(all.percentile(name, 50)/ours, name+"/odin")
		}
	}
}

// run starts a tool directly, so that no shell is counted against it.
func run(b *testing.B, desk *rig.Desktop, argv ...string) { rig.Must(b, desk.Command(argv...).Run()) }

func samePixels(a, b image.Image) bool {
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			r1, g1, b1, _ := a.At(x, y).RGBA()
			if r2, g2, b2, _ := b.At(x, y).RGBA(); r1 != r2 || g1 != g2 || b1 != b2 {
				return false
			}
		}
	}
	return a.Bounds() == b.Bounds()
}

func BenchmarkObserveAfterASmallChange(b *testing.B) {
	d, seen, desk, receiver := rig.Attached(b, nil)
	b.Setenv("DISPLAY", desk.Display)
	xgb.Logger.SetOutput(io.Discard) // it remarks on the missing Xauthority at every capture
	d.Do(seen, rig.Type(prose[:1200]))
	all := timings{}
	for i := range rounds {
		desk.Shell("xdotool key x")
		rig.Eventually(b, "the key", 1201+i, func() int { return len(receiver.Received().Text("notes")) })
		// Asking the product whether the screen is still would warm its cache.
		time.Sleep(150 * time.Millisecond)
		all.time("odin", func() { seen = d.Observe() })
		var independent *image.RGBA
		all.time("kbinani", func() {
			var err error
			independent, err = screenshot.Capture(0, 0, seen.Width, seen.Height)
			rig.Must(b, err)
			rig.Must(b, png.Encode(new(bytes.Buffer), independent))
		})
		all.time("scrot", func() { run(b, desk, "scrot", "--overwrite", filepath.Join(desk.Dir, "shot.png")) })
		rig.Equal(b, "the picture is the screen", samePixels(seen.Picture(b), independent), true)
	}
	all.report(b)
}

func BenchmarkClickToAPictureOfItsEffect(b *testing.B) {
	d, seen, desk, receiver := rig.Attached(b, nil)
	at, all := seen.At(100, 50, obj{"op": "click"}), timings{}
	for i := range rounds {
		rig.Eventually(b, "the pad", "red", func() string {
			seen = d.AwaitPad()
			return seen.PadColour(b)
		})
		all.time("odin", func() { seen = d.Do(seen, at) })
		rig.Equal(b, "the pad after our click", seen.PadColour(b), "blue")
		all.time("xdotool+scrot", func() {
			run(b, desk, "xdotool", "mousemove", fmt.Sprint(at["x"]), fmt.Sprint(at["y"]), "click", "1")
			run(b, desk, "scrot", "--overwrite", filepath.Join(desk.Dir, "shot.png"))
		})
		rig.Eventually(b, "clicks", 2*(i+1), func() int { return len(receiver.Received().Clicks()) })
	}
	all.report(b)
}

func BenchmarkTypeAThousandCharacters(b *testing.B) {
	d, _, desk, receiver := rig.Attached(b, nil)
	text, all := prose[:1000], timings{}
	for range 3 {
		for name, send := range map[string]func(*rig.Reply){
			"odin":    func(seen *rig.Reply) { d.Do(seen, rig.Type(text)) },
			"xdotool": func(*rig.Reply) { run(b, desk, "xdotool", "type", text) },
		} {
			seen := d.Do(d.Observe(), rig.Key("ctrl+a"), rig.Key("BackSpace"))
			all.time(name, func() { send(seen) })
			rig.Eventually(b, "text", text, func() string { return receiver.Received().Text("notes") })
		}
	}
	all.report(b)
}

func BenchmarkColdStartToMousepadsFirstPicture(b *testing.B) {
	d, all := rig.Serve(b, nil), timings{}
	for range 11 {
		var seen *rig.Reply
		all.time("odin", func() { seen = d.Start("mousepad") })
		rig.Equal(b, "the focused window", seen.Focused().Class, "Mousepad")
		d.Session("stop")
	}
	all.report(b)
}
