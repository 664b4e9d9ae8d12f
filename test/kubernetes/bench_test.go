//go:build lab

package kubernetes_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

func report(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, name+"-max-ms")
	b.ReportMetric(0, "ns/op")
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// BenchmarkStart times a start up to its first picture, with the daemon outside the cluster.
func BenchmarkStart(b *testing.B) {
	for name, spares := range map[string]int{"cold": 0, "warm": 1} {
		b.Run(name, func(b *testing.B) {
			d := newSpace(b).serve(obj{"warm_desktops": spares})
			var starts, stops []time.Duration
			for range 11 {
				awaitWarm(d.Client, spares)
				starts = append(starts, timed(func() { d.Start("") }))
				stops = append(stops, timed(func() { d.Session("stop") }))
			}
			report(b, "start", starts)
			report(b, "stop", stops)
		})
	}
}

// BenchmarkSixteenPods starts them at once, types in each, and stops them all.
func BenchmarkSixteenPods(b *testing.B) {
	const count = 16
	s := newSpace(b)
	d := s.serve(nil)
	chat := func(i int) rig.Client { return d.With("X-Chat-Id", fmt.Sprint("chat", i)) }
	replies := make([]*rig.Reply, count)
	inAll := func(name, tool string, arguments func(i int) obj) {
		times := make([]time.Duration, count)
		var all sync.WaitGroup
		for i := range count {
			all.Go(func() {
				times[i] = timed(func() { replies[i], _ = chat(i).Try("POST", "/api/tools/"+tool, arguments(i)) })
			})
		}
		all.Wait()
		for _, reply := range replies {
			if reply == nil || reply.Error != nil {
				b.Fatal(name, reply)
			}
		}
		report(b, name, times)
	}
	inAll("start", "computer_session", func(int) obj { return obj{"operation": "start", "app": "receiver"} })
	inAll("type", "computer_act", func(i int) obj {
		return obj{"observation_id": replies[i].Observation.ObservationID, "steps": []obj{rig.Type(fmt.Sprint("pod ", i))}}
	})
	for i := range count {
		rig.Equal(b, "the text", chat(i).Received().Text("notes"), fmt.Sprint("pod ", i))
	}

	var kib int
	for line := range strings.Lines(processes(b, "*")) {
		share, _ := strconv.Atoi(strings.Fields(line)[1])
		kib += share
	}
	b.ReportMetric(float64(kib)/1024/count, "pod-MiB")
	own, err := strconv.Atoi(run(b, "", "ps", "-o", "rss=", "-p", strconv.Itoa(d.PID())))
	rig.Must(b, err)
	b.ReportMetric(float64(own)/1024, "daemon-MiB")

	b.ReportMetric(timed(func() {
		d.Admin("stop", obj{})
		for i := range count {
			rig.Equal(b, "cleanup is complete", chat(i).AwaitState("closed").Cleanup.Complete, true)
		}
	}).Seconds()*1000, "stop-all-ms")
	s.awaitCount("pods", 0)
}
