package files_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// send streams a body, and leaves the reply's for the caller to read.
func send(c rig.Client, method, path, mediaType string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequest(method, c.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.With("Content-Type", mediaType).Header
	return c.HTTP.Do(request)
}

func statusOf(c rig.Client, path, mediaType string, body io.Reader) int {
	c.T.Helper()
	response, err := send(c, "POST", path, mediaType, body)
	rig.Must(c.T, err)
	defer response.Body.Close()
	return response.StatusCode
}

const formType = "multipart/form-data; boundary=cut"

func field(name string) string {
	return fmt.Sprintf("--cut\r\nContent-Disposition: form-data; name=%q; filename=\"../other\"\r\n\r\n", name)
}

const formEnd = "\r\n--cut--\r\n"

func unzip(t *testing.T, data []byte) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	rig.Must(t, err)
	files := map[string]string{}
	for _, entry := range archive.File {
		file, err := entry.Open()
		rig.Must(t, err)
		content, err := io.ReadAll(file)
		rig.Must(t, err)
		files[entry.Name] = string(content)
	}
	return files
}

func TestFilesGoInAndOut(t *testing.T) {
	t.Parallel()
	asEachUser(t, nil, func(t *testing.T, d *rig.Daemon) {
		const before, during = "a\x00b\r\n\xff", "héllo\r\n--cut-"
		rig.Equal(t, "the hash", upload(d.Client, "a", "before.bin", before).SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte(before))))
		rig.Equal(t, "before the session", bash(d.Client, "ls /mnt/user-data/uploads"), "before.bin")
		form := field("note") + "not this\r\n" + field("file") + during + formEnd
		rig.Equal(t, "a form", statusOf(d.Client, "/api/uploads/a/deep/er/during.txt", formType, strings.NewReader(form)), 200)
		rig.Equal(t, "the uploads", list(d.Client, "/api/uploads/a/list").names(), []string{"before.bin", "deep/er/during.txt"})

		rig.Equal(t, "changes that went through", bash(d.Client, `cd /mnt/user-data/uploads
			for change in 'touch new' 'rm before.bin' 'chmod 777 before.bin' 'tee -a before.bin' 'mv deep x' \
				'rmdir ../outputs' 'mv /workspace/exports /workspace/x'
			do $change 2>/dev/null </dev/null && echo $change; done; cp -r . /mnt/user-data/outputs; echo none`), "none")
		rig.Equal(t, "by its other name", bash(d.Client, "find /workspace/exports /mnt/user-data/outputs -type f | wc -l"), "4")
		rig.Equal(t, "another chat's", bash(d.With("X-Chat-Id", "b"), "find /mnt/user-data /dev/shm -type f | wc -l"), "0")

		rig.Equal(t, "a download", string(d.Call("GET", "/files/a/deep/er/during.txt", nil).Raw), during)
		part := d.With("Range", "bytes=1-3").Call("GET", "/files/a/before.bin", nil)
		rig.Equal(t, "a range", fmt.Sprint(part.HTTP, string(part.Raw)), fmt.Sprint(206, before[1:4]))
		rig.Equal(t, "the archive", unzip(t, d.Call("GET", "/files/a/archive", nil).Raw),
			map[string]string{"before.bin": before, "deep/er/during.txt": during})

		store, err := os.Stat(d.Store)
		rig.Must(t, err)
		rig.Equal(t, "the store's mode", store.Mode().Perm(), 0o700)
		mounts, err := os.ReadFile("/proc/self/mountinfo")
		rig.Must(t, err)
		rig.Equal(t, "a mount on the host", strings.Contains(string(mounts), d.Dir), false)
	})
}

