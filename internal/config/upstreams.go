package config

import (
	"maps"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"odin-computerd/internal/config/yamldoc"
)

// Upstream is a server that a sandbox reaches through the daemon, which adds the secret.
type Upstream struct {
	URL        string
	Header     string // empty if the server needs no secret
	Prefix     string // stands before the secret, as "Bearer " does
	SecretFile string
}

func (u *Upstream) fields() []field {
	return []field{
		bind("url", &u.URL, upstreamURL).
			inForm(anyEnvironment, "The server's address, such as https://api.example.org."),
		bind("header", &u.Header, secretHeader).
			inForm(anyEnvironment, "The header that carries the secret, such as authorization."),
		bind("prefix", &u.Prefix, secretPrefix).
			inForm(anyEnvironment, "What stands before the secret, such as Bearer."),
		bind("secret_file", &u.SecretFile, absolutePath).
			inForm(anyEnvironment, "A file that holds the secret alone."),
	}
}

var versionSegment = regexp.MustCompile(`//[^/]+(/.*)?/v\d[a-z0-9]*(/|$)`)

// NamesVersion reports whether the URL's path has a segment such as v1.
func (u Upstream) NamesVersion() bool { return versionSegment.MatchString(u.URL) }

// upstreamName is a label of a host name.
var upstreamName = matching(`^[a-z]([a-z0-9_-]{0,38}[a-z0-9])?$`, "named with 1 to 40 of a-z 0-9 _ -, starting with a letter")

func upstream(n *yamldoc.Node) (u Upstream, err error) {
	if err := readFields(n, u.fields()); err != nil {
		return u, err
	}
	if u.URL == "" {
		return u, invalid(n, "needs a url")
	}
	return u, u.checkSecret(n)
}

func (u Upstream) checkSecret(n *yamldoc.Node) error {
	return checkNeeds(n, []need{
		{u.Header != "" && u.SecretFile == "", "header", "secret_file"},
		{u.SecretFile != "" && u.Header == "", "secret_file", "header"},
		{u.Prefix != "" && u.Header == "", "prefix", "header"},
	})
}

// upstreamURL keeps a final slash, which some MCP servers need.
func upstreamURL(n *yamldoc.Node) (string, error) {
	written := strings.TrimSpace(n.Text)
	if parseHTTP(written) == nil {
		return "", invalid(n, "must be an http or https URL with no user, query or fragment").
			withRemedy("Give a URL such as https://api.example.org, and put any secret into secret_file.")
	}
	return written, nil
}

var headerName = matching(`^[A-Za-z0-9_-]{1,64}$`, "a header's name, such as x-api-key")

// framingHeaders belong to the connection, so a secret in one would not arrive.
var framingHeaders = []string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Te", "Trailer"}

func secretHeader(n *yamldoc.Node) (string, error) {
	name, err := headerName(n)
	if slices.Contains(framingHeaders, textproto.CanonicalMIMEHeaderKey(name)) {
		return "", invalid(n, "cannot carry a secret").withRemedy("Name a header such as authorization or x-api-key.")
	}
	return name, err
}

var printablePrefix = matching(`^[ -~]{1,64}$`, "1 to 64 printable ASCII characters, such as Bearer")

// secretPrefix gives a bare word its space, which YAML drops unless there are quotes.
func secretPrefix(n *yamldoc.Node) (string, error) {
	prefix, err := printablePrefix(n)
	if err != nil {
		return "", err
	}
	last := strings.ToLower(prefix)[len(prefix)-1]
	if 'a' <= last && last <= 'z' || strings.HasSuffix(n.Text, " ") {
		prefix += " "
	}
	return prefix, nil
}

// UsesUpstreams reports whether a sandbox needs the proxy even without network_allow.
func (c Computer) UsesUpstreams() bool { return len(c.Upstreams) > 0 }

// SecretUpstreams returns those that have a secret, the MCP servers' too, in the order of their files.
func (c Computer) SecretUpstreams() []Upstream {
	all := slices.Collect(maps.Values(c.Upstreams))
	for _, server := range c.MCPServers {
		all = append(all, server.Upstream)
	}
	slices.SortFunc(all, func(a, b Upstream) int { return strings.Compare(a.SecretFile, b.SecretFile) })
	return slices.DeleteFunc(all, func(u Upstream) bool { return u.SecretFile == "" })
}
