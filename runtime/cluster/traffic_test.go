package cluster_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest"
)

// conversationBytes runs one conversation on an outside server. Each turn writes a file of 2 KB, or reads it back.
// stored is the log with its blobs, and sent is all that went to or from the server.
func conversationBytes(t *testing.T, turns int) (stored, sent int64) {
	link := startRelay(t, startNode(t, ""))
	var m *swarmtest.Model
	m = swarmtest.NewModel(t, func(c *call) reply {
		m.Forget()
		switch turn := c.Turn(); {
		case turn == turns-1:
			return reply{Text: "Done."}
		case turn%2 == 0:
			return swarmtest.Tool("write_file", "path", fmt.Sprint("note", turn), "content", strings.Repeat(fmt.Sprintf("line %4d\n", turn), 200))
		default:
			return swarmtest.Tool("read_file", "path", fmt.Sprint("note", turn-1))
		}
	})
	// Heartbeats follow the clock and not the turns, so they are kept out.
	const file = "heartbeat: {interval: 1m}\nagents: [{id: a, tools: [read_file, write_file], max_iterations: 1000}]\ntasks: [{id: t, agent_id: a, prompt_template: p}]"
	p := swarmtest.NewProject(t, "task.yaml", file, "swarm.yaml", "models: {openai/fake: {context: 10000000}}").Use(m)
	p.Run(0, "run", "task.yaml", "--nats", link.url)
	check(t, filepath.WalkDir(p.RunDir()+"/", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stored += info.Size()
		}
		return err
	}))
	return stored, link.carried.Load()
}

func TestALongConversationGrowsLinearly(t *testing.T) {
	t.Parallel()
	stored50, sent50 := conversationBytes(t, 50)
	stored200, sent200 := conversationBytes(t, 200)
	t.Logf("50 turns: %d bytes stored, %d sent; 200 turns: %d stored, %d sent", stored50, sent50, stored200, sent200)
	// Linear is 4 times; sending the conversation with each turn would be 16. The rest is room for a repeated request.
	if stored200 > stored50*9/2 || sent200 > sent50*5 || sent50 < 50*2000 {
		t.Error("four times the turns took much more than four times the bytes")
	}
}
