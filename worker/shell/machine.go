package shell

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"swarm/swarm/config"
	"swarm/worker/shell/sandbox"
)

// system is the system's programs and what they need. /etc and /opt also hold
// the secrets of services, so they are not granted whole.
var (
	system = `/usr /bin /sbin /lib /lib32 /lib64 /nix/store /sys/devices/system/cpu /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf
		/etc/pki/tls/certs /etc/pki/ca-trust /etc/ca-certificates /etc/crypto-policies /etc/alternatives /etc/ld.so.cache /etc/ld-musl-*
		/etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/resolv.conf /etc/services /etc/localtime /etc/timezone /etc/os-release
		/etc/mime.types /etc/fonts /etc/python3* /etc/matplotlibrc /etc/java* /etc/R /etc/perl`
	macSystem = `/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Frameworks
		/Library/Developer/CommandLineTools /Applications/Xcode.app /private/var/db/timezone /private/var/db/dyld /private/var/select`
)

// installations tells, by a file beside a folder on the PATH, what else its
// programs need. The folder above is never granted whole: it may be the home or the project.
var installations = []struct{ sign, parts string }{
	{"pyvenv.cfg", "pyvenv.cfg lib lib64"},
	{"conda-meta", "conda-meta lib lib64 libexec share ssl"},
	{"lib/python3*/os.py", "bin lib lib64"},
	{"shims", "shims versions version installs bin libexec plugins pyenv.d"}, // pyenv and its like
	{"Cellar", "Cellar opt lib share Frameworks"},
}

// machine is where the user's things are. All but path have their links resolved.
type machine struct {
	home, project string
	path          []string
	secrets       []string // hidden even inside what swarm.yaml grants
}

func survey(c *config.Config) *machine {
	home, _ := os.UserHomeDir()
	m := &machine{home: resolved(cmp.Or(home, "/")), project: resolved(".")}
	// A relative entry would mean the task's folder.
	m.path = slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, path := range append(keyFiles(m.project), ".swarm", os.Getenv("SWARM_DIR"), config.FileName, c.Path, config.UserDir(), config.CacheDir()) {
		if path != "" { // what is not there yet counts too, or a command could write its own swarm.yaml
			m.secrets = append(m.secrets, resolved(path))
		}
	}
	return m
}

// resolved follows the links of as much of path as exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolved(dir), filepath.Base(path))
	}
	return path
}

// matches lists the files under dir that match any of the patterns, which spaces separate.
func matches(dir, patterns string) []string {
	dir = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	var found []string
	for pattern := range strings.FieldsSeq(patterns) {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		found = append(found, paths...)
	}
	return found
}

// keyFiles leaves out folders, since a Python environment is often called .env.
func keyFiles(dir string) []string {
	return slices.DeleteFunc(matches(dir, ".env .env.*"), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir()
	})
}

// grants lists what every command may reach.
func (m *machine) grants(c *config.Config) ([]sandbox.Grant, error) {
	paths := matches("/", system)
	if runtime.GOOS == "darwin" {
		paths = append(paths, matches("/", macSystem)...)
	}
	var programs []sandbox.Grant
	for _, path := range append(paths, matches(m.home, ".local/lib/python3*")...) {
		programs = append(programs, sandbox.Reach(path, false)...)
	}
	programs = append(sandbox.Without(programs, m.private(programs)...), m.onPath(programs)...)
	read, err := m.granted(c, "read", c.Shell.Read)
	if err != nil {
		return nil, err
	}
	write, err := m.granted(c, "write", c.Shell.Write)
	return sandbox.Merge(sandbox.Without(slices.Concat(programs, read, write), m.secrets...)), err
}

// private lists the home and the project, unless one is itself a system folder, which programs cannot do without.
func (m *machine) private(system []sandbox.Grant) []string {
	return slices.DeleteFunc([]string{m.home, m.project}, func(dir string) bool {
		return slices.ContainsFunc(system, func(g sandbox.Grant) bool { return g.Path == dir })
	})
}

