package worker

import (
	"context"
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/frame"
	"odin-computerd/internal/geom"
)

const (
	moveInterval = 12 * time.Millisecond
	// A toolkit keeps only the last motion of each frame, so the pointer rests
	// on a corner for about one, or the corner would be cut.
	cornerRest = 20 * time.Millisecond
	// leastMoves is how many a drag has however short its duration.
	leastMoves = 8
	// dropRest bounds the wait for a drop target to accept, before the release.
	dropRest = 200 * time.Millisecond
	// A program that smooths strokes bends a line by the points next to it. One
	// this near each side of a corner keeps both lines straight.
	flank = 8
	// mostSharpCorners is how many corners get that, which takes about a second.
	mostSharpCorners = 15
)

// waypoint is one move of a drag, and when it is due after the press.
type waypoint struct {
	at     geom.Point
	due    time.Duration
	corner bool // one of the caller's own points
	vital  bool // the application must see it, even if that delays the rest
}

// planDrag gives each segment the same time, and moves in between.
func planDrag(path []geom.Point, duration time.Duration) (plan []waypoint) {
	segments := len(path) - 1
	each := duration / time.Duration(segments)
	rest := min(cornerRest, each/2)
	moves := max(int((each-rest)/moveInterval), (leastMoves+segments-1)/segments)
	sharp := segments > 1 && segments-1 <= mostSharpCorners
	for i, to := range path[1:] {
		from, start := path[i], time.Duration(i)*each+rest
		length := int(math.Hypot(float64(to.X-from.X), float64(to.Y-from.Y)))
		flanked := sharp && length > flank*moves
		if flanked && i > 0 {
			plan = append(plan, waypoint{at: between(from, to, flank, length), due: start, vital: true})
		}
		for n := 1; n <= moves; n++ {
			due := start + (each-rest)*time.Duration(n)/time.Duration(moves)
			if flanked && n == moves && i < segments-1 {
				plan = append(plan, waypoint{at: between(to, from, flank, length), due: due, vital: true})
			}
			// A straight drag would otherwise reach a toolkit that is behind as one jump.
			vital := sharp && n == moves || segments == 1 && n == moves/2
			plan = append(plan, waypoint{at: between(from, to, n, moves), due: due, corner: n == moves, vital: vital})
		}
	}
	return plan
}

func between(from, to geom.Point, part, whole int) geom.Point {
	return geom.Point{X: from.X + (to.X-from.X)*part/whole, Y: from.Y + (to.Y-from.Y)*part/whole}
}

func (r *run) drag(step action.Step, result *action.StepResult) error {
	var path, trace []geom.Point
	for _, p := range step.Points {
		at := r.view.mapping.ToArea(p)
		path, trace = append(path, at), append(trace, r.view.onMonitor(at))
	}
	if err := r.approach(path[0]); err != nil {
		return err
	}
	in, err := r.inputsOf(step)
	if err != nil {
		return err
	}
	before, err := r.sights.capture(r.view.monitor)
	if err != nil {
		return err
	}
	if err := r.whileHolding(in, &path[0], func() error { return r.travel(path, milliseconds(step.DurationMS)) }); err != nil {
		return err
	}
	r.settle()
	// The drag was sent whole, whether or not its trace can be looked for.
	if after, err := r.sights.capture(r.view.monitor); err == nil {
		result.PathChanged = new(frame.PathChanged(before, after, trace))
	}
	return nil
}

func (r *run) travel(path []geom.Point, duration time.Duration) error {
	start := time.Now()
	// Waiting for a slow application stretches the drag, but never into its lease.
	slack, cancel := context.WithTimeout(r.ctx, r.setup.MaxHold-2*dropRest)
	defer cancel()
	var delay, overspent time.Duration
	plan := planDrag(path, duration)
	for i, next := range plan {
		// A compositor that paints for each move is given fewer of them.
		if overspent >= moveInterval && !next.corner && !next.vital && i < len(plan)-leastMoves {
			overspent -= moveInterval
			continue
		}
		if slack.Err() == nil {
			if err := r.sleep(time.Until(start.Add(next.due + delay))); err != nil {
				return err
			}
		}
		moving := time.Now()
		if err := r.move(next.at, nil); err != nil {
			return err
		}
		overspent += max(0, time.Since(moving)-moveInterval)
		if next.vital {
			r.linger(slack)
		} else if next.corner {
			brief, cancel := context.WithTimeout(slack, dropRest)
			r.desktop.Drain(brief)
			cancel()
			delay = max(delay, time.Since(start)-next.due-moveInterval)
		}
	}
	last, cancel := context.WithTimeout(r.ctx, dropRest)
	defer cancel()
	r.desktop.Settle(last)
	return nil
}

// linger keeps the pointer where it is until the application has had a frame
// for it, or for a tenth of the time that the drag has left.
func (r *run) linger(slack context.Context) {
	end, _ := slack.Deadline()
	deadline := time.Now().Add(time.Until(end) / 10)
	brief, cancel := context.WithDeadline(slack, deadline)
	defer cancel()
	if r.desktop.Drain(brief) && r.sleep(cornerRest) == nil {
		r.awaitRest(min(dropRest, time.Until(deadline)))
	}
}
