package runtime_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"swarm/runtime"
	"swarm/runtime/store"
	"swarm/swarm/config"
	"swarm/worker/tool"
)

// A Go program runs a team, and gives it a tool of its own.
func Example() {
	type query struct {
		Depot string `json:"depot" jsonschema:"The depot's name."`
	}
	// Source lets the tool's results vouch for figures and for evidence.
	stock := tool.New("stock_level", "Pallets in stock at a depot.", tool.Source,
		func(ctx context.Context, _ *tool.Env, q query) (any, error) {
			tool.Report(ctx, tool.Progress{Stage: "counting"})
			return tool.Fields{"depot": q.Depot, "pallets": 4210}, nil
		})

	state, err := os.MkdirTemp("", "swarm-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(state)

	run, err := runtime.Run(context.Background(),
		runtime.Request{File: filepath.Join("testdata", "depot.yaml"), Vars: map[string]string{"depot": "North"}},
		runtime.Options{Store: store.Store(state), Config: &config.Config{}, Tools: []*tool.Tool{stock}})
	if err != nil {
		fmt.Println(err)
		return
	}
	count := run.Task("count")
	fmt.Println(run.Status)
	fmt.Println(count.Result)
	fmt.Println("without a source:", count.Untraced)
	// Output:
	// completed
	// North holds 4,210 pallets, worth $88,500.
	// without a source: [88,500]
}
