package act

import (
	"context"
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/frame"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
)

const (
	moveInterval = 12 * time.Millisecond
	// A toolkit keeps only the last motion of each frame, so the pointer rests
	// on a corner for about one, or the corner would be cut.
	cornerRest = 20 * time.Millisecond
	// frameWait outlasts GTK's sleep before a frame, which is up to one and a half of them, since it rounds their times.
	frameWait = 27 * time.Millisecond
	// minMoves is how many a drag has however short its duration.
	minMoves = 8
	// dropTimeout bounds the wait at each point of a path. Twice as much is left for its end.
	dropTimeout = 200 * time.Millisecond
	// A program that smooths strokes bends a line by the points next to it. One
	// this near each side of a corner keeps both lines straight.
	flank = 8
	// maxSharpCorners is how many corners get that, which takes about a second.
	maxSharpCorners = 15
)

// waypoint is one move of a drag, and when it is due after the press.
type waypoint struct {
	at       geom.Point
	due      time.Duration
	corner   bool // one of the caller's own points
	required bool // the application must see it, even if that delays the rest
}

// planDrag gives each segment the same time, and moves in between.
func planDrag(path []geom.Point, duration time.Duration) (plan []waypoint) {
	segments := len(path) - 1
	each := duration / time.Duration(segments)
	rest := min(cornerRest, each/2)
	moves := max(int((each-rest)/moveInterval), (minMoves+segments-1)/segments)
	sharp := segments > 1 && segments-1 <= maxSharpCorners
	for i, to := range path[1:] {
		from := path[i]
		start := time.Duration(i)*each + rest
		length := int(math.Hypot(float64(to.X-from.X), float64(to.Y-from.Y)))
		flanked := sharp && length > flank*moves
		if flanked && i > 0 {
			plan = append(plan, waypoint{at: between(from, to, flank, length), due: start, required: true})
		}
		for n := 1; n <= moves; n++ {
			due := start + (each-rest)*time.Duration(n)/time.Duration(moves)
			if flanked && n == moves && i < segments-1 {
				plan = append(plan, waypoint{at: between(to, from, flank, length), due: due, required: true})
			}
			// A straight drag would otherwise reach a toolkit that is behind as one jump.
			required := sharp && n == moves || segments == 1 && n == moves/2
			plan = append(plan, waypoint{at: between(from, to, n, moves), due: due, corner: n == moves, required: required})
		}
	}
	return plan
}

func between(from, to geom.Point, part, whole int) geom.Point {
	return geom.Point{X: from.X + (to.X-from.X)*part/whole, Y: from.Y + (to.Y-from.Y)*part/whole}
}

func drag(b *batch, step action.Step, result *action.StepResult) error {
	var path, trace []geom.Point
	for _, p := range step.Points {
		at := b.view.Mapping.ToArea(p)
		path = append(path, at)
		trace = append(trace, b.view.OnMonitor(at))
	}
	if err := preparePress(b, path[0]); err != nil {
		return err
	}
	in, err := b.inputsOf(step)
	if err != nil {
		return err
	}
	before, err := b.observer.Capture(b.view.Monitor)
	if err != nil {
		return err
	}
	ours := without(in.list, b.sender.Held())
	beginGesture(b, path[0])
	if err := b.sendInputs(guardian.Press, in, &path[0], 0); err != nil {
		return err
	}
	// After a failure the act releases everything at once.
	if err := movePath(b, path, milliseconds(step.DurationMS)); err != nil {
		return err
	}
	held, _ := b.observer.Capture(b.view.Monitor)
	if err := drop(b, ours); err != nil {
		return err
	}
	b.settle()
	// The drag was sent whole, whether or not its trace can be looked for.
	if after, err := b.observer.Capture(b.view.Monitor); err == nil && held != nil {
		result.PathChanged = new(frame.PathChanged(before, after, trace))
		carried := b.gesture.carries(b) || frame.Carried(before, held, after, trace[0], trace[len(trace)-1])
		b.strokeMissed = b.strokeMissed || !*result.PathChanged && !carried
	}
	return nil
}

// movePath leaves the last pixels of the path to approach.
func movePath(b *batch, path []geom.Point, duration time.Duration) error {
	start := time.Now()
	// Waiting for a slow application stretches the drag, but never into the part of its lease that the drop needs.
	slack, cancel := context.WithDeadline(b.ctx, b.gesture.deadline.Add(-2*dropTimeout))
	defer cancel()
	b.gesture.awaitPress(b, slack)
	var delay, overrun time.Duration
	plan := planDrag(path, duration)
	for i, next := range plan {
		// A compositor that paints for each move is given fewer of them.
		if overrun >= moveInterval && !next.corner && !next.required && i < len(plan)-minMoves {
			overrun -= moveInterval
			continue
		}
		if slack.Err() == nil {
			if err := b.sleep(time.Until(start.Add(next.due + delay))); err != nil {
				return err
			}
		}
		if i == len(plan)-1 {
			break
		}
		moving := time.Now()
		if err := b.move(next.at, nil); err != nil {
			return err
		}
		overrun += max(0, time.Since(moving)-moveInterval)
		if next.required {
			restOnPoint(b, slack)
		} else if next.corner {
			brief, cancel := context.WithTimeout(slack, dropTimeout)
			b.desktop.Drain(brief)
			cancel()
			delay = max(delay, time.Since(start)-next.due-moveInterval)
		}
	}
	return approach(b, plan[len(plan)-2].at, path[len(path)-1])
}

// restOnPoint keeps the pointer where it is until the application has had a frame
// for it, or for a tenth of the time that the drag has left.
func restOnPoint(b *batch, slack context.Context) {
	end, _ := slack.Deadline()
	deadline := time.Now().Add(time.Until(end) / 10)
	brief, cancel := context.WithDeadline(slack, deadline)
	defer cancel()
	// The second question wakes an application whose timer is late.
	if b.desktop.Drain(brief) && b.sleep(frameWait) == nil && b.desktop.Drain(brief) {
		b.awaitIdle(min(dropTimeout, time.Until(deadline)))
	}
}
