package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	st "swarm/cmd/swarm/swarmtest"
	"swarm/events"
)

func TestCancelSucceedsWhenItsAnswerIsLost(t *testing.T) {
	t.Parallel()
	p := st.NewProject(t, "task.yaml", faultTeam("role: x", 1)).Use(st.NewModel(t, inOrder(st.Reply{})))
	p.Run(3, "run", "task.yaml", "--budget-tokens", "5")
	p.Run(0, "cancel")
	st.Contains(t, p.Run(2, "cancel").Err.String(), "already ended")

	// The test stands in for a coordinator that has cancelled its run, and goes without a word.
	dir := filepath.Join(p.Dir, ".swarm", "latest")
	log, err := events.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if err := os.WriteFile(filepath.Join(dir, "control.json"), fmt.Appendf(nil, `{"url":"nats://%s"}`, listener.Addr()), 0o600); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer log.Close()
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	p.Run(0, "cancel")
}
