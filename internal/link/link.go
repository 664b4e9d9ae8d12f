// Package link is the mutual TLS between a daemon and a worker that listens on a network. Each side has a Key and
// knows the other's public one, so there is no authority and no secret has to travel. The worker Listens, and
// announces its public key where only its host can have put it, such as in a pod's log. The daemon then makes a Client.
package link

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"math/big"
	"net"
	"regexp"
)

// Port is where a worker listens, unless its host has a reason for another.
const Port = 7070

// Key is one side's private key.
type Key struct {
	secret      string
	certificate tls.Certificate
}

// NewKey derives the key from a secret of at least 128 random bits. The same secret gives the same key.
func NewKey(secret string) *Key {
	seed := sha256.Sum256([]byte("odin-computerd link key\x00" + secret))
	private := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1)} // only its key is looked at
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		panic(err) // only an invalid template fails
	}
	return &Key{secret, tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private}}
}

// Secret is for another process that needs the same key.
func (k *Key) Secret() string { return k.secret }

// Public returns the public key, in hexadecimal.
func (k *Key) Public() string {
	return hex.EncodeToString(k.certificate.PrivateKey.(ed25519.PrivateKey).Public().(ed25519.PublicKey))
}

// ID is short enough for a label or a file name.
func (k *Key) ID() string { return k.Public()[:16] }

func (k *Key) config(peer string) *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{k.certificate},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // the check below takes the place of an authority's
		VerifyConnection: func(state tls.ConnectionState) error {
			public, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
			if len(public) == 0 || hex.EncodeToString(public) != peer {
				return errors.New("the other side does not have the expected key")
			}
			return nil
		},
	}
}

// Client secures a connection to the worker that has that public key. After an error conn is closed.
func (k *Key) Client(ctx context.Context, conn net.Conn, worker string) (net.Conn, error) {
	secured := tls.Client(conn, k.config(worker))
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secured, nil
}

// Listen admits only the daemon that has that public key. A connection fails at its first use otherwise.
func (k *Key) Listen(inner net.Listener, daemon string) net.Listener {
	return tls.NewListener(inner, k.config(daemon))
}

// Announcement is the line that a worker prints once it listens, before anything else runs beside it.
func (k *Key) Announcement() string { return "listening with key " + k.Public() }

// Announced returns the public key in a worker's first announcement, or "".
func Announced(output string) string {
	if found := regexp.MustCompile(`(?m)^listening with key ([0-9a-f]{64})\r?$`).FindStringSubmatch(output); found != nil {
		return found[1]
	}
	return ""
}
