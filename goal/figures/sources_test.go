package figures_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"swarm/cmd/swarm/swarmtest/markettest"
	"swarm/events"
	"swarm/swarm/config"
	"swarm/swarm/wire"
	"swarm/worker/market/tools"
	"swarm/worker/tool"
	"swarm/worker/workspace"
)

// source is the text that a word in a report's heading names. That is a file in testdata/sources,
// or what a real tool returns on the recorded data as of the report's date:
//
//	indicators:SYMBOL
//	backtest:FILE        the weights are in testdata/sources
//	STATEMENT:PERIOD     Apple's, such as income:quarterly
func source(t *testing.T, word string, symbols []string, asOf string) string {
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join("testdata", "sources", name))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	kind, argument, isCall := strings.Cut(word, ":")
	if !isCall {
		return string(read(word))
	}
	env := toolEnv(t, symbols, asOf)
	defer env.Workspace.Close()
	server := markettest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(recorded, "sec", "companyfacts-aapl.json"))
	})
	name, arguments := tools.Statements, markettest.Object{"code": "CIK320193", "statement": kind, "period": argument}
	switch kind {
	case "indicators":
		name, arguments = tools.Indicators, markettest.Object{"symbol": argument}
	case "backtest":
		name, arguments = tools.Backtest, markettest.Object{"weights_file": argument}
		if err := env.Workspace.Write(t.Context(), argument, read(argument)); err != nil {
			t.Fatal(err)
		}
	}
	all := tools.Tools(&config.Config{Market: server.Sources()})
	result, err := all[slices.IndexFunc(all, func(t *tool.Tool) bool { return t.Name == name })].Call(t.Context(), env, string(events.Encode(arguments)))
	if err != nil {
		t.Fatalf("%s: %v", word, err)
	}
	return string(events.Encode(result))
}

// toolEnv is a task's surroundings, with a price file for each symbol.
func toolEnv(t *testing.T, symbols []string, asOf string) *tool.Env {
	h := host{blobs: events.Blobs{Dir: t.TempDir(), Scratch: true}}
	view := &wire.Market{Date: asOf, AsOf: asOf, PriceFiles: events.Files{}}
	for _, symbol := range symbols {
		file := []byte("date,open,high,low,close,volume\n")
		for _, b := range recordedBars(t, symbol) {
			file = fmt.Appendf(file, "%s,%f,%f,%f,%f,%f\n", b.Date, b.Open, b.High, b.Low, b.Close, b.Volume)
		}
		hash, err := h.blobs.Put(file)
		if err != nil {
			t.Fatal(err)
		}
		view.PriceFiles[symbol] = events.File{Hash: hash}
	}
	return &tool.Env{Host: h, Job: &wire.Assignment{Market: view}, Workspace: workspace.New(t.TempDir(), h, h.blobs, nil, nil)}
}

type host struct {
	tool.Host
	blobs events.Blobs
}

func (h host) Fetch(_ context.Context, hash string) (string, error) { return h.blobs.Path(hash), nil }

func (host) Shared(ctx context.Context, _ string, fetch func(context.Context) ([]byte, error)) ([]byte, error) {
	return fetch(ctx)
}
