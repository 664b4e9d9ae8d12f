package act

import (
	"context"
	"strings"
	"time"
)

const (
	// keysAhead is how far typing may run ahead of the application.
	keysAhead = 32
	// idleTimeout is how long an application may work before it is taken for one that always does.
	idleTimeout = 3 * time.Second
	// collectingLag outlasts LibreOffice's timer for inserting what it has collected.
	collectingLag = 40 * time.Millisecond
)

// pacer holds back the characters of one text wherever they might reach the
// wrong window, or be inserted out of order.
type pacer struct {
	batch     *batch
	last      rune // 0 before the first
	count     int  // the characters so far, with this one
	ahead     int  // characters sent since the application was last known to have read all
	multiline bool // this field of a dialog has taken a Return, and the dialog stayed
	neverIdle bool // the application never sleeps
	// halfway waits until the application has read the first half of those ahead. It may be nil.
	halfway func(context.Context) bool
}

// before waits until the first of chars may be sent. Binding a key for it drains anyway.
func (p *pacer) before(chars []rune, needsKey bool) error {
	b := p.batch
	char := typed(chars[0])
	last := p.last
	ahead := p.ahead
	endsLine := char != '\n' && (len(chars) == 1 || typed(chars[1]) == '\n')
	p.last = char
	p.ahead = 1
	p.multiline = p.multiline && last != '\t'
	p.count++
	// Impress puts the caret back behind a box's first character when it next comes to rest.
	if p.count == 2 || last != 0 && !isAstral(last) && isAstral(char) {
		if err := p.letLibreOfficeInsert(); err != nil {
			return err
		}
	}
	switch {
	case last == '\n' && b.inDialog():
		if !p.multiline {
			b.waitAfterConfirm()
		}
		p.multiline = true
		return b.catchUp(true)
	case last == '\n':
		if err := b.drainTwice(); err != nil {
			return err
		}
		// An application may answer a ping with the Return still in its own queue, which text would overtake.
		p.awaitIdleUnlessBusy()
		return p.letLibreOfficeInsert()
	// A file chooser completes the name when it has read the folder. A character
	// after that replaces the completion, while Return would accept it.
	case last != 0 && endsLine && b.inDialog():
		return b.catchUp(true)
	case last == 0 || needsKey:
		return nil
	}
	return p.keepPace(ahead)
}

// keepPace waits if that many characters are too far ahead. Where it can, it waits only for the
// first half of them: an application that runs out of keys stops to paint.
func (p *pacer) keepPace(ahead int) error {
	b := p.batch
	if ahead >= keysAhead {
		if p.halfway == nil {
			return b.drain()
		}
		if err := b.drainBy(p.halfway); err != nil {
			return err
		}
		ahead = keysAhead / 2
	}
	if ahead == keysAhead/2 && b.desktop.Pinger != nil {
		p.halfway = b.desktop.Pinger.BeginDrain()
	}
	p.ahead = ahead + 1
	return nil
}

// letLibreOfficeInsert waits for what it inserts later: a Return, and the characters
// that it collects. An astral one would go in at once, ahead of those.
func (p *pacer) letLibreOfficeInsert() error {
	b := p.batch
	focused, _ := b.start.Focused()
	if class := strings.ToLower(focused.Class); !strings.HasPrefix(class, "libreoffice") && class != "soffice" {
		return nil
	}
	if err := b.drain(); err != nil {
		return err
	}
	if err := b.sleep(collectingLag); err != nil {
		return err
	}
	p.awaitIdleUnlessBusy()
	return nil
}

// awaitIdleUnlessBusy waits only once for an application that never sleeps.
func (p *pacer) awaitIdleUnlessBusy() {
	if !p.neverIdle {
		p.neverIdle = !p.batch.awaitIdle(idleTimeout)
	}
}

// isAstral reports whether char lies beyond the Basic Multilingual Plane, as emoji do.
func isAstral(char rune) bool { return char > 0xffff }
