package worker

import (
	"strings"
	"time"

	"odin-computerd/internal/proc"
)

const (
	// keysAhead is how far typing may run ahead of the application.
	keysAhead = 32
	// restPatience is how long an application may work before it is taken for one that always does.
	restPatience = 3 * time.Second
	// collectingLag outlasts LibreOffice's timer for inserting what it has collected.
	collectingLag = 40 * time.Millisecond
)

// pacer holds back the characters of one text wherever they might reach the
// wrong window, or be inserted out of order.
type pacer struct {
	*run
	last      rune // 0 before the first
	ahead     int  // characters sent since the application was last known to have read all
	multiline bool // this field of a dialog has taken a Return, and the dialog stayed
	restless  bool // the application never sleeps
}

// before waits until the first of chars may be sent. Binding a key for it drains anyway.
func (p *pacer) before(chars []rune, needsKey bool) error {
	char, last, ahead := typed(chars[0]), p.last, p.ahead
	endsLine := char != '\n' && (len(chars) == 1 || typed(chars[1]) == '\n')
	p.last, p.ahead = char, 1
	p.multiline = p.multiline && last != '\t'
	if last != 0 && !isAstral(last) && isAstral(char) {
		if err := p.letLibreOfficeInsert(); err != nil {
			return err
		}
	}
	switch {
	case last == '\n' && p.inDialog():
		if !p.multiline {
			p.letDialogAnswer()
		}
		p.multiline = true
		return p.catchUp(true)
	case last == '\n':
		if err := p.afterCommand(); err != nil {
			return err
		}
		// An application may answer a ping with the Return still in its own queue, which text would overtake.
		p.restless = p.restless || !p.awaitRest(restPatience)
		return p.letLibreOfficeInsert()
	// A file chooser completes the name when it has read the folder. A character
	// after that replaces the completion, while Return would accept it.
	case last != 0 && endsLine && p.inDialog():
		return p.catchUp(true)
	case last == 0 || needsKey:
		return nil
	case ahead >= keysAhead:
		return p.drain()
	}
	p.ahead = ahead + 1
	return nil
}

// letLibreOfficeInsert waits for what it inserts later: a Return, and the characters
// that it collects. An astral one would go in at once, ahead of those.
func (p *pacer) letLibreOfficeInsert() error {
	focused, _ := p.start.Focused()
	if class := strings.ToLower(focused.Class); !strings.HasPrefix(class, "libreoffice") && class != "soffice" {
		return nil
	}
	if err := p.drain(); err != nil {
		return err
	}
	if err := p.sleep(collectingLag); err != nil {
		return err
	}
	p.restless = p.restless || !p.awaitRest(restPatience)
	return nil
}

// isAstral reports whether char lies beyond the Basic Multilingual Plane, as emoji do.
func isAstral(char rune) bool { return char > 0xffff }

// awaitRest waits until the focused application has done what it put off, and
// reports false if it was still working when patience ran out.
func (r *run) awaitRest(patience time.Duration) bool {
	focused, _ := r.start.Focused()
	return proc.AwaitIdle(r.ctx, focused.PID, patience, r.desktop.Flush)
}
