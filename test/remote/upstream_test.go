//go:build lab

package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestAnyUpstreamGetsASecretThatTheSandboxLacks(t *testing.T) {
	t.Parallel()
	const secret = "k-0123456789"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Api-Key") == secret)
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "key")
	rig.Must(t, os.WriteFile(file, []byte(secret+"\n"), 0o600))
	d := serve(t, obj{"upstreams": obj{"model": obj{"url": server.URL + "/v1", "header": "x-api-key", "secret_file": file}}})
	get := func(url string) string {
		return d.Bash(`python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())' ` + url)
	}
	rig.Equal(t, "what the server got", get("http://model.upstream/ping"), "/v1/ping true")
	rig.Contains(t, get("http://elsewhere.test/"), "403")
	rig.Contains(t, get(server.URL), "Connection refused") // the sandbox's own loopback
	rig.Equal(t, "the secret was seen", strings.Contains(d.Bash("env; cat "+file)+d.Log(), secret), false)
}
