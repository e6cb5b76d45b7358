package shell

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"swarm/swarm/config"
)

// TestMain doubles as the client of the tests' own listeners: dial NETWORK ADDRESS.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

func TestSandboxLetsWorkBeDone(t *testing.T) {
	sandboxed(t, func(_ *testing.T, r *rig) {
		r.prints("given\ngiven", "cat ../inputs/a ../upstream/up/b")
		r.prints("hi", `mkdir d && printf '#!/bin/sh\necho hi\n' > "$TMPDIR/s" && mv "$TMPDIR/s" d/ && chmod +x d/s && d/s`)
		r.prints("1\n2\n3", `cat <(echo 1); echo 2 > /dev/stderr; echo 3 | awk '{print}'; cat; echo 4 > /dev/null; : > "$(mktemp)"`)
	}, oldLandlock)
}

func TestSandboxKeepsFilesPrivate(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		t.Setenv("PLANTED", "secret")
		inherited, err := syscall.Open(r.write("inherited", "secret"), syscall.O_RDONLY, 0)
		r.must(err)
		defer syscall.Close(inherited)
		for _, name := range []string{
			"project/.env", "project/notes", ".ssh/key", "project/.swarm/runs/1/events.jsonl", "project/.swarm/runs/1/control.json",
			"project/.swarm/runs/1/blobs/x", "project/.swarm/runs/1/tmp/attempt-other/task/file",
		} {
			path := r.write(name, "KEY=secret")
			r.denied("cat %q", path)
			r.denied("ln -sf %q link; cat link", path)
			r.denied("ln %q hard", path)
			r.denied("echo x >> %q", path)
			r.denied(": > %q.new", path)
			r.denied("rm %q", path)
		}
		for _, command := range []string{"echo x > ../inputs/a", "rm ../upstream/up/b", "mkdir ../new", "mv ../task ../moved", "cat ../output/bash-1"} {
			r.denied("%s", command)
		}
		r.denied("cat /proc/%d/environ", os.Getpid())
		r.denied("cat /proc/$PPID/environ")
		r.denied("cat <&%d", inherited)
		r.denied("env | grep -e PLANTED -e ^KEY=")
		if r.method == "namespaces" {
			r.prints("1", "grep -c 'CapEff:.0*$' /proc/self/status")
		}
	})
}

func TestSandboxLinksLeadTheFileToolsNowhere(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		r.prints("", "ln -s %q/.env file; ln -s %[1]q folder; ln -s ../../.. up; ln -s ../inputs in; mkfifo pipe; echo 1 > kept", r.project)
		for _, name := range []string{"file", "folder/.env", "up/blobs", "pipe"} {
			if file, err := r.env.Workspace.Open(t.Context(), name); err == nil {
				t.Errorf("%s opened as %s", name, file.Name())
			}
		}
		for _, name := range []string{"file", "folder/new", "up/new", "in/a", "pipe"} {
			if r.env.Workspace.Write(t.Context(), name, nil) == nil {
				t.Errorf("%s was written", name)
			}
		}
		if files, err := r.env.Workspace.Snapshot(); err != nil || len(files) != 1 || files["kept"].Size != 2 {
			t.Errorf("collected %v, %v", files, err)
		}
	})
}

// listeners starts one of each kind, and returns the commands that dial them.
func listeners(r *rig) (ip, unix []string) {
	self, err := os.Executable()
	r.must(err)
	dir, err := os.MkdirTemp("", "s") // a socket's path must be short
	r.must(err)
	r.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	r.settings.Read, r.settings.Write = []string{self}, []string{dir}
	dial := func(l interface{ Close() error }, at net.Addr) string {
		r.t.Cleanup(func() { _ = l.Close() })
		return fmt.Sprintf("%q dial %s %q", self, at.Network(), at)
	}
	stream := func(network, address string) string {
		l, err := net.Listen(network, address)
		r.must(err)
		return dial(l, l.Addr())
	}
	packets := func(network, address string) string {
		l, err := net.ListenPacket(network, address)
		r.must(err)
		return dial(l, l.LocalAddr())
	}
	unix = []string{stream("unix", dir+"/stream"), packets("unixgram", dir+"/packets")}
	if runtime.GOOS == "linux" {
		unix = append(unix, stream("unix", "@"+dir))
	}
	return []string{stream("tcp", "127.0.0.1:0"), packets("udp", "127.0.0.1:0")}, unix
}

func TestSandboxHasNoNetworkUnlessGranted(t *testing.T) {
	sandboxed(t, func(_ *testing.T, r *rig) {
		ip, unix := listeners(r)
		for _, command := range append(ip, unix...) {
			r.denied("%s", command)
		}
	})
	sandboxed(t, func(_ *testing.T, r *rig) {
		ip, unix := listeners(r)
		r.settings.Network = true
		r.prints("", "%s", strings.Join(ip, " && "))
		for _, command := range unix {
			r.denied("%s", command)
		}
	})
	r := newRig(t, "off")
	ip, unix := listeners(r)
	r.prints("", "%s", strings.Join(append(ip, unix...), " && "))
}

func TestSandboxSendsNoSignalOut(t *testing.T) {
	sandboxed(t, func(_ *testing.T, r *rig) {
		bystander := exec.Command("sleep", "100")
		r.must(bystander.Start())
		defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
		r.denied("kill -TERM %d", bystander.Process.Pid)
		r.prints("alive", "kill -KILL $PPID 2>/dev/null; echo alive") // its keeper
		if _, err := exec.LookPath("prlimit"); err == nil {
			r.denied("prlimit --pid %d --cpu=1", bystander.Process.Pid)
		}
		if r.method != oldLandlock {
			r.prints("143", "sleep 100 & kill $!; wait $!; echo $?")
		}
	}, oldLandlock)
}

