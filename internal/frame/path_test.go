package frame

import (
	"image"
	"image/color"
	"testing"

	"odin-computerd/internal/geom"
)

func polyline(xy ...int) []geom.Point {
	var path []geom.Point
	for i := 0; i < len(xy); i += 2 {
		path = append(path, geom.Point{X: xy[i], Y: xy[i+1]})
	}
	return path
}

type painter func(*image.RGBA)

func stroke(path []geom.Point, radius int, c color.Color) painter {
	return func(screen *image.RGBA) {
		for i, to := range path[1:] {
			from := path[i]
			steps := max(1, abs(to.X-from.X), abs(to.Y-from.Y))
			for step := range steps + 1 {
				p := geom.Point{X: from.X + (to.X-from.X)*step/steps, Y: from.Y + (to.Y-from.Y)*step/steps}
				fill(screen, bounds(geom.Around(p, radius)), c)
			}
		}
	}
}

func pencil(xy ...int) painter { return stroke(polyline(xy...), 0, color.Black) }

func highlight(areas ...image.Rectangle) painter {
	return func(screen *image.RGBA) {
		for _, area := range areas {
			fill(screen, area, grey(230))
		}
	}
}

func TestPathChanged(t *testing.T) {
	level, short := polyline(50, 100, 350, 100), polyline(50, 100, 90, 100)
	loop := polyline(50, 50, 300, 70, 300, 70, 200, 250, 50, 50)
	nothing := highlight()
	cases := []struct {
		name         string
		path         []geom.Point
		older, newer painter
		want         bool
	}{
		{"pencil", level, nothing, stroke(level, 0, color.Black), true},
		{"pale pencil", loop, nothing, stroke(loop, 0, grey(250)), true},
		{"wide brush", loop, nothing, stroke(loop, 20, grey(200)), true},
		{"slightly off", level, nothing, pencil(52, 102, 348, 102), true},
		{"end retraced", level, pencil(150, 100, 350, 100), stroke(level, 0, color.Black), true},
		{"middle retraced", level, pencil(110, 100, 290, 100), stroke(level, 0, color.Black), true},
		{"leaves the screen", polyline(300, 100, 600, 100), nothing, pencil(300, 100, 600, 100), true},
		{"short", short, nothing, stroke(short, 0, color.Black), true},
		{"one pixel long", polyline(0, 0, 1, 0), nothing, pencil(0, 0, 1, 0), true},
		{"dot", polyline(9, 9, 9, 9), nothing, pencil(9, 9, 9, 9), true},
		{"single point", polyline(9, 9), nothing, pencil(9, 9, 9, 9), true},

		{"no trace", loop, nothing, nothing, false},
		{"all retraced", level, stroke(level, 0, color.Black), stroke(level, 0, color.Black), false},
		{"cursor", level, nothing, highlight(image.Rect(334, 84, 366, 116)), false},
		{"cursor on a short path", short, nothing, highlight(image.Rect(78, 88, 102, 112)), false},
		{"hover at one end", level, nothing, highlight(image.Rect(230, 85, 380, 115)), false},
		{"hover at both ends", level, nothing, highlight(image.Rect(0, 85, 100, 115), image.Rect(300, 85, 400, 115)), false},
		{"a crossing line", level, nothing, pencil(200, 0, 200, 299), false},
		{"elsewhere", level, nothing, highlight(image.Rect(0, 110, 400, 300)), false},
		{"dot elsewhere", polyline(9, 9, 9, 9), nothing, pencil(30, 9, 30, 9), false},
		{"no path", nil, nothing, highlight(image.Rect(0, 0, 400, 300)), false},
	}
	for _, c := range cases {
		screen := blankScreen(geom.Size{Width: 400, Height: 300})
		c.older(screen)
		before := frameOf(screen, nil)
		c.newer(screen)
		if got := PathChanged(before, frameOf(screen, before), c.path); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
