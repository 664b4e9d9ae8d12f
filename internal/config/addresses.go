package config

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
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

func listenAddress(n *node) (string, error) {
	address := strings.TrimSpace(n.text)
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isPort(port) || host != "" && !isHost(host) {
		return "", n.wrong(`must be a host and a port, such as 127.0.0.1:8081 or "[::1]:8081"`)
	}
	return address, nil
}

func hostName(n *node) (string, error) {
	host := folded(n)
	if bare, port, err := net.SplitHostPort(host); err == nil && isPort(port) {
		host = bare
	}
	host = strings.Trim(host, "[]")
	if !isHost(host) {
		return "", n.wrong("must be a host name or an IP address, without a scheme or wildcard")
	}
	return host, nil
}

func baseURL(n *node) (string, error) {
	base, err := url.Parse(strings.TrimSpace(n.text))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || strings.ContainsAny(n.text, "?#") {
		return "", n.wrong("must be an http or https URL without a user, query or fragment")
	}
	return strings.TrimRight(base.String(), "/"), nil
}
