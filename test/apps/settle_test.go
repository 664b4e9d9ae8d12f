package apps

import (
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"net/http"
	"net/http/httptest"
	"testing"

	"odin-computerd/test/rig"
)

// livelyPage has a pad that turns red or green after 0.3 s of work in the renderer.
// The key s shows a spinner and a GIF beside it, and a ball on a canvas.
const livelyPage = `<!doctype html><meta charset="utf-8"><title>Lively</title>
<style>body * { position: absolute } @keyframes turn { to { transform: rotate(1turn) } }</style>
<div id="pad" style="left: 0; top: 0; width: 300px; height: 200px; background: #f00" onclick="flip()">Pad</div>
<div id="moving" style="left: 0; top: 0" hidden>
<div style="left: 308px; top: 40px; width: 24px; height: 24px; border: 5px solid #ccc; border-top-color: #000; border-radius: 50%;
 animation: turn 1s linear infinite"></div>
<img src="/busy.gif" style="left: 304px; top: 140px"><canvas id="court" width="300" height="40" style="left: 500px; top: 300px"></canvas>
</div>
<script>
let flips = 0;
function flip() {
  for (const end = Date.now() + 300; Date.now() < end;);
  pad.style.background = ++flips % 2 ? "#0f0" : "#f00";
}
function roll(now) {
  const pen = court.getContext("2d");
  pen.clearRect(0, 0, 300, 40);
  pen.fillRect(Math.abs(now / 20 % 540 - 270), 5, 30, 30);
  requestAnimationFrame(roll);
}
onkeydown = event => { if (event.key == "s") { moving.hidden = false; requestAnimationFrame(roll); } };
</script>`

func livelySite(t *testing.T) *httptest.Server {
	var busy gif.GIF
	for _, shade := range []uint8{0, 80, 160, 240} {
		busy.Image = append(busy.Image, image.NewPaletted(image.Rect(0, 0, 32, 32), color.Palette{color.Gray{Y: shade}}))
		busy.Delay = append(busy.Delay, 10)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy.gif" {
			_ = gif.EncodeAll(w, &busy) // the browser may have gone
			return
		}
		fmt.Fprint(w, livelyPage)
	}))
	t.Cleanup(site.Close)
	return site
}

func TestChromiumsSettledPicturesShowTheEffect(t *testing.T) {
	site := livelySite(t)
	c := overHTTP(t, rig.Serve(t, rig.Obj{"network_allow": []string{hostOf(site)}}))
	c.Start("chromium")
	browse(c, site.URL, "Lively")
	var pad image.Rectangle
	rig.Eventually(t, "the pad's width", 300, func() int {
		picture := c.Observe().Picture(t)
		pad, _ = find(picture.Bounds(), func(x, y int) bool {
			red, green, blue := rgb(picture.At(x, y))
			return red == 255 && green+blue == 0
		})
		return pad.Dx()
	})
	green := false
	showsFlip := func(seen *rig.Reply) bool { return isGreen(seen.Picture(t).At(middle(pad).X, middle(pad).Y)) == green }
	clicks := func(t *testing.T) (settled int) {
		c := c
		c.T = t
		for _, y := range []int{57, 156, 57} { // beside the spinner, and beside the GIF
			green = !green
			if seen := c.Do(c.Observe(), rig.Obj{"op": "click", "x": pad.Max.X - 5, "y": pad.Min.Y + y}); seen.Settled {
				rig.Equal(t, "a settled picture shows the effect", showsFlip(seen), true)
				settled++
			}
			rig.Eventually(t, "the click has its effect", true, func() bool { return showsFlip(c.Observe()) })
		}
		return settled
	}
	changes := func(keys string) string {
		page := rig.Obj{"x": pad.Min.X, "y": pad.Min.Y, "width": 900, "height": 400}
		expect := rig.Obj{"type": "region_changed", "region": page, "timeout_ms": 1500}
		return c.ActWith(c.Observe(), rig.Obj{"expect": expect}, rig.Key(keys)).Status
	}

	t.Run("still", func(t *testing.T) { quietAndBusy(t, func(t *testing.T) { clicks(t) }) })
	rig.Equal(t, "with animations that the act starts", changes("s"), "executed")
	rig.Eventually(t, "an act's picture is settled", true, func() bool { return c.Do(c.Observe(), rig.Wait(500)).Settled })
	// A browser that is starved of processor time stalls its animations, and one that stops is a change.
	rig.Eventually(t, "with animations that were there", "not_satisfied", func() string { return changes("a") })
	rig.Equal(t, "some click's picture is settled", clicks(t) > 0, true)
	t.Run("animated", func(t *testing.T) { quietAndBusy(t, func(t *testing.T) { clicks(t) }) })
}
