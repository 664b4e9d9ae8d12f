package launcher

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
)

// firstInheritedFD is the number that exec.Cmd gives its first extra file.
const firstInheritedFD = 3

// arguments collects bwrap's options, and the files that they name by number.
// Like bufio.Writer it remembers a failure until the end.
type arguments struct {
	words []string
	files []*os.File
	err   error
}

func (a *arguments) add(words ...string) { a.words = append(a.words, words...) }

// file takes over a file, and returns the number that bwrap will know it by.
func (a *arguments) file(file *os.File, err error) string {
	a.err = errors.Join(a.err, err)
	a.files = append(a.files, file)
	return strconv.Itoa(firstInheritedFD + len(a.files) - 1)
}

func (a *arguments) data(content []byte) string {
	return a.file(memoryFile("bwrap", 0, bytes.NewReader(content)))
}

// packed moves the options into a file, which keeps them out of ps and safe
// from the variable expansion of systemd-run.
func (a *arguments) packed() ([]string, error) {
	fd := a.data([]byte(strings.Join(a.words, "\x00") + "\x00"))
	return []string{"--args", fd}, a.err
}

func (a *arguments) closeFiles() {
	for _, file := range a.files {
		file.Close()
	}
}
