package shell

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// has reports whether a program is among the system's, which every sandbox shows.
func has(program string) bool {
	_, err := exec.LookPath("/usr/bin/" + program)
	return err == nil
}

func TestSandboxKeepsMetadataOutsideAsItIs(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		hidden, readable := r.write("private/file", ""), r.write("data/file", "")
		r.settings.Read = []string{r.home + "/data"}
		changed := func() (times [4]unix.Timespec) { // any change of metadata moves it
			for i, path := range []string{hidden, readable, r.home + "/private", r.home + "/data"} {
				var stat unix.Stat_t
				r.must(unix.Stat(path, &stat))
				times[i] = stat.Ctim
			}
			return times
		}
		before := changed()
		for _, path := range []string{hidden, readable, r.home + "/data", "../inputs/a", ".."} {
			r.denied(`ln -sfn %[1]q link; for f in %[1]q link; do chmod 777 "$f" || touch -d @1 "$f" || touch "$f" || chown $(id -u) "$f" && exit; done`, path)
		}
		r.denied("cd %q && chmod 777 file", r.home+"/private")
		r.denied("chmod 777 /proc/self/fd/3 3< %q", readable)
		r.denied("chmod 777 /dev/stdin < %q", readable)
		r.denied(": > own; chown $(($(id -u) + 1)) own")
		if has("chattr") {
			r.denied("chattr +d %q", readable)
		}
		if has("python3") {
			r.prints("", `/usr/bin/python3 - %q <<'EOF'
import contextlib, os, sys
for f in sys.argv[1], os.open(sys.argv[1], os.O_RDONLY):
    for call, *args in (os.chmod, 0o777), (os.utime, (1, 1)), (os.chown, os.getuid(), -1), (os.setxattr, "user.a", b"1"):
        with contextlib.suppress(OSError):
            call(f, *args)
            print(call, f)
EOF`, readable)
		}
		if changed() != before {
			t.Error("a file outside was changed")
		}
	}, oldLandlock)
}

func TestSandboxLetsMetadataBeSetInside(t *testing.T) {
	sandboxed(t, func(t *testing.T, r *rig) {
		r.settings.Write = []string{r.write("granted", "")}
		const show, set = "stat -c '%a %Y'", "751 1000000000"
		r.prints(set, "mkdir d; : > d/f; chmod 751 d/f; touch -d @1000000000 d/f; chown $(id -u):$(id -g) d/f; %s d/f", show)
		r.prints(set, `cp -p d/f "$TMPDIR/f"; %s "$TMPDIR/f"`, show)
		r.prints(set+"\n777 5", `ln -s /usr d/l; touch -h -d @5 d/l; cp -a d e; %s e/f e/l`, show)
		r.prints("755", "cd d; chmod -R a+rX .; stat -c %%a f; chmod 751 ../d/f")
		r.prints("640", "chmod 640 /proc/self/fd/3 3< e/f; stat -c %%a e/f")
		r.prints("1", "cp -p ../inputs/a a; chmod u+w a; chmod 600 gone 2>&1 | grep -c 'No such file'")
		r.prints("", "chmod 600 %q", r.settings.Write[0])
		if info, err := os.Stat(r.settings.Write[0]); err != nil || info.Mode() != 0o600 {
			t.Errorf("the granted file is %v, %v", info, err)
		}
		if has("tar") {
			r.prints(set+"\n777 5", "mkdir x; tar c d | tar xp -C x; %s x/d/f x/d/l", show)
		}
		if has("git") {
			r.prints("100755", "git init -qb main d; cd d; git add f; git -c user.name=a -c user.email=a@b.test commit -qm f; git clone -q . ../g; git -C ../g ls-files -s | cut -c-6")
		}
		if has("python3") {
			r.prints(set, `/usr/bin/python3 -c 'import shutil; shutil.copytree("x", "p", symlinks=True)'; %s p/d/f`, show)
		}
	}, oldLandlock)
}