func TestOddNamesAreCarriedExactlyOrRefused(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	const chat = "odd/chat %41 é?"
	c, want := d.With("X-Chat-Id", chat), map[string]string{}
	for _, name := range []string{
		`a "b" <i>&'%41 é😀?#.html`, "100%", "%2e%2e", "a+b;c=d", " space ", "..dots", "-rf",
		"archive", "list", "sub/archive", "e\u0301", "é", strings.Repeat("n", 255),
	} {
		want[name] = "content of " + name
		rig.Equal(t, "the name", upload(c, chat, name, want[name]).Name, name)
	}
	for _, name := range []string{
		"..", "../x", "sub/../../x", "/etc/x", "a//b", "sub/", ".", "", "a\x00b",
		"a\nb", `..\x`, "\xff", strings.Repeat("n", 256), "sub", "list/under",
	} {
		rig.Failed(t, upload(c, chat, name, "x"), "invalid_argument")
	}
	rig.Failed(t, c.Call("POST", "/api/uploads/a/../b/x", []byte("x")), "invalid_argument")
	bash(c, `cd /mnt/user-data/outputs; cp -r ../uploads/. .; echo secret >/workspace/outside
		ln -s /etc/passwd absolute; ln -s ../../chat.json up; ln -s list near; ln -s sub alias; ln -s / root
		mkfifo fifo; echo x >$'bad\xff'; echo x >'..\x'`)

	const base = "/odd%2Fchat%20%2541%20%C3%A9%3F"
	outputs := list(c, "/api/outputs"+base)
	rig.Equal(t, "the outputs", outputs.names(), slices.Sorted(maps.Keys(want)))
	rig.Equal(t, "the refused", len(outputs.Refused), 8)
	for _, file := range outputs.Files {
		reply := fetch(c, file.URL)
		rig.Equal(t, file.Name, string(reply.Raw), want[file.Name])
	}
	archive := fetch(c, outputs.ArchiveURL)
	contents := unzip(t, archive.Raw)
	rig.Contains(t, contents["LEFT-OUT.txt"], `"fifo"`, `"bad\xff"`)
	delete(contents, "LEFT-OUT.txt")
	rig.Equal(t, "the archive", contents, want)
	rig.Equal(t, "what it says it lacks", archive.Header.Get("X-Odin-Refused"), "8")
	for _, name := range []string{
		"absolute", "up", "near", "alias/archive", "root/etc/passwd", "fifo", "sub", "../../chat.json", "%2e%2e%2foutside", "bad%ff",
	} {
		rig.Failed(t, c.Call("GET", "/files"+base+"/"+name, nil), "invalid_argument")
	}
	for _, name := range []string{"missing", "fifo/under"} {
		rig.Failed(t, c.Call("GET", "/files"+base+"/"+name, nil), "not_found")
	}
}

func TestNothingIsServedAsActiveContent(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	bash(d.Client, `cd /workspace/exports; for kind in html js svg png xml css; do echo '<script>alert(1)</script>' >f.$kind; done`)
	for path, want := range map[string]string{
		"f.html": "application/octet-stream", "f.html?view=true": "application/octet-stream", "f.js?view=true": "application/octet-stream",
		"f.xml": "application/octet-stream", "f.css": "application/octet-stream", "f.svg": "application/octet-stream",
		"f.svg?view=true": "image/svg+xml", "f.png": "image/png", "archive": "application/zip",
	} {
		header := d.Call("GET", "/files/a/"+path, nil).Header
		disposition, _, _ := strings.Cut(header.Get("Content-Disposition"), ";")
		rig.Equal(t, path,
			[]string{header.Get("Content-Type"), disposition, header.Get("Content-Security-Policy"), header.Get("X-Content-Type-Options")},
			[]string{want, "attachment", "sandbox; default-src 'none'", "nosniff"})
	}
}

func inTransit(d *rig.Daemon) int {
	entries, _ := os.ReadDir(filepath.Join(d.Store, "chats", "transit"))
	return len(entries)
}

