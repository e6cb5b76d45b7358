// Command eino runs a workload as an Eino workflow, which keeps nothing.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"swarm/bench/graph"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	g, err := graph.Read(os.Args[1])
	if err != nil {
		return err
	}
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		BaseURL: os.Getenv("OPENAI_BASE_URL"), APIKey: "none", Model: "bench",
		HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: g.Concurrency}},
	})
	if err != nil {
		return err
	}
	slots := make(chan struct{}, g.Concurrency)
	flow := compose.NewWorkflow[string, map[string]any]()
	needed := map[string]bool{}
	for _, t := range g.Tasks {
		node := flow.AddLambdaNode(t.ID, compose.InvokableLambda(func(ctx context.Context, in map[string]any) (string, error) {
			slots <- struct{}{}
			defer func() { <-slots }()
			var prompt strings.Builder
			for _, dep := range t.Deps {
				fmt.Fprintln(&prompt, in[dep])
			}
			stream, err := model.Stream(ctx, []*schema.Message{schema.UserMessage(prompt.String() + t.Prompt)})
			if err != nil {
				return "", err
			}
			answer, err := schema.ConcatMessageStream(stream)
			if err != nil {
				return "", err
			}
			return answer.Content, nil
		}))
		if len(t.Deps) == 0 {
			node.AddInput(compose.START, compose.ToField("start"))
		}
		for _, dep := range t.Deps {
			needed[dep] = true
			node.AddInput(dep, compose.ToField(dep))
		}
	}
	for _, t := range g.Tasks {
		if !needed[t.ID] {
			flow.End().AddInput(t.ID, compose.ToField(t.ID))
		}
	}
	runnable, err := flow.Compile(ctx)
	if err != nil {
		return err
	}
	results, err := runnable.Invoke(ctx, "")
	fmt.Println(results[g.Tasks[len(g.Tasks)-1].ID])
	return err
}