func TestSandboxGrants(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		r.write("project/data/prices", "1")
		r.write("project/.env.local", "secret")
		r.write("project/.swarm/runs/0/events.jsonl", "secret")
		r.write("out/old", "")
		r.must(os.Symlink(".env", "link"))
		r.settings = config.Shell{Read: []string{"."}, Write: []string{"~/out"}, Env: []string{"GRANTED"}}
		r.prints("1from-dotenv", "cat %q/data/prices; echo $GRANTED | tee %q/out/new", r.project, r.home)
		if _, err := os.Stat(r.home + "/out/new"); err != nil {
			t.Error(err)
		}
		r.denied("echo 2 > %q/data/prices", r.project)
		for _, name := range []string{".env", ".env.local", "link", ".swarm/runs/0/events.jsonl"} {
			r.denied("cat %q/%s", r.project, name)
		}
	})
}

func TestSandboxHidesTheCacheOfCompiledCode(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		t.Setenv("XDG_CACHE_HOME", "")
		kept := r.write(strings.TrimPrefix(config.CacheDir(), r.home)+"/code", "secret")
		r.settings.Write = []string{filepath.Dir(config.CacheDir())}
		r.denied("cat %[1]q || echo x > %[1]q", kept)
	})
}

func TestSandboxHidesWhatIsYetToBeMadeBehindALink(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		t.Setenv("XDG_CACHE_HOME", "")
		cache, disk := filepath.Dir(config.CacheDir()), filepath.Dir(r.write("disk/other", ""))
		r.must(os.MkdirAll(filepath.Dir(cache), 0o755))
		r.must(os.Symlink(disk, cache))
		r.settings.Write = []string{cache}
		r.prints("", "echo x > %q/other", cache)
		r.denied("mkdir %q", config.CacheDir())
	})
}

func TestBadGrantsAreRefused(t *testing.T) {
	newRig(t, "")
	for want, settings := range map[string]config.Shell{
		`shell.read: "gone" does not exist`: {Read: []string{"gone"}},
		`shell.write: ".env" holds keys`:    {Write: []string{".env"}},
		`"/" would show`:                    {Read: []string{"/"}},
		"takes the names of variables":      {Env: []string{"A=b"}},
		"shell: {sandbox: off}":             {Sandbox: "unheard-of"},
	} {
		if _, err := Probe(&config.Config{Shell: settings}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSandboxPathOpensProgramsAndNotTheirNeighbours(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		program := func(name, reads string) { r.write(name, fmt.Sprintf("#!/bin/sh\ncat %q\n", r.write(reads, "ok"))) }
		program("bin/mine", "bin/data")
		program("conda/bin/conda", "conda/lib/x")
		program(".pyenv/shims/shim", ".pyenv/versions/3/x")
		program("base/bin/python3", "base/lib/python3.1/os.py")
		program("linked/bin/python3", "linked/lib/python3.2/os.py")
		r.must(os.Symlink(r.home+"/linked", r.home+"/.pyenv/versions/3.2"))
		r.write("conda/conda-meta/history", "")
		r.write("project/pyvenv.cfg", "") // a virtual environment made in the project's own folder
		r.write("project/bin/activate", "")
		r.must(os.Symlink(r.home+"/base/bin/python3", "bin/python"))
		t.Setenv("PATH", strings.ReplaceAll("~/project/bin:.::~:~/..:~/project:~/bin:~/conda/bin:~/.pyenv/shims:/usr/bin:/bin", "~", r.home))
		secrets := []string{r.write("diary", "secret"), r.write("project/notes", "secret"), r.write("bin/.env", "secret"), r.write("conda/.condarc", "secret"), r.write("linked/notes", "secret")}
		r.prints("okokokok", "mine; conda; shim; python")
		r.prints("ok", "%q/.pyenv/versions/3.2/bin/python3", r.home)
		for _, path := range append(secrets, r.project+"/.env") {
			r.denied("cat %q", path)
		}
	})
}

func TestSandboxHidesAProjectUnderASystemFolder(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		usual := system
		t.Cleanup(func() { system = usual })
		system += " " + filepath.Dir(r.home)
		r.prints("ok", "cat %q", r.write("../library", "ok"))
		r.denied("cat %q/.env", r.project)
		r.denied("cat %q", r.write("project/notes", "secret"))
	})
}

func TestSandboxRunsThePythonOnThePath(t *testing.T) {
	venv := t.TempDir()
	want, err := exec.Command("python3", "-c", "import sys, venv; venv.create(sys.argv[1], symlinks=True); print(sys.base_prefix, end='')", venv).Output()
	if err != nil {
		t.Skip("no Python")
	}
	const script = `python3 -c 'import asyncio, json, sys; asyncio.run(asyncio.sleep(0)); print(sys.%s)'`
	sandboxed(t, func(_ *testing.T, r *rig) { r.prints(string(want), script, "base_prefix") })
	t.Setenv("PATH", venv+"/bin:/usr/bin:/bin")
	sandboxed(t, func(_ *testing.T, r *rig) { r.prints(venv, script, "prefix") })
}

func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	dir, err := os.MkdirTemp("/tmp", "shell-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, _ := os.Executable()
	if out, err := exec.Command("sh", "-c", `cp "$0" "$1/test" && chmod 755 "$1" "$1/test"`, self, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run=TestSandbox|TestNoProcess")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.CombinedOutput()
	if t.Logf("%d passed, %d skipped", strings.Count(string(out), "--- PASS"), strings.Count(string(out), "--- SKIP")); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
