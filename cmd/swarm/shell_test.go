package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
	"swarm/events"
	"swarm/swarm/config"
	"swarm/worker/shell"
)

const shellTeam = `
agents: [{id: a, max_retries: 0, tools: [bash, background_run, check_background, cancel_background]}]
tasks: [{id: t, agent_id: a, prompt_template: Work.}]
`

func needSandbox(t testing.TB, method string) {
	if _, err := shell.Probe(&config.Config{Shell: config.Shell{Sandbox: config.Sandbox(method)}}); err != nil {
		t.Skip(err)
	}
}

// shellProject has a model that makes the given turns, and then answers with the last thing it was told.
func shellProject(t testing.TB, turns ...swarmtest.Reply) *swarmtest.Project {
	needSandbox(t, "")
	model := swarmtest.NewModel(t, swarmtest.Play(turns, func(c *swarmtest.Call) string { return "told: " + c.Last() }))
	return swarmtest.NewProject(t, "task.yaml", shellTeam).Use(model)
}

// lifeline is a pipe that commands may write to. opened waits for one to open it;
// reading the file then ends when its last holder is gone.
func lifeline(t *testing.T, p *swarmtest.Project, method string) (path string, opened func() *os.File) {
	path = filepath.Join(p.Dir, "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	p.Write("swarm.yaml", fmt.Sprintf("shell: {sandbox: %s, write: [lifeline]}", method))
	return path, func() *os.File {
		files := make(chan *os.File, 1)
		go func() {
			file, _ := os.Open(path)
			files <- file
		}()
		select {
		case file := <-files:
			t.Cleanup(func() { _ = file.Close() })
			_ = file.SetReadDeadline(time.Now().Add(swarmtest.Patience))
			return file
		case <-time.After(swarmtest.Patience):
			t.Fatal("no command opened the pipe")
			return nil
		}
	}
}

func TestShellGrandchildDiesWithItsTask(t *testing.T) {
	t.Parallel()
	const stubborn = `setsid sh -c 'trap "" TERM; sleep 200 > "$0"; :' "$LIFELINE" & sleep 200`
	for _, method := range []string{"namespaces", "landlock", "off"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			if needSandbox(t, method); runtime.GOOS != "linux" {
				t.Skip("only Linux catches a process that leaves its group")
			}
			endings := []string{"kill -9"}
			if method == "landlock" { // they take the grace period, and do not depend on the method
				endings = append(endings, "cancel", "timeout")
			}
			for _, ending := range endings {
				p := swarmtest.NewProject(t, "task.yaml", shellTeam)
				path, opened := lifeline(t, p, method)
				seconds := map[string]int{"timeout": 3}[ending]
				p.Use(swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
					if c.Turn() > 0 {
						<-c.Context.Done() // the task lives on, so only the timeout can have ended the command
					}
					return swarmtest.Tool("bash", "command", strings.ReplaceAll(stubborn, "$LIFELINE", path), "timeout_seconds", seconds)
				}))
				run := p.Start("run", "task.yaml")
				held := opened()
				switch ending {
				case "kill -9":
					run.Kill()
				case "cancel":
					p.Run(0, "cancel")
					run.Exits(130)
				}
				if _, err := io.ReadAll(held); err != nil {
					t.Errorf("the grandchild outlived %s: %v", ending, err)
				}
			}
		})
	}
}

func TestShellCallInFlightIsRolledBackAndNotRepeated(t *testing.T) {
	t.Parallel()
	p := shellProject(t,
		swarmtest.Tool("bash", "command", "echo before > file").And("background_run", "command", "sleep 200"),
		swarmtest.Tool("bash", "command", `echo during >> file; : > half; sleep 200 > "$LIFELINE"`),
		swarmtest.Tool("bash", "command", "ls; cat file"))
	path, opened := lifeline(t, p, "on")
	p.Write("swarm.yaml", "shell: {write: [lifeline], env: [LIFELINE]}")
	p.Env = append(p.Env, "LIFELINE="+path)
	run := p.Start("run", "task.yaml")
	opened()
	run.Kill()
	if out := p.Run(0, "resume").Out.String(); !strings.Contains(out, "}\nfile\nbefore\n\n") {
		t.Errorf("the files after the resume: %s", out)
	}
	results := p.Events(events.ToolResult)
	if calls := p.Events(events.ToolCall); len(calls) != 4 || len(results) != 4 {
		t.Fatalf("%d calls and %d results, want 4", len(calls), len(results))
	}
	swarmtest.Contains(t, results[2].Body.Text, `"interrupted"`, "rolled back", "unknown")
	swarmtest.Contains(t, p.Events(events.AgentNote)[0].Body.Text, "background commands have ended")
}

