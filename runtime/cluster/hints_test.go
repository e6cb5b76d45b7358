package cluster_test

import (
	"regexp"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
)

func TestSuggestedCommandsWorkOnAnyMachine(t *testing.T) {
	t.Parallel()
	url := startNode(t, `authorization { user: u, password: hunter2 }`).url()
	m := swarmtest.NewModel(t, noteTaker)
	machine := func(files ...string) *project {
		p := swarmtest.NewProject(t, files...).Use(m)
		p.Env = append(p.Env, "NATS_USER=u", "NATS_PASSWORD=hunter2")
		return p
	}
	file := strings.Replace(team(1, "goal: {objective: Take a note}"), "t0}", "t0, approval: true}", 1)
	said := machine("task.yaml", file).Run(3, "run", "task.yaml", "--nats", strings.Replace(url, "//", "//u:hunter2@", 1)).Err.String()
	hints := regexp.MustCompile(`(?m)swarm (?:approve|resume|report|show|tail) [^&,\n]*`)
	follow := func(said string, status int, verb string) string {
		t.Helper()
		var next []string
		for _, hint := range hints.FindAllString(said, -1) {
			if swarmtest.Contains(t, hint, " --nats "+url); strings.HasPrefix(hint, "swarm "+verb) {
				next = strings.Fields(hint)[1:]
			}
		}
		if next == nil {
			t.Fatalf("no %s is suggested in:\n%s", verb, said)
		}
		return machine().Run(status, next...).Err.String()
	}
	follow(machine().Run(1, "show", "latest", "t0", "--nats", url).Err.String(), 0, "show")
	follow(follow(follow(said, 0, "approve"), 3, "resume"), 0, "report")
}
