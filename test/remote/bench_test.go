//go:build lab

package remote_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

const (
	clicks = 100
	// page fills the screen behind the receiver, so that a whole picture is as large as a real desktop's.
	page = `xterm -maximized -fa DejaVuSansMono -fs 9 -e 'od -An -tx1 -w60 -N6000 /usr/bin/bash; sleep 1000' >/dev/null 2>&1 &`
)

// bytesReceived counts what has come from other hosts. The lab's network has nothing else on it.
func bytesReceived(b *testing.B) (total int) {
	table, err := os.ReadFile("/proc/net/dev")
	rig.Must(b, err)
	for line := range strings.Lines(string(table)) {
		if device, counts, found := strings.Cut(line, ":"); found && strings.TrimSpace(device) != "lo" {
			count, _ := strconv.Atoi(strings.Fields(counts)[0])
			total += count
		}
	}
	return total
}

// timeClicks prints and returns the median time from a click to the picture of its effect, which it checks.
func timeClicks(b *testing.B, name string, c rig.Client, limit time.Duration) time.Duration {
	seen := c.AwaitPad()
	var times []time.Duration
	before := bytesReceived(b)
	for range clicks {
		colour := seen.PadColour(b)
		began := time.Now()
		seen = c.Do(seen, seen.At(100, 50, obj{"op": "click"}))
		times = append(times, time.Since(began))
		rig.Equal(b, "the pad has flipped", seen.PadColour(b) != colour, true)
	}
	slices.Sort(times)
	fmt.Printf("  %-24s median %6.1f ms   p95 %6.1f ms", name, times[clicks/2].Seconds()*1000, times[clicks*95/100].Seconds()*1000)
	if limit > 0 {
		fmt.Printf("   goal %6.1f ms   %d kB received for a picture of %d kB",
			limit.Seconds()*1000, (bytesReceived(b)-before)/clicks/1000, len(seen.Image.Data)/1000)
	}
	fmt.Println()
	return times[clicks/2]
}

func BenchmarkClickToAPictureAcrossALink(b *testing.B) {
	d := serve(b, obj{"computers": obj{"here": obj{"provider": "local", "image": localImage(b)}}})
	d.HTTP = &http.Client{Transport: &http.Transport{}}
	open := func(computer string) rig.Client {
		c := d.With("X-Chat-Id", computer)
		c.Session("start", obj{"computer": computer})
		c.Bash(page)
		rig.Eventually(b, "windows", 1, func() int { return len(c.Observe().Windows) })
		rig.Equal(b, "the launch's error", c.Session("launch", obj{"app": "receiver"}).Error, nil)
		seen := c.Observe()
		c.Do(seen, obj{"op": "window", "state": "normal"})
		return c
	}
	here, there := open("here"), open("default")
	fmt.Println()
	local := timeClicks(b, "local", here, 0)
	timeClicks(b, "remote", there, local*3/2)
	const delay = 80 * time.Millisecond
	link(b, "delay", fmt.Sprint(delay.Milliseconds()))
	timeClicks(b, "remote, 80 ms round trip", there, local*3/2+delay)
	b.ReportMetric(0, "ns/op")
}

// localImage is the lab's own, so that both desktops run the same programs.
func localImage(b *testing.B) string {
	folder := os.Getenv("LAB_IMAGE_FOLDER")
	if folder == "" {
		b.Fatal("LAB_IMAGE_FOLDER is not set. Run this through lab/conformance.")
	}
	return folder
}
