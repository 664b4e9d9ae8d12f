package config

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"odin-computerd/internal/config/yamldoc"
)

var dnsName = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?$`)

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || dnsName.MatchString(strings.ToLower(host))
}

func isPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

func listenAddress(n *yamldoc.Node) (string, error) {
	address := strings.TrimSpace(n.Text)
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isPort(port) || host != "" && !isHost(host) {
		return "", invalid(n, `must be a host and a port, such as 127.0.0.1:8081 or "[::1]:8081"`)
	}
	return address, nil
}

func hostName(n *yamldoc.Node) (string, error) {
	host := lowerText(n)
	if bare, port, err := net.SplitHostPort(host); err == nil && isPort(port) {
		host = bare
	}
	host = strings.Trim(host, "[]")
	if !isHost(host) {
		return "", invalid(n, "must be a host name or an IP address, without a scheme or wildcard")
	}
	return host, nil
}

// parseHTTP returns nil for a URL of another scheme, or with a user, query or fragment.
func parseHTTP(text string) *url.URL {
	parsed, err := url.Parse(text)
	isHTTP := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
	if !isHTTP || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(text, "?#") {
		return nil
	}
	return parsed
}

func baseURL(n *yamldoc.Node) (string, error) {
	base := parseHTTP(strings.TrimSpace(n.Text))
	if base == nil {
		return "", invalid(n, "must be an http or https URL without a user, query or fragment")
	}
	return strings.TrimRight(base.String(), "/"), nil
}
