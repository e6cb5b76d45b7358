package swarm

import (
	"testing"

	"swarm/events"
)

func TestAnItemBuildsOnTheOneItemThatItCameFrom(t *testing.T) {
	s := NewScheduler(&State{})
	s.Start("run", mustPlan(t, `
agents: [{id: a}]
tasks:
  - {id: first, agent_id: a, prompt_template: p, for_each: 1..2, output_schema: {type: object}}
  - {id: second, agent_id: a, prompt_template: p, depends_on: first, for_each: 'concat(flatten(map(tasks.first.output, .found)), ["new"])'}`))
	s.Advance()
	for i, a := range s.Drain().Offers {
		s.Claim(a, "w", 1000)
		s.Report(a, nil, &End{Body: events.Body{Text: []string{`{"found": ["a"]}`, `{"found": ["b", {"c": 1}]}`}[i]}})
	}
	s.Advance()
	for id, want := range map[string]string{"second.1": "first.1", "second.2": "first.2", "second.3": "first.2", "second.4": "first"} {
		if above := s.Task(id).Above(); len(above) != 1 || above[0].ID != want {
			t.Errorf("%s builds on %s, want %s", id, above[0].ID, want)
		}
	}
}
