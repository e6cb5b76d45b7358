package wire

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base32"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"swarm/events"
)

// Users of the embedded server.
const (
	OwnerUser  = "swarm"  // may do anything
	WorkerUser = "worker" // may not give orders or publish events
)

// EmbeddedName is the name by which an embedded server introduces itself.
const EmbeddedName = "swarm-embedded"

const joinPrefix = "swarm1."

var tokenText = base32.StdEncoding.WithPadding(base32.NoPadding)

// Join is what a join token holds: the workers' password, and the key that the
// server must prove it has before the password is sent.
type Join struct {
	Password  string
	ServerKey ed25519.PublicKey
}

// JoinFor derives the token of the server that has key.
func JoinFor(key ed25519.PrivateKey) Join {
	password := sha256.Sum256(append([]byte("swarm join password\x00"), key.Seed()...))
	return Join{tokenText.EncodeToString(password[:20]), key.Public().(ed25519.PublicKey)}
}

// Token is the text that a user carries to a worker.
func (j Join) Token() string {
	return joinPrefix + j.Password + "." + tokenText.EncodeToString(j.ServerKey)
}

func parseJoin(token string) (Join, error) {
	password, encoded, _ := strings.Cut(strings.TrimPrefix(token, joinPrefix), ".")
	key, err := tokenText.DecodeString(encoded)
	if err != nil || len(key) != ed25519.PublicKeySize {
		return Join{}, errors.New("NATS_TOKEN is not a whole join token; copy it again")
	}
	return Join{password, key}, nil
}

// Pinned trusts the server that has key, in place of any authority or host name.
func Pinned(key ed25519.PublicKey) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, VerifyConnection: func(s tls.ConnectionState) error {
		if !key.Equal(s.PeerCertificates[0].PublicKey) {
			return errors.New("the server is not the one that made the join token")
		}
		return nil
	}}
}

// IsLoopback reports whether only this machine can reach host.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// LeavePassword lets this user's workers, and nobody else's, join a server on
// loopback. The password is offered to that port until withdraw, or our death.
func LeavePassword(host, port, password string) (withdraw func(), err error) {
	path, err := passwordFile(host, port)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	withdraw = func() { _, _ = os.Remove(path), file.Close() }
	_, err = file.WriteString(password)
	if err = errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_EX)); err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// whileHeld dials only while a server of this user offers a password in that
// file. Whoever has the port after it must not hand a waiting worker jobs.
type whileHeld string

func (path whileHeld) Dial(network, address string) (net.Conn, error) {
	if !events.Locked(string(path)) {
		return nil, nats.ErrNoServers
	}
	return net.DialTimeout(network, address, 5*time.Second)
}

func passwordFile(host, port string) (string, error) {
	dir, err := os.UserCacheDir()
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return filepath.Join(dir, "swarm", "listen", host+"-"+port), err
}
