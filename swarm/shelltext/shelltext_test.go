package shelltext_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"swarm/swarm"
	"swarm/swarm/shelltext"
)

// placements print their value where want has a V.
var placements = []struct{ template, want string }{
	{`printf '[%s]' {v}`, `[V]`},
	{`printf '[%s]' a{v}b{v}`, `[aVbV]`},
	{`printf '[%s]' "a {v} b"`, `[a V b]`},
	{`printf '[%s]' 'a {v} $b \{v}'`, `[a V $b \V]`},
	{`printf '[%s]' $'a\t{v}\t'`, "[a\tV\t]"},
	{`x=1; printf '[%s]' $x{v} "${x}" {{v}}`, `[1V][1][{v}]`},
	{`printf %s "$(printf '[%s]' {v} "{v}" '{v}')"`, `[V][V][V]`},
	{"cat <<EOF\n'{v}' \"{v}\"\nEOF", "'V' \"V\"\n"},
	{"cat <<-EOF\n\t$(printf '[%s]' {v})\n\tEOF", "[V]\n"},
	{`cat <<< {v}`, "V\n"},
	{`export x={v}; a=({v}); printf '[%s]' "$x" "${a[@]}" # {v}`, `[V][V]`},
	{`for x in {v}; do case "$x" in {v}) printf '[%s]' "$x";; esac; done`, `[V]`},
	{`[[ {v} == {v} ]] && sh -c 'printf "[%s]" "$1"' sh {v}`, `[V]`},
}

