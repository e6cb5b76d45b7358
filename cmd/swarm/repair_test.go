package main

import (
	"testing"

	st "swarm/cmd/swarm/swarmtest"
)

func TestACallInARepairTurnIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	m := st.NewModel(t, inOrder(st.Reply{Text: "no JSON"}, st.Tool("calculate", "expression", "1+1")))
	p := st.NewProject(t, "task.yaml", team("tools: [calculate], max_retries: 0", "t, output_schema: {type: object}")).Use(m)
	st.Contains(t, p.Run(1, "run", "task.yaml").Err.String(), "called a tool when it was asked to repair its JSON")
}
