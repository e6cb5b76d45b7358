package cluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm/wire"
)

const secret = "s3cr3t-value"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// operator returns a server's settings, and a credentials file that it accepts.
func operator() (settings, creds string) {
	signer, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	systemKey := must(system.PublicKey())
	settings = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%s: %q, %s: %q}",
		must(jwt.NewOperatorClaims(must(signer.PublicKey())).Encode(signer)), systemKey,
		systemKey, must(jwt.NewAccountClaims(systemKey).Encode(signer)), claims.Subject, must(claims.Encode(signer)))
	return settings, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
}

// certificate writes cert.pem, which is its own authority, and key.pem.
func certificate(p *project) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	p.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})))
	p.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	user := must(nkeys.CreateUser())
	trusting, creds := operator()
	files := swarmtest.NewProject(t, "user.nk", string(must(user.Seed())), "user.creds", creds)
	certificate(files)
	at := func(name string) string { return filepath.Join(files.Dir, name) }
	token, password := fmt.Sprintf("authorization { token: %q }", secret), fmt.Sprintf("authorization { user: me, password: %q }", secret)
	for name, c := range map[string]struct {
		server, userinfo string
		env              []string
		context          bool
	}{
		"token":    {server: token, env: []string{"NATS_TOKEN=" + secret}},
		"password": {server: password, env: []string{"NATS_USER=me", "NATS_PASSWORD=" + secret}},
		"url":      {server: password, userinfo: "me:" + secret + "@"},
		"context":  {server: token, env: []string{"NATS_CONTEXT=work"}, context: true},
		"nkey":     {server: fmt.Sprintf("authorization { users: [{nkey: %s}] }", must(user.PublicKey())), env: []string{"NATS_NKEY=" + at("user.nk")}},
		"creds":    {server: trusting, env: []string{"NATS_CREDS=" + at("user.creds")}},
		"jwt":      {server: trusting, env: []string{"NATS_JWT=" + must(jwt.ParseDecoratedJWT([]byte(creds))), "NATS_SEED=" + string(must(must(jwt.ParseDecoratedUserNKey([]byte(creds))).Seed()))}},
		"tls": {
			server: fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 30 }", at("cert.pem"), at("key.pem")),
			env:    []string{"NATS_CA=" + at("cert.pem"), "NATS_CERT=" + at("cert.pem"), "NATS_KEY=" + at("key.pem")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startNode(t, c.server)
			p := swarmtest.NewProject(t, "task.yaml", team(1, "")).Use(swarmtest.NewModel(t, noteTaker))
			refused := p.Run(2, "run", "task.yaml", "--nats", "nats://wrong-"+secret+"@"+n.address)
			swarmtest.Contains(t, refused.Err.String(), "connecting to NATS at "+n.url(), "set NATS_")

			url := "nats://" + c.userinfo + n.address
			if p.Env = append(p.Env, c.env...); c.context {
				p.Write("home/nats/context/work.json", fmt.Sprintf(`{"url": %q, "token": %q}`, url, secret))
				p.Env, url = append(p.Env, "XDG_CONFIG_HOME="+filepath.Join(p.Dir, "home")), "context"
			}
			w := startWorkerIn(p, "--nats", url)
			run := p.Run(0, "run", "task.yaml", "--nats", url, "--no-local-worker")
			said := refused.Err.String() + w.Err.String() + run.Err.String() + p.Run(2, "status", "absent", "--nats", url).Err.String()
			check(t, filepath.WalkDir(filepath.Join(p.Dir, ".swarm"), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					said += string(must(os.ReadFile(path)))
				}
				return err
			}))
			equal(t, "the secret is shown or kept", strings.Contains(said, secret), false)
		})
	}
}

func TestBadClusterFlags(t *testing.T) {
	t.Parallel()
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	p := swarmtest.NewProject(t, "task.yaml", team(1, ""))
	for args, want := range map[string]string{
		"run task.yaml --no-local-worker --nats nats://" + freeAddress():                "no server answers there",
		"run task.yaml --no-local-worker --nats nats://me:" + secret + "/x@127.0.0.1:1": "percent-encoded",
		"run task.yaml --no-local-worker --nats=":                                       "needs a URL",
		"run task.yaml --no-local-worker --listen 4333":                                 "HOST:PORT",
		"run task.yaml --no-local-worker --listen " + taken.Addr().String():             "address already in use",
		"run task.yaml --no-local-worker --listen 127.0.0.1:0 --nats " + freeAddress():  "give one of",
		"worker":                 "--nats URL",
		"worker --concurrency 0": "--concurrency",
		"worker --pool a.b":      "--pool",
	} {
		said := p.Run(2, strings.Fields(args)...).Err.String()
		swarmtest.Contains(t, said, want)
		equal(t, "the secret is shown", strings.Contains(said, secret), false)
	}
	equal(t, "folders left", len(must(os.ReadDir(filepath.Join(p.Dir, ".swarm", "runs")))), 0)
}