func run(t rapid.TB, dir, template, value string) (string, error) {
	script, err := shelltext.Compile(template, swarm.FillCommand)
	if err != nil {
		t.Fatalf("%s: %v", template, err)
	}
	vars, err := script.Bind(func(string) string { return value })
	if err != nil {
		return "", err
	}
	cmd := exec.Command("bash", "-c", script.Text)
	cmd.Dir, cmd.Env = dir, append(vars, "PATH="+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func needBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
}

func TestAValueIsOneWordOfDataWhereverItStands(t *testing.T) {
	needBash(t)
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{" ", "\n", "'", `"`, `\`, "$(echo ran)", "`echo ran`", "; echo ran", "/*", "$HOME", "{v}", "EOF", "-n", "é", "%s", "~", "{a,b}"})
	var template, want string
	for _, p := range placements {
		template, want = template+p.template+"\n", want+p.want
	}
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
		if got, err := run(t, dir, template, value); err != nil || got != strings.ReplaceAll(want, "V", value) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestArithmeticTakesOnlyWholeNumbers(t *testing.T) {
	needBash(t)
	for _, template := range []string{
		`echo $(({v}))`, `((x = {v})); echo $x`, `let x={v}; echo $x`, `for ((i=0; i<{v}; i++)); do :; done; echo $i`,
		`a[10]=10; echo ${a[{v}]}`, `a[{v}]=1; echo ${!a[@]}`, `s=012345678910; echo ${s:{v}}`, `[[ {v} -eq 10 ]] && echo 10`,
	} {
		if got, err := run(t, t.TempDir(), template, "010"); err != nil || got != "10\n" {
			t.Errorf("%s: got %q, %v", template, got, err)
		}
		if _, err := run(t, t.TempDir(), template, "1+1"); err == nil || !strings.Contains(err.Error(), "whole number") {
			t.Errorf("%s took 1+1: %v", template, err)
		}
	}
	for _, template := range []string{`n={v}; echo $((n + 1))`, `declare -i n; n={v}`, `echo $(($(echo {v})))`, `n={v}; echo ${!n}`} {
		if got, err := run(t, t.TempDir(), template, "a[$(echo ran >&2)]"); err == nil || !strings.Contains(err.Error(), "subscript") {
			t.Errorf("%s: got %q, %v", template, got, err)
		}
	}
}

var unsafe = map[string]string{
	"echo 'open":                    "does not parse, at its line 1",
	"cat <<'EOF'\n{v}\nEOF":         "would not fill it in",
	`echo \{v}`:                     "would not fill it in",
	`echo $'\{v}'`:                  "would not fill it in",
	`echo @({v})`:                   "would not fill it in",
	"echo `echo {v}`":               "backquotes",
	`echo "${x:-{v}}"`:              "inside ${...}",
	`{v} --help`:                    "program is named",
	`env A=1 timeout 5 {v}`:         "program is named",
	`eval echo {v}`:                 "run as shell code",
	`trap 'echo {v}' EXIT`:          "run as shell code",
	`bash -o pipefail -ec "ls {v}"`: "run as shell code",
	`find -exec sh -c 'ls {v}' \;`:  "run as shell code",
	"bash <<EOF\nls {v}\nEOF":       "run as shell code",
	`echo ls {v} | sh`:              "run as shell code",
	`source {v}`:                    "run as shell code",
	`read {v}`:                      "name of a variable",
	`[[ -v {v} ]]`:                  "name of a variable",
	`[ {v} {v} ]`:                   "name of a variable",
	`printf {v} 1`:                  "printf takes options",
	`declare -a x={v}`:              "may evaluate",
	`export {v}`:                    "may evaluate",
	`PS4={v}`:                       "bash evaluates",
	`echo >&{v}`:                    "expands it twice",
	`echo $SWARM_VALUE_0`:           "reserved",
}

func TestWhatCannotBeMadeSafeIsRefused(t *testing.T) {
	for template, want := range unsafe {
		if _, err := shelltext.Compile(template, swarm.FillCommand); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", template, err, want)
		}
	}
	for _, template := range []string{`timeout {v} sleep {v}`, `python3 x.py {v} > {v}.txt`, `[ {v} = {v} ]`, `bash x.sh {v}`, `printf "a {v}"`} {
		if _, err := shelltext.Compile(template, swarm.FillCommand); err != nil {
			t.Errorf("%s: %v", template, err)
		}
	}
	for _, value := range []string{"a\x00b", strings.Repeat("x", shelltext.MaxBytes+1)} {
		if _, err := run(t, t.TempDir(), "echo {v}", value); err == nil || !strings.Contains(err.Error(), "the value of {v}") {
			t.Errorf("a value of %d bytes: %v", len(value), err)
		}
	}
}

// None of these is run.
var killers = map[string]string{
	`pkill python`: "pkill", `cd x && /usr/bin/killall -9 node`: "killall", `TASKKILL.exe /F /im x.exe`: "taskkill /IM",
	`sudo -u me timeout 5 "pk"ill x`: "pkill", `echo $(\pkill x)`: "pkill", `ls | xargs -n 1 killall`: "killall",
	`bash -lc "eval 'pkill x'"`: "pkill", "sh <<EOF\npkill x\nEOF": "pkill", "pkill x\n(": "pkill",
	`kill $(pgrep python)`: "kill with pgrep", `pidof x | xargs kill -9`: "kill with pidof",
	`echo pkill; grep killall notes # pkill`: "", "cat <<EOF\npkill x\nEOF": "", `command -v pkill`: "",
	`sleep 9 & kill $!`: "", `pgrep python`: "", `taskkill /PID 5`: "", `echo (`: "",
}

func TestKillsByName(t *testing.T) {
	for command, want := range killers {
		if got := shelltext.KillsByName(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestLongCommandsEnd(t *testing.T) {
	for _, piece := range []string{"find -exec eval ", "eval ", "sh <<<sh ", "echo $(", "{ ", "(", "a | "} {
		if got := shelltext.KillsByName(strings.Repeat(piece, shelltext.MaxBytes/len(piece)-10) + "\npkill x"); got != "pkill" {
			t.Errorf("%s: got %q", piece, got)
		}
	}
	if _, err := shelltext.Compile("echo"+strings.Repeat(" {v}", 201), swarm.FillCommand); err == nil || !strings.Contains(err.Error(), "limit of 200") {
		t.Errorf("got %v", err)
	}
}

func FuzzShellText(f *testing.F) {
	for _, p := range placements {
		f.Add(p.template)
	}
	for _, table := range []map[string]string{unsafe, killers} {
		for text := range table {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		shelltext.KillsByName(text)
		script, err := shelltext.Compile(text, swarm.FillCommand)
		if err != nil {
			return
		}
		vars, err := script.Bind(func(string) string { return "1" })
		if uses := strings.Count(script.Text, "${SWARM_VALUE_"); err != nil || uses != len(vars) {
			t.Errorf("%d uses of %d values: %v", uses, len(vars), err)
		}
	})
}
