// Package shell runs commands in a task's sandbox: the tools bash,
// background_run, check_background and cancel_background, and command tasks.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"swarm/swarm/config"
	"swarm/worker/shell/sandbox"
	"swarm/worker/workspace"
)

// Folders that the shell adds to a workspace.
const (
	resultsDir = "results" // upstream results, for a command task
	outputDir  = "output"  // what commands printed; they cannot reach it
)

// Shell is this machine's way of running commands. It is safe for concurrent
// use, and costs nothing until a command is wanted.
type Shell struct {
	config *config.Config
	base   func() (sandbox.Spec, error) // what every command has in common
}

// New makes the shell that swarm.yaml describes.
func New(c *config.Config) *Shell {
	s := &Shell{config: c}
	s.base = sync.OnceValues(s.prepare)
	return s
}

// Check says why no command can be run here, and how to allow it.
func (s *Shell) Check() error {
	_, err := s.base()
	return err
}

// Contained reports whether a command can change nothing outside its workspace, and so is safe to repeat.
func (s *Shell) Contained() bool { return !s.online() && len(s.config.Shell.Write) == 0 }

func (s *Shell) off() bool    { return sandbox.Method(s.config.Shell.Sandbox) == sandbox.Off }
func (s *Shell) online() bool { return s.off() || s.config.Shell.Network }

// Probe describes the sandbox in one line, having run an empty command in it. It takes some milliseconds.
func Probe(c *config.Config) (string, error) {
	spec, err := New(c).base()
	if err != nil {
		return "", err
	}
	if spec.Method == sandbox.Off {
		return "off: a model's commands can do whatever you can", nil
	}
	parts := []string{string(spec.Method), "no network"}
	if spec.Network {
		parts[1] = "network allowed"
	}
	more := func(what string, names []string) {
		if len(names) > 0 {
			parts = append(parts, what+" "+strings.Join(names, ", "))
		}
	}
	more("may read", c.Shell.Read)
	more("may write", c.Shell.Write)
	more("sees", c.Shell.Env)
	return strings.Join(parts, "; "), nil
}

func (s *Shell) prepare() (sandbox.Spec, error) {
	settings := s.config.Shell
	bash, err := exec.LookPath("/bin/bash")
	if err != nil {
		if bash, err = exec.LookPath("bash"); err != nil {
			return sandbox.Spec{}, errors.New("commands need bash, which is not on the PATH")
		}
	}
	spec := sandbox.Spec{Method: sandbox.Method(settings.Sandbox), Args: []string{bash, "-c", ":"}, Dir: "/", Network: settings.Network}
	machine := survey(s.config)
	if spec.Env, err = machine.environ(s.config); err != nil {
		return spec, err
	}
	if !s.off() {
		if spec.Grants, err = machine.grants(s.config); err != nil {
			return spec, err
		}
	}
	if spec.Method, err = sandbox.Choose(spec); err != nil && !s.off() {
		err = fmt.Errorf("this machine gives commands no sandbox:\n%w\nAllow unprivileged user namespaces, or use Linux 6.2 or later with Landlock. "+
			"To let commands do whatever you can, put this in %s:\n  shell: {sandbox: off}", err, cmp.Or(s.config.Path, config.FileName))
	}
	return spec, err
}

// spec is how to run script in the workspace at dir.
func (s *Shell) spec(dir, script string, vars []string) (sandbox.Spec, error) {
	spec, err := s.base()
	if err != nil {
		return spec, err
	}
	spec.Dir, spec.Temp = filepath.Join(dir, workspace.Own), filepath.Join(dir, workspace.Temp)
	spec.Args = []string{spec.Args[0], "-c", "--", script, "bash"}
	home := spec.Temp
	if s.off() {
		home = cmp.Or(os.Getenv("HOME"), home)
	}
	spec.Env = slices.Concat([]string{"HOME=" + home, "TMPDIR=" + spec.Temp}, spec.Env, vars)
	state := stateAround(dir)
	spec.Grants = sandbox.Merge(sandbox.Without(spec.Grants, state), []sandbox.Grant{
		{Path: spec.Dir, Write: true}, {Path: spec.Temp, Write: true},
		{Path: filepath.Join(dir, workspace.Inputs)}, {Path: filepath.Join(dir, workspace.Upstream)}, {Path: filepath.Join(dir, resultsDir)},
	})
	return spec, nil
}

// stateAround is the folder that holds the workspace at dir and those of other
// tasks: the state folder, or for a worker on its own, its scratch folder.
func stateAround(dir string) string {
	if i := strings.LastIndex(dir, "/runs/"); i > 0 {
		if _, inRun, _ := strings.Cut(dir[i+len("/runs/"):], "/"); strings.HasPrefix(inRun, "tmp/") {
			return dir[:i]
		}
	}
	return filepath.Dir(filepath.Dir(dir))
}
