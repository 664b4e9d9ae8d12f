package attached

import (
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func TestTypingRunsAtMost32KeysAheadOfTheApplication(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	text := strings.Repeat("abcdefghij", 1000)
	replied := s.Begin(s.Observe(), nil, rig.Type(text))
	rig.Eventually(t, "the typing is under way", true, func() bool { return len(s.receiver.Received().Of("key_down")) > 100 })
	s.receiver.Signal(syscall.SIGSTOP)
	reply := <-replied
	rig.Failed(t, reply, "app_unresponsive")
	sent, read := reply.Steps[0].CharactersSent, len(s.receiver.Received().Of("key_down"))
	if sent-read > 32 {
		t.Errorf("%d keys were sent, and the application has read %d", sent, read)
	}
	s.receiver.Signal(syscall.SIGCONT)
	s.awaitText("notes", text[:sent])
}
