package egress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// notes is a list that goroutines add to.
type notes struct {
	sync.Mutex
	lines []string
}

func (n *notes) add(line string) {
	n.Lock()
	defer n.Unlock()
	n.lines = append(n.lines, line)
}

func (n *notes) want(t *testing.T, what string, lines ...string) {
	t.Helper()
	n.Lock()
	defer n.Unlock()
	if got := slices.Compact(slices.Clone(n.lines)); !slices.Equal(got, lines) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, lines)
	}
}

// loopbackResolver answers every name with 127.0.0.1, in this process.
func loopbackResolver(asked *notes) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() {
			defer server.Close()
			var message dnsmessage.Message
			query := make([]byte, 1500)
			if n, err := server.Read(query); err != nil || message.Unpack(query[2:n]) != nil {
				return
			}
			question := message.Questions[0]
			asked.add(question.Name.String())
			message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
			if question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			answer, _ := message.Pack()
			_, _ = server.Write(append([]byte{byte(len(answer) >> 8), byte(len(answer))}, answer...))
		}()
		return client, nil
	}}
}

type bench struct {
	address, port            string // the proxy's, and the site's
	client                   *http.Client
	audited, visits, lookups notes
}

// newBench starts a site and a proxy. PORT in an entry stands for the site's.
func newBench(t *testing.T, allow ...string) *bench {
	b := &bench{}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/early" {
			_ = http.NewResponseController(w).EnableFullDuplex()
			w.(http.Flusher).Flush()
		}
		body, _ := io.ReadAll(r.Body)
		b.visits.add(fmt.Sprint(r.Method, " ", r.Host, r.RequestURI, " ", string(body), r.Header.Get("X-Forwarded-For")))
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://other.example:"+b.port+"/", http.StatusFound)
		}
	}))
	t.Cleanup(site.Close)
	_, b.port, _ = net.SplitHostPort(site.Listener.Addr().String())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	for i := range allow {
		allow[i] = strings.Replace(allow[i], "PORT", b.port, 1)
	}
	p := &proxy{policy: newPolicy(allow), resolver: loopbackResolver(&b.lookups), auditor: &auditor{audit: func(event, detail string) {
		b.audited.add(event + " " + strings.ReplaceAll(detail, b.port, "PORT"))
	}}}
	go p.serve(t.Context(), listener)
	b.address = listener.Addr().String()
	b.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: b.address})}}
	return b
}

func (b *bench) post(t *testing.T, address string, status int, reason Denial) {
	t.Helper()
	response, err := b.client.Post(strings.Replace(address, "PORT", b.port, 1), "text/plain", strings.NewReader("body"))
	if err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, response, status, reason)
}

// raw sends the text in one write, and returns the answers' reader.
func (b *bench) raw(t *testing.T, text string) *bufio.Reader {
	t.Helper()
	conn, err := net.Dial("tcp", b.address)
	if err == nil {
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, strings.ReplaceAll(text, "PORT", b.port))
	}
	if err != nil {
		t.Fatal(err)
	}
	return bufio.NewReader(conn)
}

func wantNext(t *testing.T, answers *bufio.Reader, status int, reason Denial) {
	t.Helper()
	response, err := http.ReadResponse(answers, &http.Request{Method: http.MethodHead})
	if err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, response, status, reason)
}

func wantAnswer(t *testing.T, response *http.Response, status int, reason Denial) {
	t.Helper()
	defer response.Body.Close()
	if got := response.Header.Get("x-deny-reason"); response.StatusCode != status || got != string(reason) {
		t.Errorf("got %s with the reason %q, want %d with %q", response.Status, got, status, reason)
	}
}

func TestAListedSiteGetsTheRequestAsItWasSent(t *testing.T) {
	b := newBench(t, "site.example", "127.0.0.1:PORT")
	b.post(t, "http://site.example:PORT/a%2Fb//c?secret=1;x=%zz", 200, "")
	b.post(t, "http://site.example:PORT/away", 403, HostNotAllowed)
	b.visits.want(t, "visits", "POST site.example:"+b.port+"/a%2Fb//c?secret=1;x=%zz body", "POST site.example:"+b.port+"/away body")
	b.audited.want(t, "the trail", "network.allowed site.example:PORT", "network.denied other.example:PORT host_not_allowed")
	b.lookups.want(t, "look-ups", "site.example.")
}

func TestASiteThatAnswersEarlyGetsTheWholeBody(t *testing.T) {
	b := newBench(t, "127.0.0.1:PORT")
	conn, err := net.Dial("tcp", b.address)
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	site := "127.0.0.1:" + b.port
	fmt.Fprintf(conn, "POST http://%s/early HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nbo\r\n", site)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	fmt.Fprint(conn, "2\r\ndy\r\n0\r\n\r\n")
	_, err = io.ReadAll(response.Body)
	must(t, err)
	b.visits.want(t, "visits", "POST "+site+"/early body")
}

func TestAListedNameThatLeadsToLoopbackIsDenied(t *testing.T) {
	b := newBench(t, "site.example")
	b.post(t, "http://site.example:PORT/", 403, AddressNotAllowed)
	wantNext(t, b.raw(t, "CONNECT site.example:PORT HTTP/1.1\r\nHost: site.example\r\n\r\n"), 403, AddressNotAllowed)
	b.visits.want(t, "visits")
	b.audited.want(t, "the trail", "network.allowed site.example:PORT",
		"network.denied site.example:PORT at 127.0.0.1:PORT address_not_allowed")
}

func TestATunnelCarriesWhatWasSentBeforeItsAnswer(t *testing.T) {
	b := newBench(t, "127.0.0.1:PORT")
	answers := b.raw(t, "CONNECT 127.0.0.1:PORT HTTP/1.1\r\nHost: x\r\n\r\nGET /inside HTTP/1.1\r\nHost: y\r\n\r\n")
	wantNext(t, answers, 200, "")
	wantNext(t, answers, 200, "")
	b.visits.want(t, "visits", "GET y/inside ")
}

func TestWhatIsNotListedOrNotUnderstoodGoesNowhere(t *testing.T) {
	b := newBench(t, "site.example")
	for line, reason := range map[string]Denial{
		"CONNECT 127.0.0.1:PORT": HostNotAllowed, "GET http://site.example@127.0.0.1:PORT/": HostNotAllowed,
		"GET http://localhost:PORT/": HostNotAllowed,
		"CONNECT site.example":       BadRequest, "CONNECT 127.1:PORT": BadRequest,
		"GET /": BadRequest, "GET ftp://site.example/": BadRequest,
	} {
		wantNext(t, b.raw(t, line+" HTTP/1.1\r\nHost: site.example:PORT\r\n\r\n"), 403, reason)
	}
	b.visits.want(t, "visits")
	b.lookups.want(t, "look-ups")
}