// onPath grants the folders on the PATH, and the installations that they and their Pythons belong to.
func (m *machine) onPath(system []sandbox.Grant) []sandbox.Grant {
	var grants []sandbox.Grant
	add := func(path string) {
		reached := sandbox.Reach(path, false)
		if target := resolved(path); !sandbox.Within(m.home, target) && !sandbox.Within(m.project, target) {
			grants = append(grants, sandbox.Without(reached, keyFiles(target)...)...)
		}
	}
	seen := map[string]bool{}
	for dirs := slices.Clone(m.path); len(dirs) > 0; dirs = dirs[1:] {
		dir := dirs[0]
		if seen[dir] || slices.ContainsFunc(system, func(g sandbox.Grant) bool { return dir == g.Path || dir == g.Path+"/bin" || dir == g.Path+"/sbin" }) {
			continue
		}
		seen[dir] = true
		add(dir)
		for _, python := range matches(dir, "python3 python") {
			add(python)
			dirs = append(dirs, filepath.Dir(resolved(python)))
		}
		if name := filepath.Base(dir); name != "bin" && name != "shims" {
			continue
		}
		root := filepath.Dir(filepath.Clean(dir))
		for _, kind := range installations {
			if len(matches(root, kind.sign)) > 0 {
				for _, part := range matches(root, kind.parts) {
					add(part)
				}
			}
		}
		if base := venvBase(root); filepath.IsAbs(base) {
			dirs = append(dirs, base)
		}
		// One of pyenv's versions may be a link to elsewhere. Out of reach, another Python would run in its place.
		if filepath.Base(dir) == "shims" {
			for _, bin := range matches(resolved(root), "versions/*/bin") {
				if target := resolved(bin); target != bin {
					dirs = append(dirs, target)
				}
			}
		}
	}
	return grants
}

// venvBase is the folder of the Python that the virtual environment at root was made from, if it is one.
func venvBase(root string) string {
	content, _ := os.ReadFile(filepath.Join(root, "pyvenv.cfg"))
	for line := range strings.Lines(string(content)) {
		if base, ok := strings.CutPrefix(line, "home = "); ok {
			return strings.TrimSpace(base)
		}
	}
	return ""
}

// locate makes a path of swarm.yaml absolute.
func locate(c *config.Config, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		home, _ := os.UserHomeDir()
		return home + name[1:]
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(resolved(filepath.Dir(c.Path)), name)
}

// granted resolves one of swarm.yaml's lists of paths.
func (m *machine) granted(c *config.Config, key string, names []string) ([]sandbox.Grant, error) {
	var grants []sandbox.Grant
	for _, name := range names {
		path := locate(c, name)
		reached, target := sandbox.Reach(path, key == "write"), resolved(path)
		problem := ""
		switch {
		case name == "":
			problem = `is empty; write "~", in quotes, for the home folder`
		case reached == nil:
			problem = "does not exist"
		case target == "/" || sandbox.Within(target, "/proc"):
			problem = "would show swarm's own process; name the folders that commands need"
		case slices.ContainsFunc(m.secrets, func(secret string) bool { return sandbox.Within(target, secret) }):
			problem = "holds keys, settings or the state of runs, and cannot be granted"
		}
		if problem != "" {
			return nil, fmt.Errorf("%s: shell.%s: %q %s", cmp.Or(c.Path, config.FileName), key, name, problem)
		}
		grants = append(grants, reached...)
	}
	return grants, nil
}

// environ is a command's whole environment, but for its own folders. Even with the sandbox off it has no key.
func (m *machine) environ(c *config.Config) ([]string, error) {
	// The task's folder is not under the project as pyenv sees it, nor is its home the user's.
	pinned, _ := os.ReadFile(filepath.Join(m.project, ".python-version"))
	vars := map[string]string{
		"PATH": cmp.Or(strings.Join(m.path, ":"), "/usr/bin:/bin"), "LANG": "C.UTF-8", "TERM": "dumb", "PYTHONUNBUFFERED": "1",
		"PYENV_VERSION": strings.Join(strings.Fields(string(pinned)), ":"), "PYTHONUSERBASE": filepath.Join(m.home, ".local"),
		"GIT_CONFIG_NOSYSTEM": "1", // git stops at a file that it can see but not read
	}
	for _, name := range []string{"LANG", "LC_ALL", "TZ", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION"} {
		vars[name] = cmp.Or(os.Getenv(name), vars[name])
	}
	for _, name := range c.Shell.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			return nil, fmt.Errorf("%s: shell.env takes the names of variables; put their values in the environment or .env", cmp.Or(c.Path, config.FileName))
		}
		vars[name] = c.Getenv(name)
	}
	var env []string
	for name, value := range vars {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	slices.Sort(env)
	return env, nil
}
