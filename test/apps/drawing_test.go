package apps

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"testing"

	"odin-computerd/test/rig"
)

// stroke is a path in the canvas's own pixels.
type stroke []image.Point

var (
	// No line of it is level or upright: Drawing merges the points of those, and then bends them.
	zigzag    = stroke{{100, 113}, {400, 60}, {431, 300}, {250, 160}, {120, 380}, {600, 340}}
	underline = stroke{{100, 450}, {700, 450}}
)

func canvasOf(t *testing.T, seen *rig.Reply) image.Rectangle {
	t.Helper()
	picture := seen.Picture(t)
	return whiteAround(picture, middle(picture.Bounds()))
}

func (s stroke) drag(origin image.Point) rig.Obj {
	var points []rig.Obj
	for _, p := range s {
		points = append(points, rig.Obj{"x": origin.X + p.X, "y": origin.Y + p.Y})
	}
	return rig.Obj{"op": "drag", "points": points}
}

// pixels returns every pixel along the stroke, its corners among them.
func (s stroke) pixels() (all []image.Point) {
	for i, to := range s[1:] {
		span := to.Sub(s[i])
		length := int(math.Hypot(float64(span.X), float64(span.Y)))
		for n := range length + 1 {
			all = append(all, s[i].Add(span.Mul(n).Div(length)))
		}
	}
	return all
}

// requireStrokes wants the pencil's red all along the strokes, and nowhere else.
func requireStrokes(t *testing.T, file []byte, strokes ...stroke) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	rig.Must(t, err)
	inked := func(x, y int) bool { return isRed(picture.At(x, y)) }
	near := map[image.Point]bool{}
	for _, s := range strokes {
		for _, p := range s.pixels() {
			spot := image.Rectangle{p, p.Add(image.Pt(1, 1))}
			if _, count := find(spot.Inset(-1), inked); count == 0 {
				t.Fatalf("no ink at %v", p)
			}
			find(spot.Inset(-6), func(x, y int) bool { near[image.Pt(x, y)] = true; return false })
		}
	}
	stray, _ := find(picture.Bounds(), func(x, y int) bool { return inked(x, y) && !near[image.Pt(x, y)] })
	rig.Equal(t, "ink off the path", stray, image.Rectangle{})
}

func traces(reply *rig.Reply) (changed []bool) {
	for _, step := range reply.Steps {
		if step.PathChanged != nil {
			changed = append(changed, *step.PathChanged)
		}
	}
	return changed
}

func TestDrawingKeepsAPolylinesCorners(t *testing.T) {
	quietAndBusy(t, func(t *testing.T) {
		c, seen := open(t, "drawing")
		reply := c.Act(seen, zigzag.drag(canvasOf(t, seen).Min))
		rig.Equal(t, "path_changed", traces(reply), []bool{true})
		requireStrokes(t, save(c, reply.Observation, "line.png"), zigzag)
	})
}

func TestDrawingTakesTwoStrokesInABatch(t *testing.T) {
	c, seen := open(t, "drawing")
	origin := canvasOf(t, seen).Min
	reply := c.Act(seen, zigzag.drag(origin), underline.drag(origin))
	rig.Equal(t, "path_changed", traces(reply), []bool{true, true})
	requireStrokes(t, save(c, reply.Observation, "lines.png"), zigzag, underline)
}

func TestADragWithoutATraceStopsTheNext(t *testing.T) {
	c, seen := open(t, "drawing")
	canvas := canvasOf(t, seen)
	offCanvas := stroke{{100, canvas.Dy() + 40}, {700, canvas.Dy() + 40}}
	reply := c.Act(seen, underline.drag(canvas.Min), offCanvas.drag(canvas.Min), zigzag.drag(canvas.Min))
	rig.Failed(t, reply, "path_unchanged")
	rig.Equal(t, "the steps", reply.StepStatuses(), []string{"executed", "executed", "skipped"})
	rig.Equal(t, "path_changed", traces(reply), []bool{true, false})
	requireStrokes(t, save(c, reply.Observation, "line.png"), underline)
}
