package worker

import (
	"context"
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
)

// waypoint is one move of a drag, and when it is due after the press.
type waypoint struct {
	at     geom.Point
	due    time.Duration
	corner bool // one of the caller's own points
}

// planDrag gives each segment the same time, and moves in between.
func planDrag(path []geom.Point, duration time.Duration) (plan []waypoint) {
	segments := len(path) - 1
	each := duration / time.Duration(segments)
	rest := min(cornerRest, each/2)
	moves := max(int((each-rest)/moveInterval), (leastMoves+segments-1)/segments)
	for i, to := range path[1:] {
		from := path[i]
		for n := 1; n <= moves; n++ {
			at := geom.Point{X: from.X + (to.X-from.X)*n/moves, Y: from.Y + (to.Y-from.Y)*n/moves}
			due := time.Duration(i)*each + rest + (each-rest)*time.Duration(n)/time.Duration(moves)
			plan = append(plan, waypoint{at, due, n == moves})
		}
	}
	return plan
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
	var delay time.Duration
	for _, next := range planDrag(path, duration) {
		if slack.Err() == nil {
			if err := r.sleep(time.Until(start.Add(next.due + delay))); err != nil {
				return err
			}
		}
		if err := r.move(next.at, nil); err != nil {
			return err
		}
		if next.corner {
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
