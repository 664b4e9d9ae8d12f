// Package panel is the operator's page, embedded in the program. The page
// holds no data, so it is served to anyone; the routes that it calls are guarded.
package panel

import (
	"embed"
	"net/http"
	"path"
	"strings"
)

//go:embed index.html files
var content embed.FS

// policy admits only our own files. Trusted types make the browser refuse to
// parse a string as HTML, so an agent's text cannot become markup by mistake.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var headers = map[string]string{
	"Content-Security-Policy":      policy,
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Permissions-Policy":           "camera=(), microphone=(), geolocation=(), display-capture=()",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// mediaTypes does not depend on the host's table, since a module of the wrong type does not run.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves the page at / and its files under /panel/.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		name := embeddedName(r.URL.Path)
		data, err := content.ReadFile(name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
		_, _ = w.Write(data)
	})
}

func embeddedName(urlPath string) string {
	if urlPath == "/" {
		return "index.html"
	}
	if name, found := strings.CutPrefix(urlPath, "/panel/"); found {
		return "files/" + name
	}
	return ""
}
