package runtime

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"swarm/runtime/store"
	"swarm/swarm/wire"
)

// Files of the state folder. They outlive a run, so that workers need the token only once.
const (
	joinKeyFile   = "join-key"
	joinTokenFile = "join-token"
)

// identity is what the servers of a state folder show to workers, and ask of them.
func identity(state store.Store) (wire.Join, *tls.Config, error) {
	path := filepath.Join(string(state), joinKeyFile)
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		seed = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed) // it never fails
		err = os.WriteFile(path, seed, 0o600)
	}
	if err == nil && len(seed) != ed25519.SeedSize {
		err = fmt.Errorf("%s is damaged; delete it, and give the workers the new token", path)
	}
	if err != nil {
		return wire.Join{}, nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	join := wire.JoinFor(key)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	config := &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	return join, config, errors.Join(err, os.WriteFile(filepath.Join(string(state), joinTokenFile), []byte(join.Token()+"\n"), 0o600))
}
