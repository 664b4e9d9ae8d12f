//go:build lab

package remote_test

import (
	"testing"

	"odin-computerd/test/rig"
)

func TestAnyComputerConvertsADocumentOrSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	d := serve(t, labComputer(t))
	// The padding makes the input longer than one message.
	d.Bash(`{ printf %s '{\rtf1 Converted far away'; yes '' | head -c 3000000; echo '}'; } >/mnt/user-data/outputs/note.rtf`)
	hasPrograms := d.Bash("command -v soffice pdftoppm | wc -l") == "2"
	d.Session("stop")
	reply := d.Call("GET", "/api/previews/a/pages/note.rtf", nil)
	if !hasPrograms {
		rig.Failed(t, reply, "app_unavailable")
		rig.Contains(t, reply.Error.Message, "LibreOffice Writer")
		return
	}
	rig.Contains(t, string(reply.Raw), `"count":1`, `"jpeg":"/9j/`, `"text":"Converted far away"`)
}

func TestAnyOverwriteGivesANewVersion(t *testing.T) {
	t.Parallel()
	d := serve(t, labComputer(t))
	write := func(content string) (tag string) {
		d.Bash("cd /mnt/user-data/outputs; echo " + content + " >same; touch -d 2020-01-01 same")
		return d.Call("GET", "/api/outputs/a", nil).Header.Get("ETag")
	}
	first, second := write("one"), write("two")
	rig.Equal(t, "the listing has changed", first != second, true)
	rig.Equal(t, "the file", output(d.Client, "same"), "two\n")
}