func TestAnUploadIsWholeOrAbsent(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	upload(d.Client, "a", "f", "old")
	body, feed := io.Pipe()
	ended := make(chan error)
	go func() {
		_, err := send(d.Client, "POST", "/api/uploads/a/f", "", body)
		ended <- err
	}()
	_, err := feed.Write(make([]byte, 1<<20))
	rig.Must(t, err)
	rig.Eventually(t, "uploads under way", 1, func() int { return inTransit(d) })
	rig.Failed(t, d.Admin("workspaces/delete", obj{"workspace": "a"}), "session_busy")
	rig.Equal(t, "meanwhile", bash(d.Client, "cd /mnt/user-data/uploads; ls -A; cat f"), "f\nold")
	feed.CloseWithError(io.ErrClosedPipe)
	rig.Equal(t, "the broken upload failed", <-ended != nil, true)
	rig.Eventually(t, "uploads under way", 0, func() int { return inTransit(d) })

	for what, form := range map[string]string{
		"cut short":       field("file") + "half",
		"without its end": field("file") + "half\r\n--cut",
		"with no file":    field("note") + "x" + formEnd,
		"with two":        field("file") + "x\r\n" + field("file") + "y" + formEnd,
		"empty":           "",
		"with a flood":    field("note") + strings.Repeat("x", 2<<20) + "\r\n" + field("file") + "x" + formEnd,
	} {
		rig.Equal(t, "a form "+what, statusOf(d.Client, "/api/uploads/a/f", formType, strings.NewReader(form)), 400)
	}
	rig.Equal(t, "afterwards", bash(d.Client, "cat /mnt/user-data/uploads/f"), "old")
	upload(d.Client, "a", "f", "new")
	rig.Equal(t, "replaced", bash(d.Client, "cat /mnt/user-data/uploads/f"), "new")
}

func TestAnUploadOverTheBoundIsAnsweredUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"workspace_size": "1MiB"})
	most := strings.Repeat("x", 800<<10)
	rig.Equal(t, "the first", upload(d.Client, "a", "one", most).Code(), "")
	rig.Equal(t, "of unknown length", statusOf(d.Client, "/api/uploads/a/two", "", io.MultiReader(strings.NewReader(most))), 413)
	rig.Failed(t, upload(d.Client, "a", "huge", strings.Repeat(most, 50)), "too_large")
	rig.Equal(t, "a deletion", d.Call("DELETE", "/api/uploads/a/one", nil).HTTP, 200)
	rig.Failed(t, d.Call("DELETE", "/api/uploads/a/one", nil), "not_found")
	rig.Equal(t, "once there is room", upload(d.Client, "a", "two", most).Code(), "")
}

func TestAFileThatChangesIsNotDeliveredAsWhole(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	bash(d.Client, "head -c 64M /dev/urandom >/workspace/exports/f")
	fetchWhileItGrows := func(name string) ([]byte, error) {
		response, err := send(d.Client, "GET", "/files/a/"+name, "", nil)
		rig.Must(t, err)
		defer response.Body.Close()
		bash(d.Client, "echo more >>/workspace/exports/f")
		return io.ReadAll(response.Body)
	}
	if _, err := fetchWhileItGrows("f"); err == nil {
		t.Error("the file ended as if it were whole")
	}
	bash(d.Client, "echo calm >/workspace/exports/g")
	archive, err := fetchWhileItGrows("archive")
	rig.Must(t, err)
	contents := unzip(t, archive)
	rig.Equal(t, "the archive", slices.Sorted(maps.Keys(contents)), []string{"LEFT-OUT.txt", "g"})
	rig.Contains(t, contents["LEFT-OUT.txt"], `"f": the file changed`)
}

func peakMiB(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	rig.Must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(line, &kib)
	rig.Must(t, err)
	return kib >> 10
}

func TestAGigabyteGoesInAndOutInFlatMemory(t *testing.T) {
	const size = 1 << 30
	d := rig.Serve(t, nil)
	bash(d.Client, "true")
	before, sent, received := peakMiB(t, d.PID()), sha256.New(), sha256.New()
	content := io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), sent)
	form := io.MultiReader(strings.NewReader(field("file")), content, strings.NewReader(formEnd))
	rig.Equal(t, "the upload", statusOf(d.Client, "/api/uploads/a/big", formType, form), 200)
	rig.Equal(t, "the copy", bash(d.Client, "cp /mnt/user-data/uploads/big /mnt/user-data/outputs && echo done"), "done")
	for name, into := range map[string]io.Writer{"big": received, "archive": io.Discard} {
		response, err := send(d.Client, "GET", "/files/a/"+name, "", nil)
		rig.Must(t, err)
		count, err := io.Copy(into, response.Body)
		response.Body.Close()
		if err != nil || count < size {
			t.Fatalf("%s: %d bytes, %v", name, count, err)
		}
	}
	rig.Equal(t, "the content", received.Sum(nil), sent.Sum(nil))
	after := peakMiB(t, d.PID())
	if t.Logf("the daemon's peak went from %d to %d MiB", before, after); after-before > 32 {
		t.Fail()
	}
}
