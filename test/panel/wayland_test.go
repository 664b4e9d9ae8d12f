package panel_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"odin-computerd/test/rig"
)

// inSway runs the receiver and the daemon. The lab has a network to itself, so a socket in its folder leads to the daemon's port.
const inSway = `
python3 "$LAB_CHECKOUT/test/rig/receiver.py" "$LAB_OUT/received.jsonl" Receiver &
systemd-socket-activate --listen "$LAB_OUT/web" /usr/lib/systemd/systemd-socket-proxyd "$LAB_ADDRESS" &
umask 077
printf %s "$LAB_CONFIG" >~/computer.yaml
exec "$LAB_PROGRAM" serve --config ~/computer.yaml`

// serveOnSway returns a daemon that is attached to the lab's sway, and what the receiver there has got.
func serveOnSway(t *testing.T) (*rig.Daemon, func() rig.Events) {
	d := rig.Configure(t, obj{"socket": "/home/tester/socket"}, obj{
		"storage_dir": "/home/tester/store", "environment": "existing_session", "consent": "ask",
		"platform": "wayland", "wayland_backend": "wlroots", "wayland_display": "wayland-1",
	})
	config, err := os.ReadFile(d.Config)
	rig.Must(t, err)
	address, err := url.Parse(d.URL)
	rig.Must(t, err)
	shared := rig.TempDir(t)
	lab := exec.CommandContext(t.Context(), "../../lab/run", "sway", "sh", "-c", inSway)
	lab.Env = append(os.Environ(), "LAB_BIND="+filepath.Dir(rig.Program), "LAB_OUT="+shared,
		"LAB_PROGRAM="+rig.Program, "LAB_ADDRESS="+address.Host, "LAB_CONFIG="+string(config))
	lab.Stderr = t.Output()
	rig.Must(t, lab.Start())
	t.Cleanup(func() { _ = lab.Wait() })

	forward(t, address, filepath.Join(shared, "web"))
	received := func() rig.Events {
		log, _ := os.ReadFile(filepath.Join(shared, "received.jsonl"))
		return rig.ParseEvents(log)
	}
	rig.Eventually(t, "the daemon answers", true, func() bool {
		_, err := d.Try("GET", "/health", nil)
		return err == nil
	})
	return d, received
}

func forward(t *testing.T, from *url.URL, socket string) {
	proxy := httputil.NewSingleHostReverseProxy(from)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	listener, err := net.Listen("tcp", from.Host)
	rig.Must(t, err)
	server := &http.Server{Handler: rig.Buffered(proxy)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

func TestAWaylandDesktopIsApprovedWatchedAndStopped(t *testing.T) {
	t.Parallel()
	d, received := serveOnSway(t)
	p := signedIn(t, d)
	id := d.Session("start", obj{"task": "write a note"}).SessionID
	p.awaitText("#consent-task", "write a note")
	p.click("#approve")
	awaitState(d, id, "active")

	seen := d.AwaitPad()
	p.awaitPad(seen, red)
	seen = d.Do(seen, seen.At(100, 50, obj{"op": "click"}))
	p.awaitPad(seen, blue)
	p.awaitText("#facts", "Receiver")
	p.awaitHidden("#take-over")

	requireCutShort := beginLongAct(d, seen, received)
	p.awaitText("#actions", "In flight")
	p.click("#stop-all")
	p.awaitText("#emergency-outcome", "Stopped 1 session.")
	requireCutShort()
	p.awaitText("#cleanup-state", "Complete")
	rig.Equal(t, "the clicks", received().Clicks(), [][3]int{{1, 100, 50}})
}
