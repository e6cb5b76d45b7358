package tools

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

type object = markettest.Object

// agent calls the tools as one task of a run would.
type agent struct {
	tool.Host
	t      testing.TB
	env    *tool.Env
	tools  []*tool.Tool
	blobs  events.Blobs
	stored sync.Map // what the run would journal
}

// newAgent takes price files as symbol, content, symbol, content.
func newAgent(t testing.TB, server *markettest.Server, asOf string, files ...string) *agent {
	a := &agent{t: t, tools: Tools(&config.Config{Market: server.Sources()}), blobs: events.Blobs{Dir: t.TempDir(), Scratch: true}}
	view := &wire.Market{Date: asOf, AsOf: asOf, PriceFiles: events.Files{}}
	for pair := range slices.Chunk(files, 2) {
		hash, err := a.blobs.Put([]byte(pair[1]))
		if err != nil {
			t.Fatal(err)
		}
		view.PriceFiles[pair[0]] = events.File{Hash: hash}
	}
	a.env = &tool.Env{Host: a, Job: &wire.Assignment{Market: view}, Workspace: workspace.New(t.TempDir(), a, a.blobs, nil, nil)}
	t.Cleanup(func() { a.env.Workspace.Close() })
	return a
}

func (a *agent) Fetch(_ context.Context, hash string) (string, error) { return a.blobs.Path(hash), nil }

func (a *agent) Shared(ctx context.Context, key string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	if data, ok := a.stored.Load(key); ok {
		return data.([]byte), nil
	}
	data, err := fetch(ctx)
	if err == nil {
		a.stored.Store(key, data)
	}
	return data, err
}

// text is the result or the error, as the model sees it.
func (a *agent) text(name string, arguments object) string {
	chosen := a.tools[slices.IndexFunc(a.tools, func(t *tool.Tool) bool { return t.Name == name })]
	value, err := chosen.Call(a.t.Context(), a.env, string(events.Encode(arguments)))
	if err != nil {
		return tool.ErrorText(err)
	}
	return string(events.Encode(value))
}

// call goes through all pages, and joins the lists under key.
func (a *agent) call(name, key string, arguments object) (result object, list []object) {
	a.t.Helper()
	for arguments["offset"] = 0; arguments["offset"] != nil; arguments["offset"] = result["paging"].(object)["next_offset"] {
		text := a.text(name, arguments)
		result = nil
		if err := events.Decode([]byte(text), &result); err != nil || result["data_as_of"] == nil || len(text) > tool.Room {
			a.t.Fatalf("%s gives %d characters: %.2000s", name, len(text), text)
		}
		for _, item := range result[key].([]any) {
			list = append(list, item.(object))
		}
	}
	return result, list
}

func (a *agent) path(name any) string {
	dir, err := a.env.Workspace.Dir(a.t.Context())
	if err != nil {
		a.t.Fatal(err)
	}
	return filepath.Join(dir, workspace.Own, name.(string))
}

func (a *agent) read(name any) string {
	content, err := os.ReadFile(a.path(name))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(content)
}

func (a *agent) write(name, content string) {
	if err := a.env.Workspace.Write(a.t.Context(), name, []byte(content)); err != nil {
		a.t.Fatal(err)
	}
}
