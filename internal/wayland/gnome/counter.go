package gnome

// device is a virtual keyboard or pointer. Mutter gives all of them the same name.
type device struct {
	ID       int // rises with each that is added
	Keyboard bool
	Keymap   int // how many times the keymap had changed when it came
	Events   uint64
}

// eventCounter tells our input from everybody else's. Ours are the first keyboard and
// pointer to come unused after we ask for them, and the keyboard that takes the
// place of ours when the keymap changes. The first press waits for a snapshot
// that shows them, so they are found unused.
type eventCounter struct {
	expecting         bool
	highestID         int            // the highest ID so far
	keyboard, pointer bool           // we have one
	keymap            int            // the last change for which we got a keyboard
	ours              map[int]uint64 // events, by ID
	events            uint64
}

// foreign takes in a report, and returns how many of its events were not ours.
func (t *eventCounter) foreign(r report) uint64 {
	for _, d := range r.Devices {
		if _, own := t.ours[d.ID]; own {
			t.ours[d.ID] = d.Events
		} else if d.ID > t.highestID && t.expecting && d.Events == 0 {
			t.adopt(d)
		}
		t.highestID = max(t.highestID, d.ID)
	}
	t.events = max(t.events, r.Events) // the lock screen's report has none
	foreign := t.events
	for _, events := range t.ours {
		foreign -= events
	}
	return foreign
}

func (t *eventCounter) awaitsDevices() bool { return t.expecting && (!t.keyboard || !t.pointer) }

func (t *eventCounter) adopt(d device) {
	switch {
	case d.Keyboard && !t.keyboard:
		t.keyboard = true
		t.keymap = d.Keymap
	case d.Keyboard && d.Keymap > t.keymap:
		t.keymap++ // two quick changes may both precede the first one's keyboard
	case !d.Keyboard && !t.pointer:
		t.pointer = true
	default:
		return
	}
	if t.ours == nil {
		t.ours = map[int]uint64{}
	}
	t.ours[d.ID] = 0
}