func TestAWorkerJoinsThroughTheControlFile(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "task.yaml", team(2, "")).Use(swarmtest.NewModel(t, noteTaker))
	run := p.Start("run", "task.yaml", "--no-local-worker")
	w := startWorkerIn(p, strings.Fields(says(t, run, "join: swarm worker (.*)\n"))...)
	swarmtest.Contains(t, run.Exits(0).Out.String(), "note of t1")
	w.Exits(0)
}

func TestListenOnLoopback(t *testing.T) {
	t.Parallel()
	m, address := gated(t, 1), freeAddress()
	p := swarmtest.NewProject(t, "task.yaml", team(1, brisk)).Use(m.Model)
	run := p.Start("run", "task.yaml", "--no-local-worker", "--listen", address)
	url := says(t, run, `join: swarm worker --nats (\S+)\n`)
	stranger := swarmtest.NewProject(t).Use(m.Model) // another user's home
	swarmtest.Contains(t, stranger.Run(2, "worker", "--nats", url).Err.String(), "not opened to you")
	swarmtest.Contains(t, p.Run(2, "status", "--nats", url).Err.String(), "only workers can join")

	elsewhere := &project{T: t, Dir: t.TempDir(), Env: p.Env}
	startWorkerIn(elsewhere, "--nats", url)
	receive(t, m.reached)
	// The worker also serves the next coordinator at that address.
	run.Kill()
	m.open()
	swarmtest.Contains(t, p.Run(0, "resume", "--no-local-worker", "--listen", address).Out.String(), "note of t0")
}

// A tls:// address asks on loopback for what any other address gets.
func TestListenWithTLS(t *testing.T) {
	t.Parallel()
	m := gated(t, 1)
	start := func() (p *project, run *process, url, token string) {
		p = swarmtest.NewProject(t, "task.yaml", team(1, ""))
		run = p.Start("run", "task.yaml", "--no-local-worker", "--listen", "tls://127.0.0.1:0")
		url = says(t, run, `join: NATS_TOKEN=\$\(cat .swarm/join-token\) swarm worker --nats (tls://\S+)\n`)
		return p, run, url, strings.TrimSpace(p.Read(".swarm/join-token"))
	}
	p, run, url, token := start()
	_, _, _, otherToken := start()
	with := func(token string) *project { return swarmtest.NewProject(t, ".env", "NATS_TOKEN="+token).Use(m.Model) }

	if _, err := nats.Connect(url, nats.Secure(&tls.Config{InsecureSkipVerify: true}), nats.Timeout(swarmtest.Patience)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("an anonymous watcher got %v", err)
	}
	swarmtest.Contains(t, with("").Run(2, "worker", "--nats", url).Err.String(), "join token")
	swarmtest.Contains(t, with(token[:50]).Run(2, "worker", "--nats", url).Err.String(), "not a whole join token")
	swarmtest.Contains(t, with(otherToken).Run(2, "worker", "--nats", url).Err.String(), "not the one that made the join token")
	swarmtest.Contains(t, with(strings.Replace(token, ".", ".X", 1)).Run(2, "worker", "--nats", url).Err.String(), "Authorization Violation")

	// The token is for work, and not for orders.
	parts := strings.Split(token, ".")
	nc := must(nats.Connect(url, nats.Secure(&tls.Config{InsecureSkipVerify: true}), nats.UserInfo(wire.WorkerUser, parts[1]), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	defer nc.Close()
	check(t, errors.Join(nc.Publish(wire.ControlSubject(runID(t, run)), events.Encode(wire.Control{Action: wire.Cancel})), nc.Flush()))
	equal(t, "an order is refused", errors.Is(nc.LastError(), nats.ErrPermissionViolation), true)

	w := startWorkerIn(with(token), "--nats", url)
	receive(t, m.reached)
	p.Run(0, "cancel")
	said := run.Exits(130).Err.String() + w.Err.String()
	equal(t, "a token or a watcher's command is shown", strings.Contains(said, parts[1]) || strings.Contains(said, "nats sub"), false)
	equal(t, "the token file's mode", must(os.Stat(filepath.Join(p.Dir, ".swarm/join-token"))).Mode(), 0o600)
}