func TestFilesOfAnAnnouncedEndingSurviveACrash(t *testing.T) {
	t.Parallel()
	needSandbox(t, "")
	told, killed := make(chan struct{}, 1), make(chan struct{})
	m := swarmtest.NewModel(t, func(c *swarmtest.Call) swarmtest.Reply {
		switch {
		case c.Turn() == 0:
			return swarmtest.Tool("background_run", "command", "sleep 0.5; echo 42 > made; touch $(seq 1000)") // too many to list in the log itself
		case strings.Contains(c.Last(), "has been resumed"):
			return swarmtest.Reply{Text: "Done."}
		case strings.Contains(c.Last(), "command has ended"):
			told <- struct{}{}
			<-killed
		}
		time.Sleep(100 * time.Millisecond) // it polls with a tool that saves nothing
		return swarmtest.Tool("calculate", "expression", fmt.Sprint(c.Turn()))
	})
	p := swarmtest.NewProject(t, "task.yaml", toolTask("max_iterations: 200, tools: [background_run, calculate]")).Use(m)
	run := p.Start("run", "task.yaml")
	select {
	case <-told:
	case <-run.Done():
		t.Fatal("the ending was not announced")
	}
	run.Kill()
	close(killed)
	if p.Run(0, "resume"); p.Read(".swarm/latest/artifacts/t/made") != "42\n" {
		t.Error("the command's file was lost")
	}
}

func TestShellEndingIsAnnouncedAndOnlySuccessIsASource(t *testing.T) {
	t.Parallel()
	p := shellProject(t, swarmtest.Tool("bash", "command", "echo 1").And("bash", "command", "echo 2; false").
		And("background_run", "command", "echo 3 > made").And("check_background", "task_id", "bg-3", "wait_seconds", 60))
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml").Out.String(), "A background command has ended", `"bg-3","status":"completed"`)
	var sources []bool
	for _, e := range p.Events(events.ToolResult) {
		sources = append(sources, e.Data.Source)
	}
	if fmt.Sprint(sources) != "[true false false true]" || p.Read(".swarm/latest/artifacts/t/made") != "3\n" {
		t.Errorf("sources: %v", sources)
	}
}

func TestBackgroundRunBringsItsOtherTools(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{"background_run", "background_run, check_background"} {
		needSandbox(t, "")
		m := inTurns(t, swarmtest.Tool("background_run", "command", "echo $((6 * 7))").And("check_background", "task_id", "bg-1", "wait_seconds", 60).
			And("cancel_background", "task_id", "bg-1").And("bash", "command", "true"))
		swarmtest.NewProject(t, "task.yaml", toolTask("tools: ["+tools+"]")).Use(m).Run(0, "run", "task.yaml")
		for i, want := range []string{"running", "\n42\n", "already ended", "yours are: background_run, check_background, cancel_background, read_result"} {
			swarmtest.Contains(t, shownResults(m)[i], want)
		}
	}
}

const fiftyMB = `yes "a line of a long output, fifty characters in all." | head -c 50000000; echo the last line`

func TestShellLastLineOfFiftyMB(t *testing.T) {
	t.Parallel()
	p := shellProject(t, swarmtest.Tool("bash", "command", fiftyMB), swarmtest.Tool("read_result", "call_id", "call_1", "offset", 49_999_000))
	swarmtest.Contains(t, p.Run(0, "run", "task.yaml").Out.String(), `the last line\n`, `"complete":true`)
	swarmtest.Contains(t, p.Events(events.ToolResult)[0].Body.Text, "[... cut: ", "all.\nthe last line\n")
}

// BenchmarkShellOutput reports the peak memory of a run whose command prints nothing, and 50 MB.
func BenchmarkShellOutput(b *testing.B) {
	for name, command := range map[string]string{"empty": ":", "50MB": fiftyMB} {
		b.Run(name, func(b *testing.B) {
			timeTurns(b, swarmtest.NewProject(b, "task.yaml", shellTeam), []swarmtest.Reply{swarmtest.Tool("bash", "command", command)}, `"exit_code":0`)
		})
	}
}

