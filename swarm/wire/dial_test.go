package wire

import (
	"crypto/ed25519"
	"strings"
	"testing"
)

func TestPublic(t *testing.T) {
	for target, want := range map[string]string{
		"nats://me:pw@a:4222, tls://token@b": "nats://a:4222,tls://b",
		"me:pw@a:4222":                       "nats://a:4222",
		"wss://a/nats?token=pw":              "wss://a/nats",
		"nats://me:12,34@a":                  "the given URL",
		"nats://me:12/34@a":                  "the given URL",
		"http://a":                           "the given URL",
	} {
		if got := Public(target); got != want {
			t.Errorf("%s gives %s, want %s", target, got, want)
		}
	}
}

// However badly a password is escaped, none of it is printed.
func FuzzPublic(f *testing.F) {
	for _, seed := range []string{"", ",", "@", "/", "?", "#", "%", ":1,", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		if strings.Contains(middle, "@") && strings.Contains(middle, ",") {
			t.Skip("that is a list of servers")
		}
		for _, before := range []string{"nats://", "nats://me:", "me:", "nats://me:pw@a,nats://"} {
			if got := Public(before + "QZQ" + middle + "ZQZ@host:4222"); strings.Contains(got, "QZQ") || strings.Contains(got, "ZQZ") {
				t.Errorf("it shows %s", got)
			}
		}
	})
}

func FuzzJoinToken(f *testing.F) {
	f.Add([]byte("swarm1.a.b"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if join, err := parseJoin(string(text)); err == nil && len(join.ServerKey) != ed25519.PublicKeySize {
			t.Errorf("%q pins no key", text)
		}
		made := JoinFor(ed25519.NewKeyFromSeed(append(text[:len(text):len(text)], make([]byte, ed25519.SeedSize)...)[:ed25519.SeedSize]))
		if read, err := parseJoin(made.Token()); err != nil || read.Password != made.Password || !read.ServerKey.Equal(made.ServerKey) {
			t.Errorf("the token reads back as %v, %v", read, err)
		}
	})
}
