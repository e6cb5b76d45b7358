package worker_test

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm"
	"swarm/swarm/config"
	"swarm/worker/tool"
)

func TestAFullDiskStopsTheRunAndFailsNoTask(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "turns.yaml"), []byte("turns: {default: [{calls: [{name: save}]}, done]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	save := tool.New("save", "Saves.", tool.Writes, func(context.Context, *tool.Env, struct{}) (any, error) { return nil, syscall.ENOSPC })
	state, err := runtime.Run(t.Context(), runtime.Request{
		File: filepath.Join(dir, "task.yaml"), Model: "script/turns.yaml",
		Content: []byte("concurrency: 1\nagents: [{id: a, tools: [save]}]\ntasks: [{id: x, agent_id: a, prompt_template: Go.}, {id: y, agent_id: a, prompt_template: Go.}]"),
	}, runtime.Options{Store: store.Store(filepath.Join(dir, "state")), Config: &config.Config{}, Tools: []*tool.Tool{save}})
	if err != nil {
		t.Fatal(err)
	}
	if state.Status != swarm.Failed || state.Reason != swarm.ReasonDiskFull || state.Task("x").Status != swarm.Pending || state.Task("y").Attempts != 0 {
		t.Errorf("%s (%s): %+v", state.Status, state.Error, state.Summary().Tasks)
	}
}