func TestCommandInFlightIsNotRepeatedSilently(t *testing.T) {
	t.Parallel()
	needSandbox(t, "")
	const task = `tasks: [{id: t, command: 'echo once >> file; until [ -e "$GATE/open" ]; do echo waiting; sleep 0.05; done >&2; cat file'}]`
	for settings, outside := range map[string]bool{"read: [gate]": false, "write: [gate]": true} {
		p := swarmtest.NewProject(t, "task.yaml", task, "gate/shut", "", "swarm.yaml", "shell: {env: [GATE], "+settings+"}")
		p.Env = append(p.Env, "GATE="+p.Dir+"/gate")
		run := p.Start("run", "task.yaml")
		p.Await(events.ToolCall, "t")
		run.Kill()
		p.Write("gate/open", "")
		if outside {
			swarmtest.Contains(t, p.Run(1, "resume").Err.String(), "interrupted, and has not been repeated")
		}
		resumed := p.Run(0, "resume")
		if !outside {
			swarmtest.Contains(t, resumed.Err.String(), "will be retried: the command was interrupted")
			swarmtest.Contains(t, p.Events(events.TaskRetry)[0].Data.Reason, "interrupted")
		}
		if out := resumed.Out.String(); out != "once\n" {
			t.Errorf("%s: the result is %q", settings, out)
		}
	}
}

func TestCommandTasks(t *testing.T) {
	t.Parallel()
	needSandbox(t, "")
	p := swarmtest.NewProject(t, ".env", "KEY=secret", "task.yaml", `
variables: [{name: v}]
tasks:
  - id: list
    command: echo '["a b", "$(id)"]'; echo noise >&2; echo kept > made
    output_schema: {type: array}
  - {id: each, depends_on: [list], for_each: tasks.list.output, command: "printf '<%s>' {item}"}
  - id: join
    depends_on: [list, each]
    input_from: {items: each, first: list}
    command: echo '{v}' && cat ../results/each.* ../results/first ../upstream/list/made && ! env | grep secret
`)
	const value = `'; touch "x" #$(id) *`
	want := value + "\n<a b>\n<$(id)>\n" + `["a b", "$(id)"]` + "\nkept\n"
	if out := p.Run(0, "run", "task.yaml", "--var", "v="+value).Out.String(); out != want {
		t.Errorf("got %q, want %q", out, want)
	}

	p.Write("task.yaml", `
tasks:
  - {id: exit, command: "echo 1; seq 9999 >&2; echo no such ticker >&2; exit 7"}
  - {id: schema, command: echo 1, output_schema: {type: object}}
  - {id: slow, command: sleep 200, timeout_seconds: 0.2}
  - {id: flood, command: head -c 34000000 /dev/zero}
`)
	swarmtest.Contains(t, p.Run(1, "run", "task.yaml").Err.String(),
		"exited with status 7: no such ticker", "stdout does not satisfy output_schema", "timed out after 200ms", "limit of 32 MB")
}

func TestShellFaultsAreFoundBeforeTheRun(t *testing.T) {
	t.Parallel()
	p := swarmtest.NewProject(t, "team.yaml", shellTeam, "task.yaml", `
variables: [{name: v, default: x}]
tasks:
  - {id: a, command: "echo 'open"}
  - {id: b, command: "eval {v}"}
`)
	swarmtest.Contains(t, p.Run(2, "validate", "task.yaml").Err.String(), "task.yaml:4:", "does not parse", "task.yaml:5:", "{v} stands in text that is run as shell code")
	p.Use(swarmtest.NewModel(t, func(*swarmtest.Call) swarmtest.Reply {
		t.Error("the model was called")
		return swarmtest.Reply{}
	}))
	p.Write("swarm.yaml", "shell: {read: [gone]}")
	swarmtest.Contains(t, p.Run(2, "run", "team.yaml").Err.String(), `shell.read: "gone" does not exist`)
	p.Write("swarm.yaml", "shell: {sandbox: of}")
	swarmtest.Contains(t, p.Run(2, "run", "team.yaml").Err.String(), "swarm.yaml:1:", "not one of on, off")
}
